"""Totals for each square metre, zone and pair of zones, as whole numbers that add up over shifts and days."""

import io
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from analytics.workload.tracks import EVERY_S, EVERY_STEPS, Track
from mlcore.statuses import STEP_S, TRAVELLING, WALKED, Status
from warehouse.floors.zones import ZoneMap

CELL, ZONE, FLOW = range(3)
NO_ZONE, NO_PLACE = 0, -1
# The three kinds of row share one stored table. Only this module knows which column holds what.
STORED_AS = {
    CELL: {"floor_id": "floor", "x_m": "a", "y_m": "b", "walked_mm": "mm", "dwell_ms": "ms", "crowded_ms": "n"},
    ZONE: {"zone_id": "a", "walked_mm": "mm", "on_duty_ms": "ms", "visits": "n"},
    FLOW: {"source_id": "a", "target_id": "b", "moves": "n"},
}
KEYS, VALUES = ("kind", "floor", "a", "b"), ("mm", "ms", "n")
SCHEMA = pl.Schema(dict.fromkeys(KEYS, pl.Int32()) | dict.fromkeys(VALUES, pl.Int64()))
# A stay is a visit if it goes VISIT_M past the border or lasts VISIT_S, so that jitter along a border is not one.
VISIT_M, VISIT_S, BORDER_M = 1.5, 30, 0.3
CROSSING_PARTS = 8
NEAR_M = 2.5
MAX_POINTS_COMPARED = 300_000


def survey_of(
    track: Track, status: np.ndarray, step_mm: np.ndarray, zones: ZoneMap, crowded_ms: np.ndarray
) -> pl.DataFrame:
    sample, part = np.divmod(np.arange(len(status)), EVERY_STEPS)
    onward_m = np.r_[np.where(np.diff(track.floor) == 0, np.diff(track.at_m), 0), 0]
    at_m, floor = track.at_m[sample] + onward_m[sample] * (part / EVERY_STEPS), track.floor[sample]
    walked_mm = np.where(np.isin(status, WALKED), step_mm, 0)
    on_duty_ms = np.where(status == Status.OFF_DUTY, 0, int(STEP_S * 1000))
    zone_ids = np.array([zone.zone_id for zone in zones.zones] + [NO_ZONE])
    zone = np.where(track.floor > 0, zone_ids[zones.index_at(track.floor, track.at_m)], NO_PLACE)
    cells = _rows(
        CELL,
        floor_id=floor,
        x_m=np.floor(at_m.real),
        y_m=np.floor(at_m.imag),
        walked_mm=walked_mm,
        dwell_ms=np.where(np.isin(status, TRAVELLING), 0, on_duty_ms),
        crowded_ms=np.where(part == 0, crowded_ms[sample], 0),
    )
    visited = _visits(zone, track, zones)
    named = visited[visited > NO_ZONE]
    moves = np.flatnonzero(np.diff(named))
    sample_mm, sample_ms = (np.add.reduceat(each, np.flatnonzero(part == 0)) for each in (walked_mm, on_duty_ms))
    return total(
        [
            cells.filter(pl.col("floor") > 0),
            _rows(ZONE, zone_id=zone, walked_mm=sample_mm, on_duty_ms=sample_ms),
            _rows(ZONE, zone_id=named, visits=np.ones(len(named))),
            _rows(FLOW, source_id=named[moves], target_id=named[moves + 1], moves=np.ones(len(moves))),
        ]
    )


def _rows(kind: int, **columns: np.ndarray) -> pl.DataFrame:
    stored = {STORED_AS[kind][name]: values for name, values in columns.items()}
    zeros = np.zeros(len(stored["a"]), np.int32)
    stored["kind"] = zeros + kind
    return pl.DataFrame({name: stored.get(name, zeros).astype("i4" if name in KEYS else "i8") for name in SCHEMA})


