"""One sensor's table as numbers, and which sensor a table is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from mlcore import clocks
from warehouse.readers.columns import Field
from warehouse.readers.containers import Member
from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import BadFile
from warehouse.readers.table import Table
from warehouse.readers.times import EXCEL_DAYS, MS_PER_UNIT, TimeParser

MAX_ROWS = 20_000_000
SLOWEST_INTERVAL_S = 0.5  # with the units a thousand apart, just one puts the rate between 2 and 2,000 Hz
ROWS_PER_CLOCK_READING = 64


def _axis(axis: str) -> Field:
    words = "acc accel acceleration accelerometer accelerometeracceleration totalacceleration linearacceleration "
    words += "useracceleration motionuseracceleration gravity gf"
    return Field(f"a{axis}", " ".join([*(f"{word}{axis} {axis}{word}" for word in words.split()), axis]))


def _optional(name: str, spellings: str = "") -> Field:
    return Field(name, spellings, required=False)


TIME = Field("time", "loggingtimetxt loggingtime timestamp datetime t secondselapsed elapsed elapsedtime seconds")
AXES = ("ax", "ay", "az")
QUATERNION = ("qx", "qy", "qz", "qw")
PLACE = (
    _optional("speed", "locationspeed velocity gpsspeed"),
    _optional("latitude", "locationlatitudewgs84 locationlatitude lat"),
    _optional("longitude", "locationlongitudewgs84 locationlongitude lon lng"),
    _optional("uncertainty", "locationhorizontalaccuracy horizontalaccuracy accuracy"),
)
MOTION = (
    TIME,
    *map(_axis, "xyz"),
    *PLACE,
    _optional("length"),
    # SensorLog has all sensors on one row, each with its own clock.
    _optional("uptime", "accelerometertimestampsincereboot motiontimestampsincereboot"),
    _optional("fix", "locationtimestampsince1970"),
    *(_optional(f"g{axis}", f"motiongravity{axis} gravity{axis}") for axis in "xyz"),
    *(_optional(name, f"motionquaternion{name[1]}r") for name in QUATERNION),
)
LOCATION = (TIME, *PLACE)
ORIENTATION = (TIME, *(Field(name, f"quaternion{name[1]} {name[1]}") for name in QUATERNION))

# By the name of a file or a sheet, since Sensor Logger calls every sensor's columns x, y and z. The first match counts.
ROLES = {
    "other": "watch|wrist|headphone|gyro|magnet|compass|barom|pressure|device|annotation|pedometer",
    "clock": "^(metadata)?time$",
    "about": "^metadata$",
    "location": "location|gps|standort",
    "orientation": "orientation|attitude",
    "linear": "linear|without",
    "gravity": "^gravity$",
    "total": "totalacc",
    "raw": "uncalibrated",
    "acceleration": "",
}


def role_of(part: Member) -> str:
    words = re.sub(r"[\W\d_]", "", part.stem.lower())
    return next(role for role, pattern in ROLES.items() if re.search(pattern, words))


@dataclass(frozen=True)
class Sensor:
    """`rows` has a float column for each field that was found. `time` is in `unit`, or unknown if that is empty."""

    table: Table
    rows: pl.DataFrame
    unit: str

    def has(self, *names: str) -> bool:
        return all(name in self.rows and self.rows[name].null_count() < len(self.rows) for name in names)

    def values(self, *names: str) -> np.ndarray:
        """Those columns as an array, with NaN for what is missing."""
        return (
            self.rows.select(
                pl.col(name) if name in self.rows else pl.lit(None, pl.Float64).alias(name) for name in ("row", *names)
            )
            .drop("row")
            .to_numpy()
        )

    def without_restarts(self, scale_s: float) -> "Sensor":
        """With the rows after each restart of the clock timed on from those before. `scale_s` is the unit of `time`."""
        rows = self.rows.drop_nulls("time")
        t_s = rows["time"].to_numpy() * scale_s
        if not len(clocks.find_restarts(t_s)[0]):
            return self
        added_s = clocks.without_restarts(t_s, rows.drop("row").fill_null(0).to_numpy()) - t_s
        return replace(self, rows=rows.with_columns(pl.col("time") + added_s / scale_s))

    def unit_of(self, name: str) -> str:
        return self.table.columns[name].unit


def read_sensor(part: Member, fields: Sequence[Field], options: ReadOptions) -> Sensor:
    table = Table(part, fields, options)
    numbers, clock = (
        table.numbers(),
        TimeParser(table.columns["time"], options, table.numbers(), dense=True),
    )
    batches: list[pl.DataFrame] = []
    by_clock = None
    for rows in filter(len, table.batches()):
        by_clock = _needs_clock(rows["time"], table) if by_clock is None else by_clock
        batches.append(numbers.read(rows, *(name for name in table.columns if not (by_clock and name == "time"))))
        if by_clock:
            batches[-1] = batches[-1].with_columns(time=_clock_ms(clock, batches[-1]))
        if sum(map(len, batches)) > MAX_ROWS:
            raise BadFile(f"There are more than {MAX_ROWS:,} samples. Split the recording.")
    rows = pl.concat(batches) if batches else pl.DataFrame(schema=dict.fromkeys(["row", *table.columns], pl.Float64))
    stated = table.columns["time"].unit
    return Sensor(table, rows, "ms" if by_clock else stated if stated in MS_PER_UNIT else "")


def _needs_clock(cells: pl.Series, table: Table) -> bool:
    """Whether the times need date parsing. Plain numbers skip it, since its milliseconds are too coarse."""
    cells = cells.drop_nulls().head(1000)
    if cells.str.contains(r"^[-+]?[\d., ]+([eE][-+]?\d+)?$").sum() <= len(cells) / 2:
        return True
    days = table.numbers().read(cells.to_frame(), "time")["time"].drop_nulls().to_numpy()
    return len(days) > 1 and EXCEL_DAYS[0] < days[0] < EXCEL_DAYS[1] and np.median(np.abs(np.diff(days))) < 1e-4


def _clock_ms(clock: TimeParser, rows: pl.DataFrame) -> pl.Series:
    """Where the sensor has a clock of its own, that times the samples, and a few readings of the other date them."""
    if "uptime" in rows and rows["uptime"].null_count() < len(rows) / 2:
        # That clock starts again when the phone does.
        reboots, _ = clocks.find_restarts(rows["uptime"].forward_fill().backward_fill().to_numpy())
        parts_ms = []
        for first, end in pairwise([0, *reboots, len(rows)]):
            some = rows[first:end].gather_every(ROWS_PER_CLOCK_READING)
            offset_ms = (clock.read(some["time"])["ms"] - some["uptime"] * 1000).median()
            if isinstance(offset_ms, float):
                parts_ms.append(rows["uptime"][first:end] * 1000 + offset_ms)
        if len(parts_ms) > len(reboots):
            return pl.concat(parts_ms)
    times = clock.read(rows["time"])
    if (times["again_ms"] > 0).any():
        raise BadFile(
            "Its local times fall in the hour that occurs twice that night. Export them with their UTC offset."
        )
    return times["ms"].cast(pl.Float64)


def seconds_per_unit(sensor: Sensor) -> float:
    """The time column's unit in seconds: from the header, or else from how far apart the samples lie."""
    if sensor.unit:
        return MS_PER_UNIT[sensor.unit] / 1000
    intervals = np.diff(np.unique(sensor.rows["time"].drop_nulls().head(5000).to_numpy()))
    usual = np.percentile(intervals, 75) if len(intervals) else 0
    units = [ms / 1000 for ms in MS_PER_UNIT.values()]
    return next((unit for unit in units if usual * unit < SLOWEST_INTERVAL_S), units[0])
