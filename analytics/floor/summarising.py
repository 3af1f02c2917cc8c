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

VERSION = 2  # of what is stored for a date. Older dates are surveyed again while their positions last
Whose = tuple[int | None, int | None]  # a team's id and a worker's


def summarise_floor(lease: Lease, watch: OnProgress) -> int:
    """Newest first. Returns how many dates it did."""
    site = Site.objects.get(pk=lease.run.site_id)
    zones = _surveyed_zones(site)
    dates = site.shifts.filter(result__isnull=False).order_by("-date").values_list("date")
    due = {
        day: f"{zones.digest(site.days(day, day))} {count} {ids} {changed.timestamp()} v{VERSION}"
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
            for row in found:
                row.site, row.date, row.inputs = site, day, due[day]
            FloorDay.objects.bulk_create(row for row in found if row.team_id in teams and row.worker_id in workers)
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


def _surveys(measured: QuerySet[Shift], zones: ZoneHistory) -> list[FloorDay]:
    shifts = list(with_tracks(measured))
    groups: dict[Whose, dict[Shift, pl.DataFrame]] = defaultdict(dict, {(None, None): {}})
    crowds = (
        survey.crowded_ms([track for *_, track in shifts], [series.start.timestamp() for _, series, _ in shifts])
        if shifts
        else []
    )
    for (shift, series, track), crowded_ms in zip(shifts, crowds, strict=True):
        own = survey.survey_of(track, series.status, series.step_mm, zones.at(shift.start), crowded_ms)
        for whose in {(None, None), (shift.team_id, None), (None, shift.worker_id)}:
            groups[whose][shift] = own
    return [row for whose, own in groups.items() for row in _whole_and_parts(whose, own)]


def _whole_and_parts(whose: Whose, surveys: dict[Shift, pl.DataFrame]) -> list[FloorDay]:
    by_name = defaultdict(list)
    for shift in surveys:
        by_name[shift.name].append(shift)
    totals = {name: survey.total(surveys[shift] for shift in shifts) for name, shifts in by_name.items()}
    rows = [(FloorDay.Kind.UNIFORM if len(totals) == 1 else FloorDay.Kind.PART, *each) for each in totals.items()]
    if len(totals) != 1:
        rows.append((FloorDay.Kind.SPLIT, "", survey.total(totals.values())))
    common = {
        "team_id": whose[0],
        "worker_id": whose[1],
        "shift_ids": sorted(shift.pk for shift in surveys),
        "fewest_people": min((len({shift.worker_id for shift in shifts}) for shifts in by_name.values()), default=0),
    }
    return [FloorDay(**common, kind=kind, shift=name, data=survey.to_parquet(total)) for kind, name, total in rows]
