"""Recording and taking back a worker's teams, roles and employers. Call these with the site locked."""

from collections.abc import Collection
from datetime import date, datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.utils import timezone

from warehouse.periods import ALWAYS
from warehouse.sites.models import Site
from warehouse.workforce.careers import NO_PLACE, Career
from warehouse.workforce.models import PLACE, Posting, Shift, Worker
from warehouse.workforce.shifts import refresh_shifts

Kind = Posting.Kind
ALWAYS_SINCE = ALWAYS.start.date()
DAY = timedelta(days=1)


def new_posting(worker: Worker, name: str, value: Any, since: date, kind: str, decided_at: datetime) -> Posting:
    return Posting(worker=worker, field=name, since=since, kind=kind, decided_at=decided_at, **{name: value})


def earlier_value(worker: Worker, name: str) -> Posting:
    """Keeps what the worker has now, for the time before their first posting and for when that is taken back."""
    return new_posting(worker, name, getattr(worker, name), ALWAYS_SINCE, Kind.EARLIER, ALWAYS.start)


def post_edit(before: Worker, values: dict[str, Any], since: date | None) -> None:
    """Each value holds from then, or from today, over what was posted for the days up to today.

    Without a date, a worker's first team, role or employer holds for the past too.
    """
    now, career, postings = timezone.now(), Career(before.postings.all()), []
    today = before.site.local_date(now)
    for name, value in values.items():
        history = career.postings[name]
        if not (since or getattr(before, name) or any(each.value for each in history)):
            if history:
                postings += [new_posting(before, name, value, each.since, Kind.STATED, now) for each in history]
            continue
        if not history:
            postings.append(earlier_value(before, name))
        first = since or today
        days = {first, *(each.since for each in history if first < each.since <= today)}
        postings += [new_posting(before, name, value, day, Kind.MOVE, now) for day in sorted(days)]
    Posting.objects.bulk_create(postings)
    follow_postings(before.site, [before.pk])


def listed_postings(
    worker: Worker, career: Career, name: str, value: Any, since: date | None, *, is_first: bool
) -> list[Posting]:
    """The unsaved postings for a value in a list of workers. `is_first` says that no statement came before it."""
    now, history = timezone.now(), career.postings[name]
    day = since or worker.site.local_date(now)
    standing = career.on(day, name)
    if standing is None or standing.kind == Kind.EARLIER:
        earlier = [earlier_value(worker, name)] if getattr(worker, name) and not history else []
        # A first date is mostly the day of hiring, and only a change of what they had is a move.
        kind = Kind.MOVE if since and getattr(standing or worker, name) not in (value, NO_PLACE[name]) else Kind.STATED
        return [*earlier, new_posting(worker, name, value, since or ALWAYS_SINCE, kind, now)]
    # Lists that were imported before statements were kept are known only by their postings.
    listed = [each for each in history if is_first and each.upload_id and not each.statement_id and each.since <= day]
    for known in standing, *listed[-1:]:
        if known.value == value:
            return [new_posting(worker, name, value, known.since, known.kind, known.decided_at)]
    return [new_posting(worker, name, value, day, Kind.MOVE, now)]


def withdraw_postings(site: Site, postings: QuerySet[Posting]) -> None:
    """Workers and their shifts get back what they would have without these."""
    removed = list(postings.exclude(kind=Kind.EARLIER))
    postings.exclude(kind=Kind.EARLIER).delete()
    workers = site.workers.prefetch_related("postings").in_bulk({each.worker_id for each in removed})
    careers = {pk: Career(worker.postings.all()) for pk, worker in workers.items()}
    for posting in removed:
        career, name = careers[posting.worker_id], posting.field
        standing = career.on(posting.since, name)
        if standing and standing.kind != Kind.EARLIER:
            continue
        # Such shifts would keep their value, as no posting gives them another.
        theirs = Shift.objects.filter(worker=posting.worker_id, frozen=False, date__gte=posting.since)
        if posting.value:
            theirs.filter(**{name: posting.value}).update(**{name: NO_PLACE[name]})
        if all(each.kind == Kind.EARLIER for each in career.postings[name]):
            site.workers.filter(pk=posting.worker_id).update(**{name: standing.value if standing else NO_PLACE[name]})
            if standing:
                Posting.objects.filter(pk=standing.pk).delete()
    follow_postings(site, workers)


def follow_postings(site: Site, worker_ids: Collection[int]) -> None:
    adopt_postings(site)
    refresh_shifts(site, worker_ids)


def adopt_postings(site: Site) -> None:
    """A worker's own team, role and employer are those of today."""
    today = site.local_date(timezone.now())
    for name in PLACE:
        latest = Posting.objects.filter(worker=OuterRef("pk"), field=name, since__lte=today).reverse()
        site.workers.filter(Exists(latest)).update(**{name: Subquery(latest.values(name)[:1])})


def merge_postings(kept: Worker, duplicate: Worker, rehired_on: date | None) -> None:
    """Gives the kept worker one history, in which the days of each one's shifts keep what they had.

    On other days the kept worker's postings hold, or from `rehired_on` the duplicate's.
    """
    own, other = Career(kept.postings.all()), Career(duplicate.postings.all())
    their_shifts = {shift.date: shift for shift in duplicate.shifts.all()}
    own_days, merged = set(kept.shifts.values_list("date", flat=True)), []
    for name in PLACE:
        if not (own.postings[name] or other.postings[name]):
            if rehired_on and getattr(duplicate, name):
                setattr(kept, name, getattr(duplicate, name))
            continue
        own_earlier, other_earlier = (_before_postings(*each, name) for each in ((kept, own), (duplicate, other)))
        days = {ALWAYS_SINCE, rehired_on or ALWAYS_SINCE, *their_shifts, *(day + DAY for day in their_shifts)}
        days |= {each.since for each in (*own.postings[name], *other.postings[name])}
        last = None
        for day in sorted(days):
            mine, theirs = own.on(day, name) or own_earlier, other.on(day, name) or other_earlier
            is_theirs = (day in their_shifts and day not in own_days) or bool(rehired_on and day >= rehired_on)
            source = theirs if theirs.value and (is_theirs or not mine.value) else mine
            if source is not last:
                copy = new_posting(kept, name, source.value, day, source.kind, source.decided_at)
                copy.upload_id, copy.statement_id, last = source.upload_id, source.statement_id, source
                merged.append(copy)
    Posting.objects.filter(worker__in=[kept, duplicate]).delete()
    Posting.objects.bulk_create(merged)


def _before_postings(worker: Worker, career: Career, name: str) -> Posting:
    value = career.postings[name][0].value if career.postings[name] else getattr(worker, name)
    return new_posting(worker, name, value, ALWAYS_SINCE, Kind.EARLIER, ALWAYS.start)
