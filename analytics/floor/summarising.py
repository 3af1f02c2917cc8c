"""Keeping each date's surveys up to date."""

from collections import defaultdict
from datetime import date

import polars as pl
from django.db.models import Count, Max, QuerySet, Sum

from analytics.floor import survey
from analytics.floor.models import FloorDay
from analytics.workload.tracks import with_tracks
from warehouse.floors.models import Zone
from warehouse.floors.zones import ZoneHistory
from warehouse.runs.lease import Lease, OnProgress
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

Whose = tuple[int | None, int | None]  # a team's id and a worker's


def summarise_floor(lease: Lease, watch: OnProgress) -> int:
    """Newest first. Returns how many dates it did."""
    site = Site.objects.get(pk=lease.run.site_id)
    zones = _surveyed_zones(site)
    dates = site.shifts.filter(result__isnull=False).order_by("-date").values_list("date")
    due = {
        day: f"{zones.digest(site.days(day, day))} {count} {ids} {changed.timestamp()}"
        for day, count, ids, changed in dates.annotate(Count("id"), Sum("id"), Max("changed_at"))
    }
    rows = FloorDay.objects.filter(site=site)
    stored = set(rows.filter(team=None, worker=None).values_list("date", "inputs"))
    surveyed = {day for day, _ in stored}
    if gone := surveyed - due.keys():
        with lease.writing():
            rows.filter(date__in=gone).delete()
    frozen = _dates_of(site.shifts.filter(frozen=True)) & surveyed
    outdated = [day for day, inputs in due.items() if (day, inputs) not in stored]
    if closed := frozen.intersection(outdated):
        # Workers' own surveys last just as long as their positions.
        closed -= _dates_of(site.shifts.filter(frozen=False, result__has_data=True, date__lte=max(closed)))
        closed -= _dates_of(rows.filter(date__in=closed, worker__isnull=False))
    days = [day for day in outdated if day not in closed]
    for done, day in enumerate(days):
        shifts, replaced = site.shifts.filter(date=day, result__has_data=True), rows.filter(date=day)
        if day in frozen:
            kept, covered = _of_frozen_shifts(replaced, shifts)
            shifts, replaced = shifts.filter(frozen=False).exclude(pk__in=covered), replaced.exclude(pk__in=kept)
        found = _surveys(shifts, zones)
        with lease.writing():
            teams, workers = ({None, *each.values_list("pk", flat=True)} for each in (site.teams, site.workers))
            replaced.delete()
            FloorDay.objects.bulk_create(
                FloorDay(site=site, date=day, team_id=team, worker_id=worker, inputs=due[day], shift_ids=ids, data=data)
                for (team, worker), (ids, data) in found.items()
                if team in teams and worker in workers
            )
        watch((done + 1) / len(days))
    return len(days)


def _dates_of(rows: QuerySet[Shift] | QuerySet[FloorDay]) -> set[date]:
    return set(rows.order_by().values_list("date", flat=True).distinct())


def _of_frozen_shifts(rows: QuerySet[FloorDay], shifts: QuerySet[Shift]) -> tuple[list[int], set[int]]:
    """The ids of a date's rows that cannot be made again, and those of the shifts in them."""
    frozen = set(shifts.filter(frozen=True).values_list("pk", flat=True))
    kept = {pk: ids for pk, ids in rows.values_list("pk", "shift_ids") if ids is None or frozen.intersection(ids)}
    return list(kept), {pk for ids in kept.values() for pk in ids or ()}


def _surveyed_zones(site: Site) -> ZoneHistory:
    return ZoneHistory(site, site.zone_versions.ever().exclude(kind=Zone.Kind.PRIVATE))


def has_outdated_zones(site: Site, first: date, last: date) -> bool:
    """Whether a survey between these dates was made with other zones than now hold for its date, and can be redone."""
    frozen = site.shifts.filter(frozen=True, date__range=(first, last)).values("date")
    days = FloorDay.objects.filter(site=site, team=None, worker=None, date__range=(first, last)).exclude(
        date__in=frozen
    )
    zones = _surveyed_zones(site)
    return any(
        not inputs.startswith(zones.digest(site.days(day, day))) for day, inputs in days.values_list("date", "inputs")
    )


def _surveys(measured: QuerySet[Shift], zones: ZoneHistory) -> dict[Whose, tuple[list[int], bytes]]:
    """Each with the ids of its shifts."""
    shifts = list(with_tracks(measured))
    parts: dict[Whose, dict[int, pl.DataFrame]] = defaultdict(dict, {(None, None): {}})
    crowds = (
        survey.crowded_ms([track for *_, track in shifts], [series.start.timestamp() for _, series, _ in shifts])
        if shifts
        else []
    )
    for (shift, series, track), crowded_ms in zip(shifts, crowds, strict=True):
        own = survey.survey_of(track, series.status, series.step_mm, zones.at(shift.start), crowded_ms)
        for whose in {(None, None), (shift.team_id, None), (None, shift.worker_id)}:
            parts[whose][shift.pk] = own
    return {whose: (sorted(own), survey.to_parquet(survey.total(own.values()))) for whose, own in parts.items()}
