"""Where the people on shift are. No place is given from before their shift or their hand-out, or from a break."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from analytics.reporting.board import BREAKS, PersonNow, Presence
from analytics.reporting.columns import WORKER_PK
from warehouse.feeds.latest import LatestFix, latest_fixes
from warehouse.periods import MILLISECOND, Period
from warehouse.sites.access import Viewer
from warehouse.traces.private import MAX_SLEEP_MS
from warehouse.workforce import breaks
from warehouse.workforce.wearing import assignments_during, stints, worn_tags

SILENT_AFTER = timedelta(minutes=5)


def locate(viewer: Viewer, people: Sequence[PersonNow], now: datetime, *, has_feed: bool) -> None:
    """Gives each row its presence, tag and place. Without a live feed, no tag counts as silent."""
    so_far = Period.between(min((person.start for person in people), default=now), now + MILLISECOND)
    worn = _worn_now(viewer, people, so_far)
    codes = dict(viewer.site.tags.filter(pk__in=[tag_id for tag_id, _ in worn.values()]).values_list("pk", "code"))
    fixes = latest_fixes(viewer.site, codes, so_far)
    shows_tags, zone = viewer.sees_tags and viewer.sees_figures_by_name, viewer.site.zone
    for person in people:
        tag_id, since = worn.get(person.cells[WORKER_PK], (0, now))
        fix = fixes[tag_id] if tag_id in fixes and fixes[tag_id].time >= since else None
        pauses = breaks.restored(person.cells[BREAKS])
        person.presence = _presence(fix, since if tag_id else None, pauses, now)
        if person.presence == Presence.SILENT and not has_feed:
            person.presence, fix = Presence.AWAITED, None
        person.tag = codes.get(tag_id) if shows_tags else None
        person.heard_at = person.age_s = person.floor = person.x_m = person.y_m = None
        if fix and person.presence != Presence.OFF_DUTY:
            person.heard_at = fix.time.astimezone(zone)
            person.age_s = round(max(0.0, (now - fix.time).total_seconds()), 1)
            if _may_be_shown(fix, pauses):
                person.floor, person.x_m, person.y_m = fix.floor, fix.x_m, fix.y_m


def _worn_now(viewer: Viewer, people: Sequence[PersonNow], so_far: Period) -> dict[int, tuple[int, datetime]]:
    """By worker, the tag that they have now, and since when they have had it in this shift."""
    held = defaultdict(list)
    for each in stints(assignments_during(so_far).filter(site=viewer.site)):
        held[each.worker_id].append(each)
    found = {}
    for person in people:
        worker_id = person.cells[WORKER_PK]
        worn = worn_tags(held[worker_id], Period.between(person.start, so_far.end))
        if worn and worn[-1][1].end == so_far.end:
            found[worker_id] = worn[-1][0], worn[-1][1].start
    return found


def _presence(fix: LatestFix | None, worn_since: datetime | None, pauses: list[Period], now: datetime) -> Presence:
    if any(pause.start <= now < pause.end for pause in pauses):
        return Presence.OFF_DUTY
    if worn_since is None:
        return Presence.NO_TAG
    if fix and fix.x_m is None and now - fix.time <= MAX_SLEEP_MS * MILLISECOND:
        return Presence.OFF_DUTY
    # A tag may sleep through a break.
    expected_since = max([fix.time if fix else worn_since, *(pause.end for pause in pauses if pause.end <= now)])
    if now - expected_since > SILENT_AFTER:
        return Presence.SILENT
    is_recent = fix is not None and now - fix.time <= SILENT_AFTER
    return Presence.LOCATED if fix and is_recent and _may_be_shown(fix, pauses) else Presence.AWAITED


def _may_be_shown(fix: LatestFix, pauses: list[Period]) -> bool:
    return fix.x_m is not None and not any(pause.start <= fix.time < pause.end for pause in pauses)
