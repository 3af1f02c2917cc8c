"""Which of a header's cells holds which field."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import polars as pl

from warehouse.readers.problems import OpenChoice

UNIT_SPELLINGS = {
    "m": "m|met(?:re|er)s?",
    "dm": "dm|decimet(?:re|er)s?",
    "cm": "cm|centimet(?:re|er)s?",
    "mm": "mm|millimet(?:re|er)s?",
    "ft": "ft|feet",
    # A bare “in” is a unit only after a length, so that “Check In” keeps its name.
    "in": r"inch(?:es)?|(?:(?<=\b[xyz] )|(?<=\b[xy]\d )|(?<=length )|(?<=range ))in",
    "mps2": "m s ?2|ms ?2|mps2|m s s",
    "g": "g",
    "mps": "m s|mps",
    "kmh": "km h|kmh|kph",
    "mph": "mph",
    "s": "s|secs?|seconds",
    "ms": "ms|millis|milliseconds",
    "us": "us|\N{GREEK SMALL LETTER MU}s|microseconds",
    "ns": "ns|nanoseconds",
    "ps": "ps|picoseconds",
    "deg": "deg|degrees",
    "utc": "utc|gmt",
    "local": "local",
}
UNIT_SUFFIX = re.compile(
    " (?:in )?(?:" + "|".join(f"(?P<{unit}>{words})" for unit, words in UNIT_SPELLINGS.items()) + ")$"
)
# From the name of a column of times to that of its dates, as in “Confirmed at” and “Confirmed on”.
DATE_FOR_TIME = (("time", "date"), ("at$", "on"), ("(uhr)?zeit", "datum"), ("um$", "am"))


@dataclass(frozen=True)
class Field:
    """A value that a reader looks for. `spellings` are its headers, in lower case without punctuation, best first."""

    name: str
    spellings: str = ""
    required: bool = True
    within: tuple[str, int] | None = None  # the spellings of a cell such as [x, y, z], and its place in that
    resembles: str = ""  # a pattern of lower-case words; a header with them is named if the field is not found
    worth_asking: bool = True  # otherwise it is not read where two columns could hold it

    @property
    def names(self) -> list[str]:
        return [self.name, *self.spellings.split()]


@dataclass(frozen=True)
class Column:
    index: int
    header: str
    unit: str
    within: int | None = None
    dates: "Column | None" = None  # such as “Start Date”, for the times of day in “Start Time”


@dataclass(frozen=True, eq=False)
class Dialect:
    """One vendor's export format.

    A header is in this format if it has all the names of one of the `marks`; `name.*` matches any that begins so.
    `keys` gives each field's names, and `points` the names of a cell such as [x, y, z].
    `later_keys` are JSON keys that the first records may lack, and `instead_of` the fields that the format lacks.
    `tidy` runs on the rows first, and then `no_fix` rejects some.
    """

    name: str
    marks: Sequence[str]
    keys: Mapping[str, str]
    later_keys: Sequence[str] = ()
    instead_of: Sequence[str] = ()
    points: str = ""
    unit: str = ""
    utc: bool = False
    tidy: Callable[[pl.DataFrame], pl.DataFrame] = lambda rows: rows
    no_fix: tuple[pl.Expr, str] | None = None

    def fits(self, cells: Sequence[str]) -> bool:
        names = {name_and_unit(cell)[0] for cell in cells}

        def has(key: str) -> bool:
            name = name_and_unit(key)[0]
            return any(each.startswith(name) for each in names) if key.endswith("*") else name in names

        return any(all(map(has, mark.split())) for mark in self.marks)

    def over(self, fields: Sequence[Field]) -> list[Field]:
        """Returns the fields with this format's names as their first spellings, plus the fields that only it has."""
        found = {field.name: field for field in fields if field.name not in self.instead_of}
        for name, keys in self.keys.items():
            field, own = found.get(name) or Field(name, required=False), (name_and_unit(key)[0] for key in keys.split())
            found[name] = replace(field, spellings=" ".join([*own, field.spellings]))
        return [self._with_points(field) for field in found.values()]

    def _with_points(self, field: Field) -> Field:
        if not (field.within and self.points):
            return field
        usual, place = field.within
        own = [name_and_unit(key)[0] for key in self.points.split()]
        flattened = " ".join(f"{name}{place}" for name in own)
        return replace(field, spellings=f"{field.spellings} {flattened}", within=(" ".join([usual, *own]), place))


def coordinate(axis: str, *, required: bool = True) -> Field:
    words = ("pos", "position", "coord", "coordinate", "coordinates", "loc", "location", "datacoordinates")
    return Field(axis, " ".join(f"{word}{axis} {axis}{word}" for word in words), required)


