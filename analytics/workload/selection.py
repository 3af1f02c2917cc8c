"""The filters of a report, as pages, the API and the command line all take them."""

from collections.abc import Collection, Iterator, Mapping
from datetime import date, timedelta
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from analytics.reporting.states import HAS_DATA
from warehouse.sites.access import Viewer
from warehouse.web.forms import DateField
from warehouse.workforce.models import JobRole, Shift, Team, Worker

OPENING_DAYS = 7
DATES = ("from", "to")
LOOKUPS = {
    "from": "date__gte",
    "to": "date__lte",
    "team": "team__name",
    "role": "role__name",
    "employer": "employer",
    "shift": "name",
    "worker": "worker__shown_code",
}


def latest_date(shifts: QuerySet[Shift]) -> date | None:
    """The last date on which these shifts have data, or else the last of all."""
    dates = shifts.order_by("date").values_list("date", flat=True)
    return dates.filter(HAS_DATA).last() or dates.last()


class Selection(forms.Form):
    """Dates are the local ones on which shifts start, and both ends are included."""

    def __init__(self, viewer: Viewer, data: Mapping[str, object]) -> None:
        super().__init__({name: data.get(name) for name in LOOKUPS})
        self.viewer = viewer
        for name in DATES:
            self.fields[name] = DateField(
                required=False,
                error_messages={"invalid": f"Give “{name}” as a date such as 2026-03-02."},
            )
        for name in ("team", "role", "employer", "shift", "worker"):
            self.fields[name] = forms.CharField(required=False)

    def teams(self) -> QuerySet[Team, str]:
        return self.viewer.sees(Team).values_list("name", flat=True)

    def roles(self) -> QuerySet[JobRole, str]:
        return self.viewer.sees(JobRole).values_list("name", flat=True)

    def employers(self) -> QuerySet[Worker, str]:
        agencies = self.viewer.sees(Worker).exclude(employer="")
        return agencies.order_by("employer").values_list("employer", flat=True).distinct()

    def menus(self, filters: Collection[str]) -> list[tuple[str, list[tuple[str, str]], str]]:
        """Each of these filters that has something to offer, with its values and their labels, and the chosen one."""
        named = {"team": self.teams(), "role": self.roles(), "employer": self.employers(), "shift": self.shift_names()}
        offered = {name: [(each, each) for each in values] for name, values in named.items() if name in filters}
        if "worker" in filters:
            offered["worker"] = list(
                self.viewer.sees(Worker).order_by("shown_name", "shown_code").values_list("shown_code", "shown_name")
            )
        menus = []
        for name, values in offered.items():
            chosen = self.cleaned_data.get(name) or ""
            if chosen and chosen not in dict(values):  # such as an agency that nobody works for any more
                values.append((chosen, chosen))
            if values:
                menus.append((name, values, chosen))
        return menus

    def shift_names(self) -> Iterator[str]:
        """Steps through the index from one name to the next, since DISTINCT would read every shift."""
        names = self.viewer.sees(Shift).order_by("name").values_list("name", flat=True)
        name = names.filter(name__gt="").first()
        while name is not None:
            yield name
            name = names.filter(name__gt=name).first()

    def clean(self) -> None:
        chosen = self.cleaned_data
        if chosen.get("from") and chosen.get("to") and chosen["from"] > chosen["to"]:
            self.add_error("to", "“to” is before “from”. Swap the two dates.")
        if chosen.get("team") and not self.teams().filter(name=chosen["team"]).exists():
            self.add_error("team", f"There is no team named “{chosen['team']}”.")
        if chosen.get("role") and not self.roles().filter(name=chosen["role"]).exists():
            self.add_error("role", f"There is no role named “{chosen['role']}”.")
        if chosen.get("worker") and not self.viewer.sees(Worker).filter(shown_code=chosen["worker"]).exists():
            self.add_error("worker", f"There is no worker with the id “{chosen['worker']}”.")

    def chosen(self) -> dict[str, Any]:
        if not self.is_valid():
            raise ValidationError(self.errors.as_data())
        return {name: value for name, value in self.cleaned_data.items() if value}

    def within_reach(self) -> QuerySet[Shift]:
        return self.viewer.sees(Shift)

    def shifts(self) -> QuerySet[Shift]:
        return self.within_reach().filter(**{LOOKUPS[name]: value for name, value in self.chosen().items()})

    def open_on(self, dates: tuple[date, date] | None) -> None:
        """Takes these dates, if neither is given."""
        if dates and self.chosen().keys().isdisjoint(DATES):
            self.cleaned_data.update(zip(DATES, dates, strict=True))

    def open_on_latest(self, shifts: QuerySet[Shift], day: date | None = None) -> None:
        """Fills in missing dates with the latest week in which these shifts have data.

        If neither date is given and that week lacks `day`, it is the week up to that day.
        """
        self.chosen()
        chosen, week = self.cleaned_data, timedelta(days=OPENING_DAYS - 1)
        dates = shifts.order_by("date").values_list("date", flat=True)
        if not chosen["to"] and (last := latest_date(shifts)):
            chosen["to"] = max(last, chosen["from"] or last)
            if day and not chosen["from"] and not last - week <= day <= last:
                chosen["to"] = day
        if chosen["to"] and not chosen["from"]:
            chosen["from"] = (
                dates.filter(date__range=(chosen["to"] - week, chosen["to"])).first() or chosen["to"] - week
            )
