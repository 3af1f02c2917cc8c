"""Up to which date a site's retention periods delete its data."""

from datetime import date, timedelta
from typing import NamedTuple

from django.utils import timezone

from warehouse.sites.models import Site


class FirstKept(NamedTuple):
    """The first local date of which each kind of data is kept. `date.min` where it is kept for ever."""

    fixes: date
    timelines: date
    totals: date


def first_kept(site: Site) -> FirstKept:
    """The first date that each kind of data is kept from. None is kept longer than what is derived from it."""
    today = site.local_date(timezone.now())
    fixes, timelines, totals = (
        today - timedelta(days=days) if days else date.min
        for days in (site.keep_fixes_days, site.keep_timelines_days, site.keep_totals_days)
    )
    return FirstKept(max(fixes, timelines, totals), max(timelines, totals), totals)
