"""A worker's last day. Nothing is cut for good by it, so it can be changed or lifted. Call with the site locked."""

from collections.abc import Collection, Mapping
from datetime import date, datetime, time, timedelta

from django.utils import timezone

from warehouse.periods import ALWAYS, Period
from warehouse.sites.models import Site
from warehouse.workforce.changes import names_changed, settle_around
from warehouse.workforce.models import Assignment, RosterEntry, Worker
from warehouse.workforce.shifts import inputs_changed, refresh_shifts


def set_last_days(site: Site, last_days: Mapping[int, date | None]) -> None:
    """Takes each worker's id with their last day, or with None for someone who stays."""
    workers, earliest = [], ALWAYS.end
    for worker in site.workers.filter(pk__in=last_days):
        last_day = last_days[worker.pk]
        end = _end_of_work(site, worker, last_day) if last_day else ALWAYS.end
        if (worker.left_on, worker.works_until) != (last_day, end):
            earliest = min(earliest, worker.works_until, end)
            worker.left_on, worker.works_until = last_day, end
            workers.append(worker)
    if not workers:
        return
    Worker.objects.bulk_update(workers, ["left_on", "works_until"], batch_size=200)
    assignments = list(Assignment.objects.filter(worker__in=workers, planned_end__gt=earliest))
    inputs_changed(site, settle_around(assignments))
    refresh_shifts(site, [worker.pk for worker in workers], Period(earliest - timedelta(days=1), ALWAYS.end))
    names_changed(site)


def follow_last_shifts(site: Site, worker_ids: Collection[int]) -> None:
    """After a roster, which may give a leaver a night shift on their last day, or take one away."""
    set_last_days(site, dict(site.workers.filter(pk__in=worker_ids).exclude(left_on=None).values_list("pk", "left_on")))


def _end_of_work(site: Site, worker: Worker, last_day: date) -> datetime:
    """A night shift that starts on the last day is still theirs. One to come is expected to end as their latest did."""
    midnight = datetime.combine(min(last_day, ALWAYS.end.date()) + timedelta(days=1), time(), site.zone)
    latest = worker.shifts.filter(date__lte=last_day).order_by("end").last()
    if latest is None or (latest.date < last_day and midnight < timezone.now()):
        return min(midnight, ALWAYS.end)
    end = latest.end.astimezone(site.zone) + (midnight.date() - timedelta(days=1) - latest.date)
    return min(max(midnight, end), ALWAYS.end)


def end_employment(worker: Worker) -> None:
    """Ends a leaver's tags and roster rows for good, so that a rehire does not get them back."""
    end = worker.works_until
    worker.assignments.filter(start__gte=end).delete()
    worker.assignments.filter(planned_end__gt=end, end__lte=end).update(planned_end=end)
    later = worker.roster_entries.filter(start__gte=end, superseded=False)
    later.update(kind=RosterEntry.Kind.LAPSED, superseded=True)
