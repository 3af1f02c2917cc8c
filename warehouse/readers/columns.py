"""Which of a header's cells holds which field."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from warehouse.readers.problems import BadFile

UNIT_SPELLINGS = {
    "m": "m|met(?:re|er)s?",
    "cm": "cm|centimet(?:re|er)s?",
    "mm": "mm|millimet(?:re|er)s?",
    "ft": "ft|feet",
    "mps2": "m s ?2|ms ?2|mps2|m s s",
    "g": "g",
    "mps": "m s|mps",
    "kmh": "km h|kmh|kph",
    "mph": "mph",
    "s": "s|secs?|seconds",
    "ms": "ms|millis|milliseconds",
    "us": "us|\N{GREEK SMALL LETTER MU}s|microseconds",
    "ns": "ns|nanoseconds",
    "utc": "utc|gmt",
    "local": "local",
}
UNIT_SUFFIX = re.compile(
    " (?:in )?(?:" + "|".join(f"(?P<{unit}>{words})" for unit, words in UNIT_SPELLINGS.items()) + ")$"
)


@dataclass(frozen=True)
class Field:
    """`spellings` are in lower case without punctuation, the surest first."""

    name: str
    spellings: str = ""
    required: bool = True

    @property
    def names(self) -> list[str]:
        return [self.name, *self.spellings.split()]


@dataclass(frozen=True)
class Column:
    index: int
    header: str
    unit: str


def coordinate(axis: str, *, required: bool = True) -> Field:
    words = ("pos", "position", "coord", "coordinate", "coordinates", "loc", "location", "datacoordinates")
    return Field(axis, " ".join(f"{word}{axis} {axis}{word}" for word in words), required)


TAG_SPELLINGS = "tagid tagname tagno tagnumber sensorid deviceid device providerid"
POSITION = (coordinate("x"), coordinate("y"), coordinate("z", required=False))
FLOOR = Field("floor", "floorid floorname level storey", required=False)
DATE = Field("date", "day shiftdate workdate", required=False)


def name_and_unit(header: str) -> tuple[str, str]:
    """`Pos X (mm)` is `posx` in `mm`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header))
    words = " ".join(re.findall(r"[^\W_]+", spaced.lower()))
    suffix = UNIT_SUFFIX.search(words)
    if suffix is None:
        return words.replace(" ", ""), ""
    return words[: suffix.start()].replace(" ", ""), str(suffix.lastgroup)


def match_columns(cells: Sequence[str], fields: Sequence[Field]) -> dict[str, list[Column]]:
    """For each field that is there, the columns with its surest spelling."""
    by_name: dict[str, list[Column]] = {}
    for index, cell in enumerate(cells):
        name, unit = name_and_unit(cell)
        by_name.setdefault(name, []).append(Column(index, cell.strip(), unit))
    matches = {}
    for field in fields:
        if spelling := next((name for name in field.names if name in by_name), None):
            matches[field.name] = by_name.pop(spelling)
    return matches


def one_each(matches: dict[str, list[Column]]) -> dict[str, Column]:
    for name, columns in matches.items():
        if len(columns) > 1:
            both = " and ".join(f"“{column.header}”" for column in columns[:2])
            raise BadFile(f"The columns {both} could both be {name}. Remove or rename one.")
    return {name: columns[0] for name, columns in matches.items()}
