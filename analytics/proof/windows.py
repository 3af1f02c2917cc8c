"""The dates that are compared for a change."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from analytics.proof.models import Change
from warehouse.sites.retention import first_kept

DAY, SIDE = timedelta(days=1), timedelta(weeks=4)


@dataclass(frozen=True)
class Window:
    """Both ends are included. `last` is never later than yesterday."""

    first: date
    last: date
    is_open: bool
    is_cut_short: bool
    shares_date: bool

    @property
    def dates(self) -> list[date]:
        return [self.first + day * DAY for day in range((self.last - self.first).days + 1)]


def rivals_of(change: Change) -> QuerySet[Change]:
    """The other changes that may affect the same people. Moved goods affect everyone."""
    others = change.site.changes.exclude(pk=change.pk)
    return others.filter(Q(team=None) | Q(team=change.team_id) | ~Q(swaps=[])) if change.team_id else others


def window_of(change: Change) -> Window:
    """Up to four weeks on each side, without the days before an earlier change or from a later one."""
    dates = set(rivals_of(change).values_list("date", flat=True))
    first = max([change.date - SIDE, *(day for day in dates if day < change.date)])
    end = min([change.date + SIDE, *(day for day in dates if day > change.date)])
    today = change.site.local_date(timezone.now())
    return Window(
        first=max(first, first_kept(change.site).totals),
        last=min(end, today) - DAY,
        is_open=end > today,
        is_cut_short=end - first < 2 * SIDE,
        shares_date=change.date in dates,
    )