def rows_of(survey: pl.DataFrame, kind: int, *kept: str) -> pl.DataFrame:
    """The rows of one kind, with the column names of STORED_AS, and any other columns that are `kept`."""
    return survey.filter(kind=kind).select(*kept, **STORED_AS[kind])


def _visits(zone: np.ndarray, track: Track, zones: ZoneMap) -> np.ndarray:
    """The zones in the order visited."""
    zone, floor, at_m = (each[zone != NO_PLACE] for each in (zone, track.floor, track.at_m))
    if not len(zone):
        return zone
    firsts = np.flatnonzero(np.r_[True, np.diff(zone) != 0])
    lengths = np.diff(np.r_[firsts, len(zone)])
    is_visit = lengths * EVERY_S >= VISIT_S
    if not is_visit.all():
        brief = np.flatnonzero(~is_visit)
        stay, samples = np.repeat(brief, lengths[brief]), np.flatnonzero(np.repeat(~is_visit, lengths))
        entered_m = np.repeat(_crossings_m(firsts[brief], floor, at_m, zones), lengths[brief])
        far = np.abs(at_m[samples] - entered_m) >= VISIT_M
        is_visit[stay[far][~zones.near_border(floor[samples[far]], at_m[samples[far]], BORDER_M)]] = True
    stays = zone[firsts][is_visit]
    return stays[np.diff(stays, prepend=NO_PLACE) != 0]


def _crossings_m(samples: np.ndarray, floor: np.ndarray, at_m: np.ndarray, zones: ZoneMap) -> np.ndarray:
    """Where the way to each of these samples entered its zone."""
    before = np.where((samples > 0) & (floor[samples - 1] == floor[samples]), samples - 1, samples)
    way_m = np.linspace(at_m[before], at_m[samples], CROSSING_PARTS + 1, axis=1)
    index = zones.index_at(np.repeat(floor[samples], CROSSING_PARTS + 1), way_m.ravel()).reshape(way_m.shape)
    return way_m[np.arange(len(samples)), (index == index[:, -1:]).argmax(1)]


def crowded_ms(tracks: Sequence[Track], starts_s: Sequence[float]) -> list[np.ndarray]:
    """For each sample of each track, its time with someone else within NEAR_M. Large crews are sampled."""
    from scipy.spatial import KDTree

    every = sum(len(track.floor) for track in tracks) // MAX_POINTS_COMPARED + 1
    ticks = [
        round((start_s - min(starts_s)) / EVERY_S) + np.arange(len(track.floor))
        for track, start_s in zip(tracks, starts_s, strict=True)
    ]
    used = [np.flatnonzero((track.floor > 0) & (tick % every == 0)) for track, tick in zip(tracks, ticks, strict=True)]
    # Other times and other floors lie far off along further axes.
    points = np.concatenate(
        [
            np.c_[track.at_m.real, track.at_m.imag, tick * 10 * NEAR_M, track.floor * 10 * NEAR_M][own]
            for track, tick, own in zip(tracks, ticks, used, strict=True)
        ]
    )
    near = KDTree(points, balanced_tree=False).query(points, [2], distance_upper_bound=NEAR_M)[0][:, 0] < np.inf
    found = [np.zeros(len(track.floor), np.int32) for track in tracks]
    for each, own, close in zip(found, used, np.split(near, np.cumsum([*map(len, used)])[:-1]), strict=True):
        each[own] = np.where(close, every * EVERY_S * 1000, 0)
    return found


def total(surveys: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([pl.DataFrame(schema=SCHEMA), *surveys]).group_by(KEYS).sum()


def without(survey: pl.DataFrame, parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    rest = total([survey, *(part.with_columns(-pl.col(VALUES)) for part in parts)])
    return rest.filter(pl.any_horizontal(pl.col(VALUES) != 0))


def to_parquet(survey: pl.DataFrame) -> bytes:
    survey.sort(KEYS).write_parquet(file := io.BytesIO(), statistics=False)
    return file.getvalue()
