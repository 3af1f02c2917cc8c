"""What follows for assignments and shifts when tags' fixes, or the verdicts on them, change."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import timedelta

from django.db.models import Max, Min

from warehouse.floors.models import Zone
from warehouse.floors.zones import digest_of
from warehouse.periods import Period, joined
from warehouse.sites.models import Site
from warehouse.traces import activity
from warehouse.traces.models import Tag
from warehouse.workforce.causes import Cause
from warehouse.workforce.models import overlapping
from warehouse.workforce.shifts import inputs_changed
from warehouse.workforce.wearing import Changes, assignments_during, settle_assignments

BATCH_LENGTH = timedelta(days=60)
MINUTE = timedelta(minutes=1)


def tags_changed(site: Site, *changes: Changes) -> None:
    """Updates assignments and shifts after changes, each keyed by tag id. Call it with the site locked."""
    by_tag: Changes = defaultdict(list)
    for each in changes:
        for tag_id, periods in each.items():
            by_tag[tag_id] += periods
    by_tag = {tag_id: joined(periods) for tag_id, periods in by_tag.items() if periods}
    if not by_tag:
        return
    around = Period.around(span for spans in by_tag.values() for span in spans)
    by_worker: Changes = defaultdict(list)
    for assignment in assignments_during(around).filter(tag__in=by_tag):
        worn = assignment.period
        by_worker[assignment.worker_id] += filter(None, (span & worn for span in by_tag[assignment.tag_id]))
    inputs_changed(site, by_worker, settle_assignments(by_tag, around.start - MINUTE))
    trucks = site.tags.filter(pk__in=by_tag).exclude(kind=Tag.Kind.WORN).values_list("pk", flat=True)
    for period in joined((span for tag_id in trucks for span in by_tag[tag_id]), MINUTE):
        site.shifts.filter(overlapping(period)).changed(Cause.FIXES)


def judge_parking_again(site: Site, writing: Callable[[], AbstractContextManager[None]]) -> None:
    """Judges all tags' parking again if the charger zones have changed, in many short transactions."""
    site.refresh_from_db()
    chargers = digest_of(site, Zone.Kind.CHARGER)
    if chargers == site.parking_digest:
        return
    for tag_id, first_ms, last_ms in list(
        site.tags.values_list("pk").annotate(Min("hours__first_ms"), Max("hours__last_ms"))
    ):
        rest = Period.of_fixes(first_ms, last_ms) if first_ms is not None else None
        while rest:
            part = Period(rest.start, min(rest.end, rest.start + BATCH_LENGTH))
            with writing():
                tags_changed(site, activity.judge_again(site, tag_id, part))
            rest = Period(part.end, rest.end)
    with writing():
        Site.objects.filter(pk=site.pk).update(parking_digest=chargers)
