"""Keeping each date's surveys up to date."""

from collections import defaultdict
from datetime import date

from django.db.models import Count, Max, Sum

from analytics.floor import survey
from analytics.floor.models import FloorDay
from analytics.workload.tracks import with_tracks
from warehouse.floors.models import Zone
from warehouse.floors.zones import ZoneHistory
from warehouse.runs.lease import Lease, OnProgress
from warehouse.sites.models import Site


def summarise_floor(lease: Lease, watch: OnProgress) -> int:
    """Newest first. Returns how many dates it did."""
    site = Site.objects.get(pk=lease.run.site_id)
    zones = _surveyed_zones(site)
    dates = site.shifts.filter(result__isnull=False).order_by("-date").values_list("date")
    due = {
        day: f"{zones.digest(site.days(day, day))} {count} {ids} {changed.timestamp()}"
        for day, count, ids, changed in dates.annotate(Count("id"), Sum("id"), Max("changed_at"))
    }
    stored = dict(FloorDay.objects.filter(site=site, team=None, worker=None).values_list("date", "inputs"))
    if gone := stored.keys() - due.keys():
        with lease.writing():
            FloorDay.objects.filter(site=site, date__in=gone).delete()
    frozen = set(site.shifts.filter(frozen=True).order_by().values_list("date", flat=True).distinct()) & stored.keys()
    days = [day for day in due if due[day] != stored.get(day) and day not in frozen]
    for done, day in enumerate(days):
        found = _surveys(site, day, zones)
        with lease.writing():
            teams, workers = ({None, *rows.values_list("pk", flat=True)} for rows in (site.teams, site.workers))
            FloorDay.objects.filter(site=site, date=day).delete()
            FloorDay.objects.bulk_create(
                FloorDay(site=site, date=day, team_id=team, worker_id=worker, inputs=due[day], data=data)
                for (team, worker), data in found.items()
                if team in teams and worker in workers
            )
        watch((done + 1) / len(days))
    return len(days)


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


def _surveys(site: Site, day: date, zones: ZoneHistory) -> dict[tuple[int | None, int | None], bytes]:
    """By team and worker."""
    shifts = list(with_tracks(site.shifts.filter(date=day, result__has_data=True)))
    parts: dict[tuple[int | None, int | None], list] = defaultdict(list, {(None, None): []})
    crowds = (
        survey.crowded_ms([track for *_, track in shifts], [series.start.timestamp() for _, series, _ in shifts])
        if shifts
        else []
    )
    for (shift, series, track), crowded_ms in zip(shifts, crowds, strict=True):
        own = survey.survey_of(track, series.status, series.step_mm, zones.at(shift.start), crowded_ms)
        for whose in {(None, None), (shift.team_id, None), (None, shift.worker_id)}:
            parts[whose].append(own)
    return {whose: survey.to_parquet(survey.total(own)) for whose, own in parts.items()}
