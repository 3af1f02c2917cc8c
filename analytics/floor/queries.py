"""The floor over a period, for pages, the API and exports."""

from collections.abc import Collection, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from django.db.models import QuerySet

from analytics.floor import survey
from analytics.floor.models import FloorDay
from analytics.workload.tracks import EVERY_STEPS, with_tracks
from mlcore.runs import true_runs
from mlcore.statuses import Status
from warehouse.floors.models import Zone, ZoneVersion
from warehouse.floors.zones import ZoneMap
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Shift

FILTERS = ("from", "to", "team", "worker")
LAYERS = {"traffic": "traffic_m", "dwell": "dwell_s", "crowding": "crowded_s"}
UNZONED = {survey.NO_ZONE: "Outside all zones", survey.NO_PLACE: "Place not known"}
SHIFTS_DRAWN, WALKS_DRAWN = 20, 400
DAYS_AT_ONCE = 40
Row = dict[str, Any]


def filters_for(given: Mapping[str, Any]) -> list[str]:
    """Those that a FloorReport applies. There is a summary for each team and each worker, but not for both at once."""
    return [name for name in FILTERS if name != "team" or not given.get("worker")]


class FloorReport:
    """`chosen` has some of FILTERS. A worker counts over a team."""

    def __init__(self, viewer: Viewer, chosen: Mapping[str, Any]) -> None:
        self._viewer, lookups = viewer, {"from": "date__gte", "to": "date__lte"}
        everyone = {"worker": None, "team": None} if viewer.team_ids is None else {"worker": None}
        whose: dict[str, Any] = {"worker": None, "team__name": chosen["team"]} if chosen.get("team") else everyone
        self._days = viewer.sees(FloorDay).filter(
            **({"worker__shown_code": chosen["worker"]} if chosen.get("worker") else whose),
            **{lookup: chosen[name] for name, lookup in lookups.items() if chosen.get(name)},
        )

    def _of_kind(self, *kinds: int) -> pl.DataFrame:
        total, days = survey.added([]), self._days.values_list("data", flat=True).iterator(DAYS_AT_ONCE)
        while some := [bytes(data) for data in islice(days, DAYS_AT_ONCE)]:
            total = survey.added([total, pl.scan_parquet(some).filter(pl.col("kind").is_in(kinds)).collect()])
        return total

    @cached_property
    def _zoned(self) -> pl.DataFrame:
        return self._of_kind(survey.ZONE, survey.FLOW)

    @cached_property
    def _private(self) -> list[ZoneVersion]:
        return list(self._viewer.site.zone_versions.at().filter(kind=Zone.Kind.PRIVATE))

    @cached_property
    def _zones(self) -> dict[int, Zone]:
        """Also those that have since been removed, but none that is now private."""
        zones = self._viewer.sees(Zone).exclude(pk__in=[each.zone_id for each in self._private])
        return zones.select_related("floor").in_bulk()

    @cached_property
    def placed_s(self) -> float:
        """The time on duty in which it is known where someone was."""
        return float(self._zoned.filter(pl.col("a") != survey.NO_PLACE)["ms"].sum()) / 1000

    def zones(self) -> list[Row]:
        """The one with the most time first, and what lies in none last."""
        # A zone that has just been undone is none.
        known = pl.when(pl.col("a").is_in([*self._zones, survey.NO_PLACE])).then("a").otherwise(survey.NO_ZONE)
        sums = self._zoned.filter(kind=survey.ZONE).group_by(known.alias("zone")).agg(pl.col(survey.VALUES).sum())
        rows, total_ms = [], sums["ms"].sum()
        for pk, mm, ms, visits in (
            sums.filter(pl.col("ms") > 0).sort(pl.col("zone").clip(None, 1), "ms", "zone", descending=True).iter_rows()
        ):
            zone = self._zones.get(pk)
            about = {
                "zone": zone.name if zone else UNZONED[pk],
                "zone_id": zone and pk,
                "floor": zone and zone.floor.code,
            }
            rows.append(
                about
                | {
                    "seconds": ms / 1000,
                    "share": round(ms / total_ms, 4),
                    "visits": zone and visits,
                    "distance_m": mm / 1000,
                }
            )
        return rows

    def flows(self) -> list[Row]:
        moves = self._zoned.filter(kind=survey.FLOW).sort("n", "a", "b", descending=True).select("a", "b", "n")
        return [
            {
                "source": self._zones[a].name,
                "source_id": a,
                "target": self._zones[b].name,
                "target_id": b,
                "moves": count,
            }
            for a, b, count in moves.iter_rows()
            if a in self._zones and b in self._zones
        ]

    def cells(self) -> pl.DataFrame:
        """Each square metre, by its lower left corner. Those in a private zone may be from before it was one."""
        cells, private = self._of_kind(survey.CELL), ZoneMap(self._viewer.site, self._private)
        index = private.index_at(
            cells["floor"].to_numpy(), cells["a"].to_numpy() + 1j * cells["b"].to_numpy() + (0.5 + 0.5j)
        )
        return (
            cells.filter(index < 0)
            .sort(survey.KEYS)
            .select(
                floor_id="floor",
                x_m="a",
                y_m="b",
                traffic_m=pl.col("mm") / 1000,
                dwell_s=pl.col("ms") / 1000,
                crowded_s=pl.col("n") / 1000,
            )
        )


def walks(shifts: QuerySet[Shift], floor_ids: Collection[int] | None = None) -> list[tuple[int, np.ndarray]]:
    """An even sample of these shifts' walks, each with its floor."""
    shifts = shifts.order_by(*Shift.PUBLIC_ORDER)
    ids = list(shifts.filter(track__isnull=False, result__fixes__gt=0).values_list("pk", flat=True))
    found = []
    for _, series, track in with_tracks(shifts.filter(pk__in=_evenly(ids, SHIFTS_DRAWN))):
        walking = (series.status[::EVERY_STEPS] == Status.LONG_RANGE) & (track.floor > 0)
        for first, end in zip(*true_runs(walking), strict=True):
            floor, around = int(track.floor[first]), slice(max(first - 1, 0), end + 1)
            if end - first > 1 and (floor_ids is None or floor in floor_ids):
                found.append((floor, track.at_m[around][track.floor[around] == floor]))
    return _evenly(found, WALKS_DRAWN)


def _evenly(items: list[Any], most: int) -> list[Any]:
    return (
        items
        if len(items) <= most
        else [items[index] for index in np.random.default_rng(0).choice(len(items), most, replace=False)]
    )
