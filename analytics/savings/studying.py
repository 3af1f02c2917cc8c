"""The run that finds a site's savings. It reads, then computes outside any transaction, and writes once."""

import io
import math
from collections import Counter
from dataclasses import asdict
from datetime import date, timedelta

import numpy as np
import polars as pl
from django.utils import dateformat, timezone

from analytics.picking.floor_maps import SiteMap, Unusable, away_m, usable
from analytics.picking.picks import MAX_LINES, done_lines, only_picks
from analytics.picking.trips import with_trips
from analytics.savings import history
from analytics.savings.measured import measure
from analytics.savings.models import (
    BATCHING,
    MIN_CART_LINES,
    OPTIONS,
    SEQUENCE,
    SLOTTING,
    Assumptions,
    Forecast,
    Scenario,
    Study,
)
from analytics.savings.practice import EPOCH, NewPractice, present_practice
from analytics.savings.renewing import changed_since, study_inputs
from analytics.savings.replaying import Changes, FloorTrips, Trial, site_saving
from analytics.savings.swaps import listed_swaps, plan_floor
from mlcore.savings.progress import Watch, part_of
from mlcore.savings.replay import Batching
from mlcore.savings.sequencing import learn_sequence
from warehouse.runs.execution import Outcome
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.units import distance_text

LARGE_TRIPS = 0.95  # a quantile of their lines
FAR_APART_M, FEW_DAYS = 10, 14

Shares = tuple[float, float, float]  # of the travel, with the low and the high end of its range


def run_study(lease: Lease) -> Outcome:
    """Where the inputs are those of the stored study, it only replays the forecasts that are waiting."""
    site = Site.objects.get(pk=lease.run.site_id)
    now = timezone.now()
    inputs, assumptions = study_inputs(site, now), Assumptions.of(site)
    stored = Study.objects.filter(site=site).first()
    if stored and changed_since(site, stored):
        stored = None
    asked = [each for each in site.forecasts.all() if (each.is_pending if stored else each.asked)]
    scenarios = list(site.scenarios.all())  # after the forecasts, so that none names a newer one
    if stored and not stored.problem and not asked:
        return Outcome("The savings were up to date")
    study = stored or Study(site=site, inputs=inputs, made_at=now)
    try:
        floors = _read_floors(site, study)
    except Unusable as problem:
        study.problem, found = str(problem), []
    else:
        if not stored:
            _solve(study, floors, assumptions, part_of(lease.report, 0.05, 0.7))
        forecaster = _Forecaster(study, floors, assumptions, scenarios)
        singles = [] if stored else [*OPTIONS, *(each.key for each in scenarios)]
        found = forecaster.forecasts([*singles, *(each.key for each in asked)], part_of(lease.report, 0.7, 0.95))
        sure = ",".join(each.key for each in found if each.key in OPTIONS and (each.low or 0) > 0)
        if sure and sure not in {each.key for each in found}:
            found += forecaster.forecasts([sure], part_of(lease.report, 0.95, 1))
    with lease.writing():
        if not stored:
            study.save()
            site.forecasts.update(share=None, low=None, high=None, problem="")
            site.forecasts.filter(asked=False, key__contains=",").delete()
        _store(site, found)
    return Outcome(study.problem or f"{study.tested_trips:,} trips were replayed in {len(found)} ways")


def _store(site: Site, found: list[Forecast]) -> None:
    """A scenario may have been deleted meanwhile."""
    known = {*OPTIONS, *(each.key for each in site.scenarios.all())}
    for each in found:
        if known.issuperset(each.options):
            figures = {
                name: getattr(each, name) for name in ("swaps", "share", "low", "high", "without_swaps", "problem")
            }
            site.forecasts.update_or_create(key=each.key, defaults=figures)


