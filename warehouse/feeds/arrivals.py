"""When each kind of file came into the watched folder, and which are overdue."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from django.utils import timezone

from warehouse.feeds.models import Expected
from warehouse.periods import from_ms
from warehouse.sites.models import Site

SAME_ARRIVAL_S, ARRIVALS_KEPT, GRACE = 4 * 3600, 15, timedelta(hours=3)


def note_arrival(site: Site, kind: str) -> None:
    expected, now_s = Expected.objects.get_or_create(site=site, kind=kind)[0], round(time.time())
    earlier = [each for each in expected.arrivals if now_s - each > SAME_ARRIVAL_S]
    expected.arrivals = [*earlier, now_s][-ARRIVALS_KEPT:]
    expected.save()


def missing_files(site: Site, now: datetime) -> Iterator[tuple[str, str]]:
    """Yields each overdue kind with a message. Without a deadline, overdue is later than it has been lately."""
    for each in site.expected.all():
        last = from_ms(each.arrivals[-1] * 1000) if each.arrivals else None
        if each.by:
            due = datetime.combine(site.local_date(now), each.by, site.zone)
            if due > now:
                due -= timedelta(days=1)
            late = each.since < due and (last is None or last <= due - timedelta(days=1) + GRACE)
        else:
            gaps_s = [later - earlier for earlier, later in pairwise(each.arrivals)]
            late = (
                len(gaps_s) >= 2 and last is not None and now - last > timedelta(seconds=max(*gaps_s, 86_400)) + GRACE
            )
        if late:
            since = f"since {timezone.localtime(last, site.zone):%a %d %b, %H:%M}" if last else "yet"
            yield (
                each.kind,
                f"No {each.kind} file has come into the watched folder {since}. Check the export and `footwork watch`.",
            )
