"""A floor's recent trips, walked again with some options. Only trips that chose no swap or sequence are replayed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from analytics.picking.floor_maps import FloorMap, Unusable, layout_of
from analytics.picking.trips import in_walking_order
from analytics.savings.models import Scenario
from analytics.savings.practice import MIN_TRIPS, NewPractice
from analytics.savings.sketching import with_new_aisle, with_one_way
from mlcore.savings.habits import learn_habit
from mlcore.savings.jobs import DAY_S, HORIZON_S, Jobs
from mlcore.savings.layout import Layout
from mlcore.savings.progress import Watch
from mlcore.savings.replay import Batching, Habit, Saving, listed_m, replay, saving

MOST_LINES_REPLAYED = 100_000


@dataclass(frozen=True)
class Trial:
    """Swaps and sort numbers for a floor's bins by index, chosen without the trips that are replayed."""

    swaps: list[list[int]] = field(default_factory=list)
    sort_numbers: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Changes:
    swaps: list[list[int]] | None = None
    sort_numbers: list[int] | None = None
    batching: Batching | None = None
    scenarios: Sequence[Scenario] = ()


class FloorTrips:
    """`picked` has the trips as they were walked, and `trips` has the same with their goods where they lie now.

    The `lines` have a `trip`, `key`, `now`, `ms`, `time_s` and a yearly `weight`. Those out of reach are left out.
    Trips from before the present `practice` tell what is in demand and how much work a year has, but are not replayed.
    """

    def __init__(self, floor_map: FloorMap, lines: pl.DataFrame, practice: NewPractice | None) -> None:
        self.since_s = practice.in_force_s if practice else -np.inf
        self.map, self.layout, bins = floor_map, floor_map.layout, floor_map.reachable
        lines = lines.join(bins, "key", maintain_order="left")
        lines = lines.join(bins.select(now="key", index_now="index"), "now", "left", maintain_order="left")
        if (count := lines["trip"].n_unique()) < MIN_TRIPS:
            raise Unusable(
                f"{floor_map.floor} has {count} recent trips to bins that its aisles reach, and a "
                f"forecast needs {MIN_TRIPS}. Upload more jobs, or join its aisles."
            )
        lines = lines.with_columns(pl.col("index_now").fill_null(pl.col("index")))
        self.lines = in_walking_order(lines, lambda each: listed_m(self.layout, _as_jobs(each, "index")).sum())
        self.picked, self.trips = (_as_jobs(self.lines, column) for column in ("index", "index_now"))
        self.picked_m = listed_m(self.layout, self.picked)
        self.present = self.trips.take(self.trips.time_s >= self.since_s)
        if practice and len(self.present) < MIN_TRIPS:
            raise Unusable(
                f"{floor_map.floor} has {len(self.present)} trips since the work last changed, and a forecast needs "
                f"{MIN_TRIPS}."
            )
        held_out = len(self.trips.split(self.since_s)[1])
        self._tested = slice(max(len(self.trips) - held_out, self._first_replayed), None)
        self.tested = self.trips.take(self._tested)

    @property
    def _first_replayed(self) -> int:
        """A busy floor is replayed on its latest trips. A sample would leave fewer to batch with."""
        starts = self.trips.starts
        first = min(int(np.searchsorted(starts, starts[-1] - MOST_LINES_REPLAYED)), len(self.trips) - 1)
        return max(first, len(self.trips) - len(self.present))

    @cached_property
    def best_m(self) -> np.ndarray:
        """Of each tested trip."""
        return replay(self.layout, self.tested)

    @cached_property
    def habit(self) -> Habit:
        code_numbers = self.map.bins["key"].rank("ordinal").to_numpy()
        return learn_habit(self.layout, self.picked.take(self._tested), code_numbers)

    @cached_property
    def present_m(self) -> np.ndarray:
        """Of each tested trip: as it was picked, but for what the goods that have moved since add or save."""
        picked, picked_m = self.picked.take(self._tested), self.picked_m[self._tested]
        if np.array_equal(picked.locations, self.tested.locations):
            return picked_m
        then_m = replay(self.layout, picked, habit=self.habit)
        return self._by_habit_m * np.divide(picked_m, then_m, out=np.ones(len(picked)), where=then_m > 0)

    @cached_property
    def _by_habit_m(self) -> np.ndarray:
        return replay(self.layout, self.tested, habit=self.habit)

    @cached_property
    def order_factor(self) -> float:
        """How much longer routes are today than in their best order."""
        return float(self.present_m.sum() / self.best_m.sum()) if self.best_m.any() else 1.0

    @cached_property
    def times_a_year(self) -> float:
        """How many times the tested trips' metres are walked in a year."""
        weights = self.lines.group_by("trip").agg(pl.col("weight").first())
        weight = pl.Series(self.trips.ids).replace_strict(weights["trip"], weights["weight"]).to_numpy()
        # Earlier trips' metres are of another way of working, so only their lines can be compared.
        work = self.picked_m if len(self.present) == len(self.trips) else self.trips.lines
        return float(weight @ work / max(work[self._tested].sum(), 1e-9))

    @property
    def yearly_m(self) -> float:
        return self.times_a_year * float(self.present_m.sum())

    def replayed_m(self, changes: Changes, watch: Watch) -> tuple[np.ndarray, np.ndarray]:
        """Each tested trip's metres without and with the changes.

        Unless the sequence changes, trips are walked in the kind of order that they are today.
        """
        after_m = replay(
            self._layout_with(changes.scenarios),
            self.tested,
            swaps=np.array(changes.swaps) if changes.swaps else None,
            sort_numbers=np.array(changes.sort_numbers) if changes.sort_numbers else None,
            batching=changes.batching,
            habit=self.habit,
            watch=watch,
        )
        return self.present_m if changes.sort_numbers else self._by_habit_m, after_m

    def batched_days(self, batching: Batching, watch: Watch) -> pl.DataFrame:
        """Each replayed `day` of the last four weeks, with its `trips`, their `before_m`, and `after_m` if batched."""
        day = self.trips.time_s // DAY_S
        recent = day >= max(day[-1] - HORIZON_S // DAY_S + 1, day[self._first_replayed])
        trips = self.trips.take(recent)
        before_m = replay(self.layout, trips, habit=self.habit)
        after_m = replay(self.layout, trips, batching=batching, habit=self.habit, watch=watch)
        rows = pl.DataFrame({"day": day[recent].astype(int), "before_m": before_m, "after_m": after_m})
        return rows.with_columns(trips=1).group_by("day").sum()

    def _layout_with(self, scenarios: Sequence[Scenario]) -> Layout:
        if not scenarios or not self.map.drop_off:
            return self.layout
        lines, drop_off_m = self.map.aisle_lines, self.map.drop_off.at_m
        for scenario in sorted(scenarios, key=lambda each: each.kind == Scenario.Kind.ONE_WAY):
            if scenario.kind == Scenario.Kind.DROP_OFF:
                drop_off_m = scenario.corners[0]
            else:
                lines = (with_one_way if scenario.kind == Scenario.Kind.ONE_WAY else with_new_aisle)(
                    lines, scenario.corners
                )
        # A bin is still reached from the aisle that it faces, even if a new one passes closer.
        layout = layout_of(lines, self.layout.aisles.nearest_m(self.layout.location_spots), drop_off_m)
        if len(cut_off := np.flatnonzero(self.layout.reachable & ~layout.reachable)):
            example = self.map.bins["location"][int(cut_off[0])]
            raise Unusable(f"No way would lead to {len(cut_off):,} of the bins and back, such as {example}.")
        return layout


def _as_jobs(lines: pl.DataFrame, location: str) -> Jobs:
    return Jobs.from_lines(lines["trip"], lines[location], lines["time_s"])


def site_saving(floors: Sequence[FloorTrips], replayed_m: Sequence[tuple[np.ndarray, np.ndarray]]) -> Saving:
    """Of all floors together, each by its walking in a year."""
    time_s = np.concatenate([floor.tested.time_s for floor in floors])
    metres = np.hstack([floor.times_a_year * np.array(own) for floor, own in zip(floors, replayed_m, strict=True)])
    trips = Jobs.from_lines(np.arange(len(time_s)), np.zeros(len(time_s)), time_s)
    return saving(trips, *metres[:, trips.ids])
