"""What a user can tell a reader where the file itself does not say."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048}
DATE_ORDERS = {"dmy": "Day first (31/12/2026)", "mdy": "Month first (12/31/2026)"}


@dataclass(frozen=True)
class ReadOptions:
    timezone: str = "UTC"  # of times without an offset
    unit: str = ""
    date_order: str = ""
    tag: str = ""  # for a trace file without a tag column
    worker: str = ""  # for a file of jobs without a worker column
    floor: str = ""  # for a file without a floor column

    @classmethod
    def given(cls, values: Mapping[str, Any], **defaults: str) -> "ReadOptions":
        return cls(**defaults | {field.name: values[field.name] for field in fields(cls) if values.get(field.name)})
