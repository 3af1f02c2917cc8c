"""A dashboard's state, all of which is in its address.

The filters, the day, the floor and the dates to compare with are carried from one dashboard to the next. Whatever else
is in the address, such as the order of a table, is kept by that page's own forms and links.
"""

from collections.abc import Collection, Sequence
from datetime import date
from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpRequest, QueryDict
from django.utils import timezone

from analytics.reporting.states import stale
from analytics.workload import team_totals
from analytics.workload.selection import DATES, LOOKUPS, Selection, latest_date
from warehouse.runs.queue import figures_are_coming
from warehouse.sites.access import Viewer
from warehouse.web.forms import DateField
from warehouse.web.usual_periods import NamedPeriod, usual_periods
from warehouse.workforce.models import Worker

CARRIED = (*LOOKUPS, "day", "floor", "other_from", "other_to")


class Focus(forms.Form):
    """What a page shows within its selection. A value that makes no sense is ignored."""

    day = DateField(required=False)
    show = forms.IntegerField(required=False)
    at = forms.FloatField(required=False)
    minutes = forms.IntegerField(required=False, min_value=1, max_value=60)

    @classmethod
    def of(cls, request: HttpRequest) -> dict[str, Any]:
        form = cls(request.GET)
        form.is_valid()
        return {name: form.cleaned_data.get(name) for name in form.fields}


def carried_by(request: HttpRequest) -> QueryDict:
    """What the links of a page that applies no selection, such as one job's, pass on."""
    return _as_query({name: request.GET.get(name) for name in CARRIED})


def _as_query(values: dict[str, Any]) -> QueryDict:
    query = QueryDict(mutable=True)
    query.update({name: str(value) for name, value in values.items() if value not in (None, "")})
    return query


class PageState:
    """The shifts that an address selects, and what the page's forms, links and downloads need to show the same.

    `filters` are those that the page can apply. Any other is named on the page and kept. One that makes no sense is
    named and dropped. A page about one `worker` applies that worker, whichever the address has.
    Without dates, the page opens on `opens_on`, or on the week up to `last_day`, or else on the latest week with data.
    """

    def __init__(
        self,
        request: HttpRequest,
        viewer: Viewer,
        filters: Collection[str] = tuple(LOOKUPS),
        *,
        worker: Worker | None = None,
        last_day: date | None = None,
        opens_on: tuple[date, date] | None = None,
    ) -> None:
        self.viewer, self.focus = viewer, Focus.of(request)
        self._given = {name: value.replace("\0", "").strip() for name, value in request.GET.dict().items()}
        self._given.pop("page", None)
        self.problems: list[str] = []

        usable = team_totals.FILTERS if viewer.totals_only else filters
        self.filters = [name for name in LOOKUPS if name in usable and not (worker and name == "worker")]
        self._selection = self._valid_selection({"worker": worker.shown_code} if worker else {})
        shifts = self._selection.within_reach()
        self._within_reach = shifts.filter(worker=worker) if worker else shifts
        self._selection.open_on(opens_on)
        self._selection.open_on_latest(self._within_reach, last_day or self.focus["day"])
        self.chosen = self._selection.chosen()
        self.shifts = self._selection.shifts()
        if worker:  # by their key, which has an index
            self.shifts = self.shifts.filter(worker=worker)
        self._given |= {name: self.chosen.get(name, "") for name in self.filters}
        self._shown: dict[str, Any] = {}
        self.missing_day: date | None = None
        # Read before any figure, or an analysis that ends meanwhile would leave old ones on a page that never reloads.
        self.working, self.stale = figures_are_coming(viewer.site), stale(self.shifts).count()

    def _valid_selection(self, fixed: dict[str, str]) -> Selection:
        given = {name: self._given.get(name) for name in self.filters} | fixed
        selection = team_totals.selection_for(self.viewer, given)
        if not selection.errors:
            return selection
        self.problems += [str(message) for messages in selection.errors.values() for message in messages]
        return team_totals.selection_for(
            self.viewer, {name: value for name, value in given.items() if name not in selection.errors}
        )

    def one_of(self, days: Sequence[date], default: date | None = None) -> date | None:
        """Settles the day of a page that shows one at a time: that of the address, or else `default` or the last.

        If the address has a day within the dates, but there is nothing to show for it, the page says so.
        """
        asked = self.focus["day"]
        if not (asked and self.chosen.get("to") and self.chosen["from"] <= asked <= self.chosen["to"]):
            self.drop("day")
            day = default or max(days, default=None)
        else:
            day = min(days, key=lambda each: abs(each - asked), default=None)
            if day and day != asked:
                self.missing_day = asked
        if day:
            self._shown["day"] = day
        return day

    def drop(self, *names: str) -> None:
        """Forgets parts of the address that no longer apply."""
        for name in names:
            self._given.pop(name, None)
            self.focus[name] = None

    @property
    def dates(self) -> tuple[date, date]:
        return self.chosen["from"], self.chosen["to"]

    @property
    def kept(self) -> QueryDict:
        """Everything, for the page's own forms and links. A change to any of it leads to a table's first page."""
        return _as_query(self._given | self._shown)

    @property
    def carried(self) -> QueryDict:
        """The filters that links to other dashboards keep."""
        return _as_query({name: self._given.get(name) for name in CARRIED})

    @property
    def download(self) -> QueryDict:
        """The API's filters for exactly the shifts that the page shows."""
        day = self._shown.get("day")
        return _as_query(self.chosen | (dict.fromkeys(DATES, day) if day else {}))

    @property
    def narrowing(self) -> dict[str, str]:
        """The filters in force, other than the dates."""
        return {name: self.chosen[name] for name in self.filters if name in self.chosen and name not in DATES}

    @property
    def unapplied(self) -> dict[str, str]:
        given = {name: self._given.get(name) for name in LOOKUPS if name not in self.filters}
        return {name: value for name, value in given.items() if value and value != self.chosen.get(name)}

    def menus(self, offered: Collection[str]) -> list[tuple[str, list[tuple[str, str]], str]]:
        """A menu for each of the offered filters, and for any other that is in force."""
        return self._selection.menus([name for name in self.filters if name in offered or name in self.narrowing])

    @property
    def usual_periods(self) -> list[NamedPeriod]:
        """What can be chosen in one click, but for what ended before the first shift."""
        today = self.viewer.site.local_date(timezone.now())
        earliest = self._within_reach.order_by("date").values_list("date", flat=True).first() or today
        return [
            each for each in usual_periods(today, latest_date(self._within_reach) or today) if each.last >= earliest
        ]

    def days(self, *having: Q) -> list[date]:
        """In order, the dates of the selected shifts, or of those that meet a condition."""
        return list(self.shifts.filter(*having).order_by("date").values_list("date", flat=True).distinct())

    def context(self, menus: Collection[str] = tuple(LOOKUPS)) -> dict[str, Any]:
        """For `workload/report.html`. What costs a query is only found if the template asks for it."""
        return {
            "state": self,
            "chosen": self.chosen,
            "carried": self.carried,
            "download": self.download,
            "menus": lambda: self.menus(menus),
        }
