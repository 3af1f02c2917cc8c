"""What happened where, as whole numbers that add up over shifts and days.

| `kind` | `a`, `b` | `mm` | `ms` | `n` |
| CELL | a square metre of `floor` | walked in it | spent in it, not going anywhere | ms with someone else near |
| ZONE | a zone's id | walked in it | spent in it on duty | visits |
| FLOW | two zones' ids | | | moves from one to the other |
"""

import io
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from analytics.workload.tracks import EVERY_S, EVERY_STEPS, Track
from mlcore.statuses import STEP_S, TRAVELLING, WALKED, Status
from warehouse.floors.zones import ZoneMap

CELL, ZONE, FLOW = range(3)
NO_ZONE, NO_PLACE = 0, -1
KEYS, VALUES = ("kind", "floor", "a", "b"), ("mm", "ms", "n")
SCHEMA: dict[Any, Any] = dict.fromkeys(KEYS, pl.Int32) | dict.fromkeys(VALUES, pl.Int64)
# A visit leads so far from where the border was crossed, or lasts so long. Jitter along a border is none.
VISIT_M, VISIT_S, BORDER_M = 1.5, 30, 0.3
CROSSING_PARTS = 8
NEAR_M = 2.5
MOST_POINTS_COMPARED = 300_000


def survey_of(
    track: Track, status: np.ndarray, step_mm: np.ndarray, zones: ZoneMap, crowded_ms: np.ndarray
) -> pl.DataFrame:
    sample, part = np.divmod(np.arange(len(status)), EVERY_STEPS)
    onward_m = np.r_[np.diff(track.at_m) * (np.diff(track.floor) == 0), 0]
    at_m, floor = track.at_m[sample] + onward_m[sample] * (part / EVERY_STEPS), track.floor[sample]
    walked_mm, ms = step_mm * np.isin(status, WALKED), (status != Status.OFF_DUTY) * int(STEP_S * 1000)
    zone_ids = np.array([zone.zone_id for zone in zones.zones] + [NO_ZONE])
    zone = np.where(track.floor > 0, zone_ids[zones.index_at(track.floor, track.at_m)], NO_PLACE)
    cells = _rows(
        CELL,
        floor=floor,
        a=np.floor(at_m.real),
        b=np.floor(at_m.imag),
        mm=walked_mm,
        ms=ms * ~np.isin(status, TRAVELLING),
        n=crowded_ms[sample] * (part == 0),
    )
    visited = _visits(zone, track, zones)
    named = visited[visited > NO_ZONE]
    moves = np.flatnonzero(np.diff(named))
    by_sample = (np.add.reduceat(each, np.arange(0, len(status), EVERY_STEPS)) for each in (walked_mm, ms))
    return added(
        [
            cells.filter(pl.col("floor") > 0),
            _rows(ZONE, a=zone, **dict(zip(("mm", "ms"), by_sample, strict=True))),
            _rows(ZONE, a=named, n=np.ones(len(named))),
            _rows(FLOW, a=named[moves], b=named[moves + 1], n=np.ones(len(moves))),
        ]
    )


def _rows(kind: int, **columns: np.ndarray) -> pl.DataFrame:
    blank = np.zeros(len(columns["a"]), np.int32)
    whole = {"kind": blank + kind} | columns
    return pl.DataFrame(
        {name: whole.get(name, blank).astype(np.int32 if name in KEYS else np.int64) for name in SCHEMA}
    )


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

    every = sum(len(track.floor) for track in tracks) // MOST_POINTS_COMPARED + 1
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
        each[own] = close * every * EVERY_S * 1000
    return found


def added(surveys: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([pl.DataFrame(schema=SCHEMA), *surveys]).group_by(KEYS).sum()


def packed(survey: pl.DataFrame) -> bytes:
    survey.sort(KEYS).write_parquet(file := io.BytesIO(), statistics=False)
    return file.getvalue()
