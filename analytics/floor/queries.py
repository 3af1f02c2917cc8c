"""The floor over a period, for pages, the API and exports."""

from collections.abc import Collection, Mapping
from datetime import date
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import polars as pl
from django.db.models import QuerySet

from analytics.floor import survey
from analytics.floor.models import FloorDay
from analytics.reporting.floor import Flow, ZoneTime
from analytics.reporting.states import HAS_DATA
from analytics.workload.selection import Selection
from analytics.workload.tracks import EVERY_STEPS, with_tracks
from mlcore.runs import true_runs
from mlcore.statuses import Status
from warehouse.floors.models import Zone, ZoneVersion
from warehouse.floors.zones import ZoneMap
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Shift

FILTERS = ("from", "to", "team", "shift", "worker")
LAYERS = {"traffic": "traffic_m", "dwell": "dwell_s", "crowding": "crowded_s"}
UNZONED = {survey.NO_ZONE: "Outside all zones", survey.NO_PLACE: "Place not known"}
SHIFTS_DRAWN, WALKS_DRAWN = 20, 400
BATCH_DAYS = 40
T = TypeVar("T")


def filters_for(given: Mapping[str, object]) -> list[str]:
    """The filters that a FloorReport applies. Summaries are stored by team and by worker, but not by both."""
    return [name for name in FILTERS if name != "team" or not given.get("worker")]