TAG_SPELLINGS = "tagid tagname tagno tagnumber sensorid deviceid device providerid"
POSITION = (coordinate("x"), coordinate("y"), coordinate("z", required=False))
FLOOR = Field("floor", "floorid floorname level storey", required=False, resembles=r"\b(floor|storey)\b")
DATE = Field("date", "day shiftdate workdate datum", required=False)


def words_of(header: str) -> str:
    """`ScanTime (UTC)` is `scan time utc`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def unique_labels(cells: Sequence[str]) -> list[str]:
    """Trims the headers, and makes a second `x` into `x (2)`, so that either can be chosen."""
    seen, labels = Counter[str](), []
    for header in map(str.strip, cells):
        seen[header] += 1
        labels.append(f"{header} ({seen[header]})" if header and seen[header] > 1 else header)
    return labels


@lru_cache(4096)
def name_and_unit(header: str) -> tuple[str, str]:
    """`Pos X (mm)` is `posx` in `mm`."""
    words = words_of(header)
    suffix = UNIT_SUFFIX.search(words)
    if suffix is None:
        return words.replace(" ", ""), ""
    return words[: suffix.start()].replace(" ", ""), str(suffix.lastgroup)


def match_columns(cells: Sequence[str], fields: Sequence[Field], chosen: Mapping[str, str]) -> dict[str, list[Column]]:
    """For each field found: the column that the user chose, or else those with its best spelling."""
    columns = [Column(index, label, name_and_unit(cells[index])[1]) for index, label in enumerate(unique_labels(cells))]
    by_name: dict[str, list[Column]] = {}
    for column in columns:
        if column.header not in chosen.values():
            by_name.setdefault(name_and_unit(cells[column.index])[0], []).append(column)
    matches: dict[str, list[Column]] = {}
    for field in fields:
        points, place = (field.within[0].split(), field.within[1]) if field.within else ([], None)
        if field.name in chosen:
            found = [column for column in columns if column.header and column.header == chosen[field.name]]
            is_point = place is not None and (
                list(chosen.values()).count(chosen[field.name]) > 1 or name_and_unit(chosen[field.name])[0] in points
            )
        else:
            found, is_point = next((by_name[name] for name in field.names if name in by_name), []), False
            # A height is looked for within a point only if x was found there.
            if not found and (not place or any(each.within is not None for each in matches.get("x", []))):
                found, is_point = next((by_name[name] for name in points if name in by_name), []), True
            elif found and field.name != "time":  # an arrival time may tell the time too
                del by_name[name_and_unit(cells[found[0].index])[0]]
        if found and (field.worth_asking or len(found) == 1):
            matches[field.name] = [replace(column, within=place) if is_point else column for column in found]
    return matches


def unambiguous(matches: dict[str, list[Column]]) -> dict[str, Column]:
    """Returns each field's one column, and raises OpenChoice if a field has several."""
    for name, columns in matches.items():
        if len(columns) > 1:
            both = " and ".join(f"“{column.header}”" for column in columns[:2])
            raise OpenChoice(f"The columns {both} could both be {name}. Say which it is.", option=f"columns.{name}")
    return {name: columns[0] for name, columns in matches.items()}


def with_dates(columns: Mapping[str, Column], cells: Sequence[str]) -> dict[str, Column]:
    """Gives each column such as “Start Time” its “Start Date”, unless that is a field of its own."""
    used = {column.index for column in columns.values()}
    free = {name_and_unit(cell)[0]: Column(at, cell.strip(), "") for at, cell in enumerate(cells) if at not in used}

    def dates_of(column: Column) -> Column | None:
        name = name_and_unit(column.header)[0]
        partners = (re.sub(time, date, name) for time, date in DATE_FOR_TIME if re.search(time, name))
        # A plain “Date” is a field, which a reader takes or leaves.
        return next((free[each] for each in partners if each in free and each not in DATE.names), None)

    return {name: replace(column, dates=dates_of(column)) for name, column in columns.items()}


def lookalikes(field: Field, headers: Sequence[str]) -> list[str]:
    """The headers that are no spelling of the field, but have words that suggest it."""
    return [header for header in headers if field.resembles and re.search(field.resembles, words_of(header))]


def ambiguity_note(field: Field, column: Column | None, unused: Sequence[str]) -> str:
    """A note on the unused headers that could also hold the field, or nothing. `column` is where it was found."""
    name = name_and_unit(column.header)[0] if column else ""
    if name == field.name or (column and not field.worth_asking):
        return ""
    others = [header for header in unused if name_and_unit(header)[0] in field.names]
    if name not in field.names:  # it was not found, or a column of another name stands in
        others = [*dict.fromkeys(others + lookalikes(field, unused))]
    if not others:
        return ""
    source = f"The {field.name} was read from “{column.header}”" if column else f"No {field.name} was read"
    return f"{source}. If {either_of(others)} holds it, choose that column."


def either_of(headers: Sequence[str], limit: int = 3) -> str:
    return " or ".join(f"“{header[:60]}”" for header in headers[:limit])
