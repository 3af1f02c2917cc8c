"""A figure's declaration, and the typed row that a class of such declarations makes."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import KW_ONLY, dataclass
from enum import Flag, auto
from functools import cache
from operator import itemgetter
from typing import ClassVar, Generic, Self, cast, overload

from rest_framework import serializers

from analytics.reporting.columns import SITE, Cells, Column
from analytics.reporting.units import T, Unit
from warehouse.sites.models import Site


class Output(Flag):
    """Where a figure is listed, beside the pages that name it."""

    NONE = 0
    JSON = auto()
    FILES = auto()


class MissingFigure(AttributeError):
    """The row's report does not have this figure, such as a worker's name in one by team."""

    silent_variable_failure = True  # so that a template can ask


class Formula:
    """A function of some columns' values, rounded to `digits`."""

    def __init__(self, function: Callable[..., object], *columns: Column, digits: int | None = None) -> None:
        self.function, self.columns, self.digits = function, columns, digits
        self._values = itemgetter(*columns)

    def __call__(self, cells: Cells) -> object:
        values = self._values(cells)
        result = self.function(*values) if len(self.columns) > 1 else self.function(values)
        return round(result, self.digits) if self.digits is not None and isinstance(result, float) else result


@dataclass(eq=False)
class Figure(Generic[T]):
    """Declared as an attribute of a `Row`, which names it. One without a `value` is given by whoever makes the row."""

    unit: Unit[T]
    value: str | Column | Formula | None = None  # a text is a lookup
    description: str | None = None
    _: KW_ONLY
    label: str = ""  # the heading on pages
    in_team_totals: bool = False  # otherwise it is null for whoever sees only those
    listed_in: Output = Output.JSON | Output.FILES
    only_if: Callable[[Site], bool] | None = None
    is_optional: bool = False  # some answers of its API call lack it

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __post_init__(self) -> None:
        value = self.value if isinstance(self.value, Column | Formula) else Column(self.value)
        self.columns = value.columns if isinstance(value, Formula) else (value,)
        self.is_in_json = Output.JSON in self.listed_in
        self.read: Callable[[Cells], object] = value if isinstance(value, Formula) else itemgetter(value)

    @overload
    def __get__(self, row: None, owner: type) -> Self: ...
    @overload
    def __get__(self, row: "Row", owner: type) -> T: ...
    def __get__(self, row: "Row | None", owner: type) -> object:
        if row is not None and self.name not in row.figures:
            raise MissingFigure(self.name)
        return self if row is None else row[self.name]

    def of(self, row: "Row") -> T:
        return cast(T, row[self.name])

    def __set__(self, row: "Row", value: T) -> None:
        row.cells[self.columns[0]] = value

    def withheld(self) -> Self:
        """The same figure, which reads nothing and is always null."""
        figure = copy(self)
        figure.columns, figure.read = (), lambda cells: None
        return figure


class Row(Mapping[str, object]):
    """A report's row. Its figures are typed attributes, and as a mapping it is what the API answers."""

    declared: ClassVar[dict[str, Figure]] = {}
    # Programs read a file's columns by their place, so these keep theirs. The others follow as they are declared.
    first_in_files: ClassVar[str] = ""

    def __init_subclass__(cls, more: Mapping[str, Figure] = {}) -> None:
        """`more` has figures that are declared in a loop."""
        for name, figure in more.items():
            figure.__set_name__(cls, name)
            setattr(cls, name, figure)
        attributes = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()}
        cls.declared = {name: value for name, value in attributes.items() if isinstance(value, Figure)}

    def __init__(self, cells: Cells, figures: Mapping[str, Figure] | None = None) -> None:
        self.cells, self.figures = cells, figures or self.declared

    @classmethod
    def given(cls, site: Site, **values: object) -> Self:
        """A row whose values do not come from a report."""
        return cls({SITE: site} | {cls.declared[name].columns[0]: value for name, value in values.items()})

    def __getitem__(self, name: str) -> object:
        return self.figures[name].read(self.cells)

    def __iter__(self) -> Iterator[str]:
        return (name for name, figure in self.figures.items() if figure.is_in_json)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def text(self, name: str) -> str:
        """That figure as a page shows it."""
        return self.figures[name].unit.text(self[name], self.cells[SITE].units)

    @classmethod
    @cache
    def serializer(cls) -> type[serializers.Serializer]:
        """For the OpenAPI description."""
        listed = {name: figure for name, figure in cls.declared.items() if figure.is_in_json}
        fields = {
            name: figure.unit.field(help_text=figure.description, **cls.schema_options(figure))
            for name, figure in listed.items()
        }
        return type(cls.__name__, (serializers.Serializer,), fields)

    @classmethod
    def schema_options(cls, figure: Figure) -> dict[str, bool]:
        return {"allow_null": figure.unit.nullable, "required": not (figure.only_if or figure.is_optional)}