class FloorReport:
    """Adds up the stored days that match `chosen`, which has some of FILTERS. A worker overrides a team."""

    def __init__(self, viewer: Viewer, chosen: Mapping[str, Any]) -> None:
        self.site, self._viewer, lookups = viewer.site, viewer, {"from": "date__gte", "to": "date__lte"}
        self._chosen = {name: chosen.get(name) for name in filters_for(chosen)}
        everyone = {"worker": None, "team": None} if viewer.team_ids is None else {"worker": None}
        whose: dict[str, Any] = {"worker": None, "team__name": chosen["team"]} if chosen.get("team") else everyone
        self._stored = viewer.sees(FloorDay).filter(
            **({"worker__shown_code": chosen["worker"]} if chosen.get("worker") else whose),
            **{lookup: chosen[name] for name, lookup in lookups.items() if chosen.get(name)},
        )

    def shifts(self) -> QuerySet[Shift]:
        return Selection(self._viewer, self._chosen).shifts().exclude(date__in=self.days_left_out)

    @cached_property
    def days_left_out(self) -> list[date]:
        """The dates on which the chosen shift was worked, but is stored only together with the others."""
        if not self._chosen["shift"]:
            return []
        if not (mixed := set(self._stored.filter(kind=FloorDay.Kind.MIXED).values_list("date", flat=True))):
            return []
        shifts = Selection(self._viewer, self._chosen).shifts().filter(HAS_DATA, date__in=mixed)
        return list(shifts.order_by("date").values_list("date", flat=True).distinct())

    @property
    def _days(self) -> QuerySet[FloorDay]:
        if name := self._chosen["shift"]:
            return self._stored.filter(shift=name).exclude(date__in=self.days_left_out)
        return self._stored.exclude(kind=FloorDay.Kind.PART)

    def _of_kind(self, *kinds: int) -> pl.DataFrame:
        total, days = survey.total([]), self._days.values_list("data", flat=True).iterator(BATCH_DAYS)
        while batch := [bytes(data) for data in islice(days, BATCH_DAYS)]:
            total = survey.total([total, pl.scan_parquet(batch).filter(pl.col("kind").is_in(kinds)).collect()])
        return total

    @cached_property
    def _zoned(self) -> pl.DataFrame:
        return self._of_kind(survey.ZONE, survey.FLOW)

    @cached_property
    def zoned_by_date(self) -> pl.DataFrame:
        """The stored rows of zones and flows, each with its `date`."""
        found, days = [pl.DataFrame(schema={**survey.SCHEMA, "date": pl.Date})], self._days.values_list("date", "data")
        rows, is_zoned = days.iterator(BATCH_DAYS), pl.col("kind") != survey.CELL
        while batch := list(islice(rows, BATCH_DAYS)):
            scans = (pl.scan_parquet(bytes(data)).filter(is_zoned).with_columns(date=day) for day, data in batch)
            found.append(pl.concat(scans).collect())
        return pl.concat(found)

    @cached_property
    def _private(self) -> list[ZoneVersion]:
        return list(self.site.zone_versions.at().filter(kind=Zone.Kind.PRIVATE))

    @cached_property
    def _zones(self) -> dict[int, Zone]:
        """Also those that have since been removed, but none that is now private."""
        zones = self._viewer.sees(Zone).exclude(pk__in=[each.zone_id for each in self._private])
        return zones.select_related("floor").in_bulk()

    @cached_property
    def placed_s(self) -> float:
        """The time on duty in which it is known where someone was."""
        placed = survey.rows_of(self._zoned, survey.ZONE).filter(pl.col("zone_id") != survey.NO_PLACE)
        return float(placed["on_duty_ms"].sum()) / 1000

    def zones(self) -> list[ZoneTime]:
        """Time, visits and distance by zone. The longest time comes first, and time outside all zones last."""
        # Time in a zone that was just undone counts as outside all zones.
        zone_id, on_duty_ms = pl.col("zone_id"), pl.col("on_duty_ms")
        known = pl.when(zone_id.is_in([*self._zones, survey.NO_PLACE])).then(zone_id).otherwise(survey.NO_ZONE)
        sums = survey.rows_of(self._zoned, survey.ZONE).with_columns(known).group_by(zone_id).sum()
        sums = sums.filter(on_duty_ms > 0).sort(zone_id.clip(None, 1), on_duty_ms, zone_id, descending=True)
        rows, total_ms = [], sums["on_duty_ms"].sum()
        for pk, mm, ms, visits in sums.iter_rows():
            zone = self._zones.get(pk)
            rows.append(
                ZoneTime.given(
                    self.site,
                    zone=zone.name if zone else UNZONED[pk],
                    zone_id=pk if zone else None,
                    floor=zone.floor.code if zone else None,
                    seconds=ms / 1000,
                    share=round(ms / total_ms, 4),
                    visits=visits if zone else None,
                    distance_m=mm / 1000,
                )
            )
        return rows

    def flows(self) -> list[Flow]:
        moves = survey.rows_of(self._zoned, survey.FLOW).sort("moves", "source_id", "target_id", descending=True)
        return [
            Flow.given(self.site, source=source.name, target=target.name, **row)
            for row in moves.iter_rows(named=True)
            if (source := self._zones.get(row["source_id"])) and (target := self._zones.get(row["target_id"]))
        ]

    def cells(self) -> pl.DataFrame:
        """Each square metre, by its lower left corner. Those in a private zone may be from before it was one."""
        cells = survey.rows_of(self._of_kind(survey.CELL).sort(survey.KEYS), survey.CELL)
        middles_m = cells["x_m"].to_numpy() + 1j * cells["y_m"].to_numpy() + (0.5 + 0.5j)
        private_zone = ZoneMap(self.site, self._private).index_at(cells["floor_id"].to_numpy(), middles_m)
        return cells.filter(private_zone < 0).select(
            "floor_id",
            "x_m",
            "y_m",
            traffic_m=pl.col("walked_mm") / 1000,
            dwell_s=pl.col("dwell_ms") / 1000,
            crowded_s=pl.col("crowded_ms") / 1000,
        )


def walks(shifts: QuerySet[Shift], floor_ids: Collection[int] | None = None) -> list[tuple[int, np.ndarray]]:
    """An even sample of these shifts' walks, each with its floor."""
    shifts = shifts.order_by(*Shift.PUBLIC_ORDER)
    ids = list(shifts.filter(track__isnull=False, result__fixes__gt=0).values_list("pk", flat=True))
    found = []
    for _, series, track in with_tracks(shifts.filter(pk__in=_sample(ids, SHIFTS_DRAWN))):
        walking = (series.status[::EVERY_STEPS] == Status.LONG_RANGE) & (track.floor > 0)
        for first, end in zip(*true_runs(walking), strict=True):
            floor, around = int(track.floor[first]), slice(max(first - 1, 0), end + 1)
            if end - first > 1 and (floor_ids is None or floor in floor_ids):
                found.append((floor, track.at_m[around][track.floor[around] == floor]))
    return _sample(found, WALKS_DRAWN)


def _sample(items: list[T], size: int) -> list[T]:
    if len(items) <= size:
        return items
    return [items[index] for index in np.random.default_rng(0).choice(len(items), size, replace=False)]
