"""The units of figures. Each gives a figure its Python type, its field in the API schema and its text on a page."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial
from typing import Generic, TypeVar, cast

from django.db.models import TextChoices
from django.template.defaultfilters import floatformat
from rest_framework import serializers

from warehouse.units import DASH, distance_text
from warehouse.web import formats

T = TypeVar("T")


@dataclass(frozen=True)
class Unit(Generic[T]):
    field: Callable[..., serializers.Field]
    to_text: Callable[..., str] = str
    is_distance: bool = False  # so it is shown in the site's units
    nullable: bool = False

    @property
    def or_null(self) -> "Unit[T | None]":
        return cast("Unit[T | None]", replace(self, nullable=True))

    def text(self, value: T | None, site_units: str) -> str:
        if value is None:
            return DASH
        return self.to_text(value, site_units) if self.is_distance else self.to_text(value)


def one_of(choices: type[TextChoices]) -> Unit[str]:
    return Unit(partial(serializers.ChoiceField, choices.choices))


METRES = Unit[float](serializers.FloatField, distance_text, is_distance=True)
SECONDS = Unit[float](serializers.FloatField, formats.duration)
NUMBER = Unit[float](serializers.FloatField, lambda value: floatformat(value, "1g" if abs(value) < 99.95 else "0g"))
KILOGRAMS = Unit[float](serializers.FloatField, formats.kilograms)
# In the site's currency. Only small amounts show their cents.
MONEY = Unit[float](serializers.FloatField, lambda value: floatformat(value, "2g" if abs(value) < 100 else "0g"))
COUNT = Unit[int](serializers.IntegerField, "{:,}".format)
SHARE = Unit[float](serializers.FloatField, formats.share)
COVERAGE = Unit[float](serializers.FloatField, formats.percent)
CHANGE = Unit[float](serializers.FloatField, formats.change)
ID = Unit[int](serializers.IntegerField)
FLAG = Unit[bool](serializers.BooleanField)
TEXT = Unit[str](serializers.CharField)
DATE = Unit[date](serializers.DateField)
TIME = Unit[datetime](serializers.DateTimeField)
SECONDS_BY_STATUS = Unit[dict[str, float]](
    lambda **options: serializers.DictField(child=serializers.FloatField(), **options)
)
