"""A phone's export as one recording. Coordinates end here: only the speeds that they give are handed on."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import IO

import numpy as np
import polars as pl

from mlcore.pdr import gps
from mlcore.pdr.recording import GRAVITY_MPS2, Recording, recording_of, steady_mps2
from warehouse.periods import ALWAYS, from_ms
from warehouse.readers.columns import Field
from warehouse.readers.containers import Member, members_of
from warehouse.readers.fixes import MAX_CLOCK_LEAD
from warehouse.readers.options import METRES_PER_UNIT, ReadOptions
from warehouse.readers.phones import sensors
from warehouse.readers.phones.sensors import AXES, QUATERNION, Sensor, read_sensor, seconds_per_unit
from warehouse.readers.problems import BadFile
from warehouse.readers.table import Table

MPS_PER_UNIT = {"kmh": 1 / 3.6, "mph": 0.44704}
STRAY_S = 2 * 86_400
EVENTS = (Field("event"), Field("experiment", "experimenttime"), Field("system", "systemtime"))
METADATA = (Field("platform"), Field("standardisation", required=False))
CANDIDATES = ("total", "acceleration", "linear", "raw")
GRAVITY = ("gx", "gy", "gz")
OTHER_SENSORS = ("gyroscope", "magnetometer", "gravity", "orientation", "location")


@dataclass(frozen=True)
class PhoneLog:
    recording: Recording
    start: datetime | None  # where the file tells the date
    by_gps: bool
    table: Table


def read_recording(file: IO[bytes], name: str, options: ReadOptions, *, oriented: bool = False) -> PhoneLog:
    """Reads a phone's export. With `oriented`, it reads the orientation even if gravity shows which way is up."""
    parts: dict[str, list[Member]] = defaultdict(list)
    for part in (found := members_of(file, name)):
        role = sensors.role_of(part)
        # A lone file may be called anything, unless that is exactly what an app calls another sensor.
        lone = len(found) == 1 and part.stem.lower().removesuffix("uncalibrated") not in OTHER_SENSORS
        parts["acceleration" if lone else role].append(part)
    motion = _motion(parts, options)
    scale_s = seconds_per_unit(motion)
    motion = _without_stray_times(motion.without_restarts(scale_s), scale_s)
    t_s, acceleration = motion.values("time")[:, 0] * scale_s, _in_mps2(motion)

    def at_motion_times(sensor: Sensor, *names: str) -> np.ndarray:
        own = sensor.without_restarts(scale_s).rows.select("time", *names).drop_nulls().sort("time").to_numpy()
        return np.stack([np.interp(t_s, own[:, 0] * scale_s, column) for column in own[:, 1:].T], 1)

    up = None
    if not _has_gravity(acceleration, t_s):
        if motion.has(*GRAVITY):
            acceleration = acceleration + _in_mps2(motion, GRAVITY)
        elif gravity := _first_usable(parts["gravity"], sensors.MOTION[:4], options, AXES):
            acceleration = acceleration + at_motion_times(gravity, *AXES)
    if oriented or not _has_gravity(acceleration, t_s):
        orientation = (
            motion
            if motion.has(*QUATERNION)
            else _first_usable(parts["orientation"], sensors.ORIENTATION, options, QUATERNION)
        )
        if orientation:
            upright = replace(orientation, rows=orientation.rows.with_columns(_up()))
            up = at_motion_times(upright, *GRAVITY)
            if not _has_gravity(acceleration, t_s):
                acceleration = acceleration + up * GRAVITY_MPS2 * (-1 if _signs_are_inverted(parts, motion) else 1)
            up *= np.sign(np.nansum(acceleration * up))

    events = _events(parts["clock"])
    place = (
        motion
        if motion.has("speed") or motion.has("latitude")
        else _first_usable(parts["location"], sensors.LOCATION, options)
    )
    by_gps = place is not None and (place is not motion or motion.has("latitude") or "fix" in motion.rows)
    t_s = _wall_clock_s(t_s, events)
    try:
        speed_mps = _speeds_mps(motion) if place and not by_gps else None
        recording = recording_of(t_s, acceleration, speed_mps=speed_mps, up=up)
    except ValueError as error:
        raise BadFile(str(error)) from error
    first_s = float(t_s.min())
    if place and by_gps:
        fixes = _fixes(place.without_restarts(scale_s), scale_s)
        fixes[:, 0] = _wall_clock_s(fixes[:, 0], events) - first_s
        recording = replace(recording, speed_mps=gps.speeds_of(fixes, recording.steps))
    if recording.speed_mps is not None and np.isnan(recording.speed_mps).all():
        recording = replace(recording, speed_mps=None)
    dated = ALWAYS.start.timestamp() < first_s < (datetime.now(UTC) + MAX_CLOCK_LEAD).timestamp()
    recording = replace(recording, name=name, length_m=_length_m(motion))
    return PhoneLog(recording, from_ms(round(first_s * 1000)) if dated else None, by_gps, motion.table)


def _motion(parts: dict[str, list[Member]], options: ReadOptions) -> Sensor:
    """Reads the best source of acceleration that has samples."""
    problem = BadFile(
        "There is no accelerometer data in it. Switch on the accelerometer, and export the whole recording."
    )
    candidates = [(role, part) for role in CANDIDATES for part in parts[role]]
    found: list[tuple[str, Member, Sensor]] = []
    for role, part in candidates:
        if found and role != found[0][0]:
            break
        try:
            sensor = read_sensor(part, sensors.MOTION, options)
            unusable = pl.any_horizontal(pl.col("time", *AXES).is_null())
            rows = sensor.table.rejections.remove(
                sensor.rows, (unusable, "the time or a value is missing or not a number")
            )
            if rows.is_empty():
                raise sensor.table.rejections.nothing_usable()
            found.append((role, part, replace(sensor, rows=rows)))
        except BadFile as error:
            if len(candidates) == 1 or "acc" in part.stem.lower():
                problem = error if len(parts) == 1 or len(candidates) == 1 else BadFile(f"{part.name}: {error}")
    if len(found) > 1:
        raise BadFile(f"“{found[0][1].name}” and “{found[1][1].name}” are two recordings. Hand in each by itself.")
    if not found:
        raise problem
    return found[0][2]