def _read_floors(site: Site, study: Study) -> list[FloorTrips]:
    """Those that can be replayed. Tells the study what they rest on, and notes what is left out."""
    site_map, lines, study.notes = SiteMap(site), done_lines(site, MAX_LINES), []
    if lines.is_empty():
        raise Unusable("There are no done jobs yet. Upload some weeks of picks from the WMS, with locations and times.")
    if site_map.bins.is_empty():
        raise Unusable("There is no location map yet. Upload the locations with their coordinates.")
    seen, picks = history.seen_by_tags(site, lines), only_picks(lines, site_map.bins["key"])
    picks = history.without_ridden(picks, seen)
    if not (floor_maps := site_map.floors(picks)):
        raise Unusable("No recent job picks from a location on the map. Check their codes under Data, Unmatched jobs.")
    picks = with_trips(picks, away_m(usable(floor_maps)), seen)
    picks = history.with_local_seconds(site, history.with_goods_followed(site, picks))
    if len(lines) >= MAX_LINES:
        picks = picks.with_columns(weight=history.yearly_lines(site) / len(lines))
    else:
        picks = picks.with_columns(weight=history.yearly_weights(picks["time_s"].to_numpy()))
    floors, practice = [], present_practice(site, picks.join(site_map.bins.select("key", "floor_id"), "key"))
    for floor_map in floor_maps:
        try:
            floors.append(FloorTrips(floor_map, picks, practice))
        except Unusable as problem:
            study.notes.append(str(problem))
    study.drop_offs = [{"floor_id": each.floor.pk, **asdict(each.drop_off)} for each in floor_maps if each.drop_off]
    if not floors:
        reasons, study.notes = " ".join(study.notes), []
        raise Unusable(reasons)
    time_s = np.concatenate([floor.trips.time_s for floor in floors])
    study.first_day, study.last_day, study.trips = _date(time_s.min()), _date(time_s.max()), len(time_s)
    study.tested_from = _date(min(floor.tested.time_s[0] for floor in floors))
    study.tested_trips = sum(len(floor.tested) for floor in floors)
    study.yearly_m = sum(floor.yearly_m for floor in floors)
    routes = pl.concat(pl.DataFrame({"trip": floor.picked.ids, "route_m": floor.picked_m}) for floor in floors)
    present = pl.Series(np.concatenate([floor.present.ids for floor in floors])).implode()
    measured = measure(routes.filter(pl.col("trip").is_in(present)), picks, seen) or measure(routes, picks, seen)
    study.measured = measured and measured._asdict()
    if practice:
        study.notes.insert(0, _practice_note(practice))
    study.notes += _notes(site, lines, picks, floors)
    return floors


def _date(local_s: float) -> date:
    return EPOCH + timedelta(seconds=float(local_s))


def _practice_note(practice: NewPractice) -> str:
    """A change's name may be a team's own business, so it has only the date."""
    day = dateformat.format(practice.first_day, "j M")
    event = f"A change is recorded for {day}" if practice.is_recorded else f"Jobs are batched differently since {day}"
    return f"{event}, so only the trips after that day were replayed. A year is walked as they were, line for line."


