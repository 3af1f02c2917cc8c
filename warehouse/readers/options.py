"""What a user can tell a reader where the file itself does not say."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields

METRES_PER_UNIT = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
DATE_ORDERS = {"dmy": "Day first (31/12/2026)", "mdy": "Month first (12/31/2026)"}
DECIMALS = {"point": "A point (1,234.5)", "comma": "A comma (1.234,5)"}
MAX_HEADER_ROW = 51
FLIPS = {"x": "Left to right", "y": "Top to bottom"}
OptionValue = str | float | bool | dict[str, str] | None  # only `columns` is a dictionary
Options = dict[str, OptionValue]  # by the names of the upload form's fields


def origin_of(text: str) -> tuple[float, float]:
    with suppress(ValueError):
        longitude, latitude = map(float, text.split(","))
        if abs(longitude) <= 180 and abs(latitude) < 89:
            return longitude, latitude
    raise ValueError("Give the origin as a longitude and a latitude, such as 13.4050,52.5200.")


@dataclass(frozen=True)
class ReadOptions:
    timezone: str = "UTC"  # of times without an offset
    unit: str = ""
    date_order: str = ""
    decimal: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)  # from a field to its header, or to "" for none
    header_row: int = 0  # as a spreadsheet numbers it; 0 lets the reader find it
    # For a file without such a column:
    tag: str = ""
    worker: str = ""
    floor: str = ""
    # From a source's coordinates to the floor's, in this order:
    origin: str = ""  # as `origin_of` reads it
    flip: str = ""
    rotation_deg: float = 0  # anticlockwise
    offset_x_m: float = 0
    offset_y_m: float = 0
    tag_height_m: float | None = None  # for raw measurements
    most_rows: int = 0  # to look at, for a preview

    @classmethod
    def given(cls, values: Mapping[str, object], timezone: str = "UTC") -> "ReadOptions":
        stated = {each.name: values[each.name] for each in fields(cls) if values.get(each.name) not in (None, "")}
        return cls(**{"timezone": timezone} | stated)  # type: ignore[arg-type]