def _first_usable(
    parts: list[Member], fields: tuple[Field, ...], options: ReadOptions, needed: tuple[str, ...] = ()
) -> Sensor | None:
    """The first file that has the needed fields. Apps leave the file of a sensor that gave nothing empty."""
    for part in parts:
        with suppress(BadFile):
            sensor = read_sensor(part, fields, options)
            if sensor.has("time", *needed):
                return sensor
    return None


def _without_stray_times(motion: Sensor, scale_s: float) -> Sensor:
    stray = (pl.col("time") - pl.col("time").quantile(0.5)).abs() * scale_s > STRAY_S
    return replace(
        motion, rows=motion.table.rejections.remove(motion.rows, (stray, "the time is days from the others"))
    )


def _steady_size(values: np.ndarray, t_s: np.ndarray) -> float:
    some_s = np.diff(np.unique(t_s[:2000]))
    return steady_mps2(np.nan_to_num(values), 1 / max(float(np.median(some_s)), 1e-3) if len(some_s) else 1)


def _has_gravity(acceleration: np.ndarray, t_s: np.ndarray) -> bool:
    return _steady_size(acceleration, t_s) > GRAVITY_MPS2 / 2


def _in_mps2(motion: Sensor, names: tuple[str, ...] = AXES) -> np.ndarray:
    """Converts to m/s². Where the header names no unit, the size of gravity tells it."""
    values, unit = motion.values(*names), motion.unit_of(names[0])
    if unit == "g" or motion.table.columns[names[0]].header.lower().startswith("gf"):
        return values * GRAVITY_MPS2
    # Shuffled rows have no steady part, but gravity is still most of each.
    size = float(np.nanmedian(np.linalg.norm(values[:: len(values) // 5000 + 1], axis=1)))
    mean = _steady_size(values, np.arange(len(values)) / 50)
    if unit != "mps2" and 0.8 < size < 1.6 and mean > 0.7:
        return values * GRAVITY_MPS2
    if size > 3 * GRAVITY_MPS2:
        raise BadFile(
            f"Its accelerations are about {size:,.0f}, which is neither m/s² nor g. Convert them to m/s², "
            "and check that this is the accelerometer's file."
        )
    return values


def _up() -> list[pl.Expr]:
    """The Earth's z axis along the phone's, from the quaternion that turns the phone's frame into the Earth's."""
    x, y, z, w = map(pl.col, QUATERNION)
    along = 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)
    return [value.alias(name) for name, value in zip(GRAVITY, along, strict=True)]


def _signs_are_inverted(parts: dict[str, list[Member]], motion: Sensor) -> bool:
    """Whether the log is from iOS, whose accelerations have the opposite sign to Android's."""
    for part in parts["about"]:
        with suppress(BadFile):
            about = Table(part, METADATA, ReadOptions()).whole(10).row(0, named=True)
            return (about["platform"] or "").lower() == "ios" and (about.get("standardisation") or "").lower() != "true"
    return "uptime" in motion.rows


def _events(parts: list[Member]) -> np.ndarray:
    """phyphox's starts, as rows of experiment time and wall-clock time. Its own clock stops during pauses."""
    for part in parts:
        with suppress(BadFile):
            table = Table(part, EVENTS, ReadOptions())
            rows = table.numbers().read(table.whole(100_000), "experiment", "system")
            starts = rows.filter(pl.col("event").str.to_uppercase() == "START").select("experiment", "system")
            return starts.drop_nulls().sort("system").to_numpy()
    return np.zeros((0, 2))


def _wall_clock_s(t_s: np.ndarray, events: np.ndarray) -> np.ndarray:
    if not len(events):
        return t_s
    return t_s + (events[:, 1] - events[:, 0])[np.maximum(np.searchsorted(events[:, 0], t_s, "right") - 1, 0)]


def _speeds_mps(sensor: Sensor) -> np.ndarray:
    return sensor.values("speed")[:, 0] * (MPS_PER_UNIT.get(sensor.unit_of("speed"), 1) if sensor.has("speed") else 1)


def _fixes(place: Sensor, scale_s: float) -> np.ndarray:
    """The GPS fixes, once each. A wide table repeats the last on every row, also long after the signal has gone."""
    if "ax" in place.rows:
        changing = ["fix"] if place.has("fix") else [name for name in ("latitude", "longitude") if name in place.rows]
        rows = place.rows.sort("time").filter(pl.any_horizontal(pl.col(changing).is_not_null()))
        place = replace(place, rows=rows.filter(pl.struct(changing).rle_id().is_first_distinct()))
    t_s, *others = place.values("time", "latitude", "longitude", "uncertainty").T
    return np.stack([t_s * scale_s, _speeds_mps(place), *others], 1)


def _length_m(motion: Sensor) -> float | None:
    if not motion.has("length"):
        return None
    lengths = motion.rows["length"].drop_nulls().unique()
    if len(lengths) > 1 or lengths[0] <= 0:
        raise BadFile("“length” is the whole walk's: give it above zero, on one row or the same on all.")
    return lengths[0] * METRES_PER_UNIT.get(motion.unit_of("length"), 1)