def _notes(site: Site, lines: pl.DataFrame, picks: pl.DataFrame, floors: list[FloorTrips]) -> list[str]:
    used, notes = pl.concat(floor.lines.select("trip", "job", "time_s", "at_once") for floor in floors), []
    if len(lines) >= MAX_LINES:
        notes.append(
            f"Only the latest {len(lines):,} lines were studied. The year has as much work as all recent jobs."
        )
    elif (days := (used["time_s"] // history.DAY_S).n_unique()) < FEW_DAYS:
        notes.append(f"The jobs are of only {days} day{'' if days == 1 else 's'}, so the yearly figures are rough.")
    if others := lines["job"].n_unique() - picks["job"].n_unique():
        notes.append(f"Jobs that are left out, as put-aways, moves or done on a truck: {others:,}.")
    if lost := len(picks) - len(used):
        notes.append(f"Lines that are left out, as off the map or out of reach: {lost:,} of {len(picks):,}.")
    if batched := len(used.select("trip", "job").unique().filter(pl.col("trip").is_duplicated())):
        notes.append(f"Jobs that were batched already, which is counted as no saving: {batched:,}.")
    if (picks["user"] == "").all():
        notes.append("The jobs name no user, so each counts as a trip of its own, even if it was batched.")
    if picks["date_only"].any():
        notes.append(
            "Jobs with only a date count as trips of their own, spread evenly over eight hours. So what batching "
            "saves is rough."
        )
    if sum(len(floor.trips) for floor in floors) > used["trip"].n_unique():
        notes.append("A job on several floors counts as a trip on each. The way between floors is left out.")
    if 2 * used["at_once"].sum() > len(used):
        notes.append(
            "The times do not tell in which order lines were picked. They count as walked in the order listed or in "
            "that of their codes, whichever is shorter."
        )
    for floor in floors:
        if (drop_off := floor.map.drop_off) and drop_off.spread_m > FAR_APART_M:
            spread = distance_text(drop_off.spread_m, site.units)
            notes.append(f"{floor.map.floor} has several drop-offs, on average {spread} from the one that is used.")
    return notes


def _solve(study: Study, floors: list[FloorTrips], assumptions: Assumptions, watch: Watch) -> None:
    """Finds the swaps, the sequence and the past days' batches."""
    usual_lines = np.quantile(np.concatenate([floor.present.lines for floor in floors]), LARGE_TRIPS)
    study.cart_lines = assumptions.cart_lines or max(MIN_CART_LINES, math.ceil(usual_lines))
    batching, plans, sequences, days = Batching(study.cart_lines, 60 * assumptions.wait_minutes), [], [], []
    for done, floor in enumerate(floors):
        own = part_of(watch, done / len(floors), (done + 1) / len(floors))
        plans.append(plan_floor(floor, assumptions.swaps, part_of(own, 0, 0.45)))
        sequences.append(learn_sequence(floor.layout, floor.trips, part_of(own, 0.45, 0.85), floor.since_s))
        days.append(floor.batched_days(batching, part_of(own, 0.85, 1)))
    study.swaps = listed_swaps(floors, plans, assumptions.swaps)
    counts = Counter(swap["floor_id"] for swap in study.swaps)
    study.trials = {
        str(floor.map.floor.pk): asdict(
            Trial(plan.trial_swaps[: counts[floor.map.floor.pk]].tolist(), sequence.trial_numbers.tolist())
        )
        for floor, plan, sequence in zip(floors, plans, sequences, strict=True)
    }
    best_m = [floor.times_a_year * floor.best_m.sum() + 1e-9 for floor in floors]
    study.excess = float(np.average([each.excess or 0 for each in sequences], weights=best_m))
    study.present_excess = float(np.average([floor.order_factor - 1 for floor in floors], weights=best_m))
    numbered = (
        floor.map.bins.with_columns(number=each.sort_numbers) for floor, each in zip(floors, sequences, strict=True)
    )
    study.sequence = _sequence_file(study.site, pl.concat(numbered))
    study.days = [
        {"date": _date(row.pop("day") * history.DAY_S).isoformat(), **row}
        for row in pl.concat(days).group_by("day").sum().sort("day").to_dicts()
    ]


def _sequence_file(site: Site, numbered: pl.DataFrame) -> bytes:
    """Floor after floor. The bins of floors that were not replayed come last, by their codes."""
    bins = SiteMap(site).bins.join(numbered.select("key", "number"), "key", "left")
    bins = bins.sort(pl.col("number").is_null(), "floor_id", "number", "key").with_row_index("sort_number", 1)
    bins.select("location", "floor", "sort_number", "floor_id", "x", "y").write_parquet(file := io.BytesIO())
    return file.getvalue()


class _Forecaster:
    def __init__(
        self, study: Study, floors: list[FloorTrips], assumptions: Assumptions, scenarios: list[Scenario]
    ) -> None:
        self._floors, self._scenarios, self._swaps = floors, scenarios, study.swaps
        self._trials = {int(pk): Trial(**trial) for pk, trial in study.trials.items()}
        self._batching = Batching(study.cart_lines or MIN_CART_LINES, 60 * assumptions.wait_minutes)
        self._floor_id = SiteMap(study.site).floor_id
        self._known: dict[tuple[str, ...], Shares] = {}

    def forecasts(self, keys: list[str], watch: Watch) -> list[Forecast]:
        found = []
        for done, key in enumerate(keys):
            forecast = Forecast(key=key, swaps=len(self._swaps) if SLOTTING in key.split(",") else 0)
            try:
                own = part_of(watch, done / len(keys), (done + 1) / len(keys))
                forecast.share, forecast.low, forecast.high = self._shares(forecast.options, part_of(own, 0, 0.5))
                if forecast.swaps and (others := [each for each in forecast.options if each != SLOTTING]):
                    forecast.without_swaps = self._shares(others, part_of(own, 0.5, 1))
            except Unusable as problem:
                forecast.problem = str(problem)
            found.append(forecast)
        return found

    def _shares(self, options: list[str], watch: Watch) -> Shares:
        if tuple(options) not in self._known:
            self._known[tuple(options)] = self._replayed(options, watch)
        return self._known[tuple(options)]

    def _replayed(self, options: list[str], watch: Watch) -> Shares:
        swapped = self._swaps[-1] if self._swaps and SLOTTING in options else {}
        if options == [SLOTTING]:
            if not swapped:
                raise Unusable("No swap within the bins' classes and locks would shorten the routes.")
            return swapped["share"], swapped["share_low"], swapped["share_high"]
        scenarios = [each for each in self._scenarios if each.key in options]
        if any(self._floor_id(each.floor_id) not in self._trials for each in scenarios):
            raise Unusable("Its floor has no trips to replay.")
        moved = [each.floor_id for each in scenarios if each.kind == Scenario.Kind.DROP_OFF]
        if len(set(moved)) < len(moved):
            raise Unusable("Two of these move the same drop-off.")
        replayed_m = [
            floor.replayed_m(
                self._changes(floor, options, scenarios),
                part_of(watch, done / len(self._floors), (done + 1) / len(self._floors)),
            )
            for done, floor in enumerate(self._floors)
        ]
        saving = site_saving(self._floors, replayed_m)
        margin = saving.share - saving.low
        if swapped:  # demand drifts, which changes what swaps take off the walk that is left
            drift = (swapped["share"] - swapped["share_low"]) * (1 - saving.share) / (1 - swapped["share"])
            margin = math.hypot(margin, drift)
        return saving.share, saving.share - margin, min(saving.share + margin, 1)

    def _changes(self, floor: FloorTrips, options: list[str], scenarios: list[Scenario]) -> Changes:
        trial = self._trials[floor.map.floor.pk]
        return Changes(
            swaps=trial.swaps if SLOTTING in options else None,
            sort_numbers=trial.sort_numbers if SEQUENCE in options else None,
            batching=self._batching if BATCHING in options else None,
            scenarios=[each for each in scenarios if self._floor_id(each.floor_id) == floor.map.floor.pk],
        )
