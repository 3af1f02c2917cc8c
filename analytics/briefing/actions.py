"""The things most worth doing, each with a page that the viewer may open."""

from collections.abc import Iterator
from enum import IntEnum, auto

from django.template.defaultfilters import pluralize
from django.urls import reverse

from analytics.briefing.happenings import Happenings
from analytics.briefing.totals import MEASURED_WHOLE, OBSERVED_SHIFTS, total_of
from analytics.briefing.wording import days_named
from analytics.reporting.briefing import ActionRow
from analytics.reporting.savings import Proposal
from analytics.savings.models import BATCHING, SEQUENCE, SLOTTING
from analytics.savings.proposals import Savings
from warehouse.sites.access import MANAGERS, OFFICE, STAFF
from warehouse.units import distance_text
from warehouse.web import formats

SHOWN = 3
# Shares of the shifts that were not well observed: worth a look, and so many that the other figures are in doubt.
SOME_GAPS, MANY_GAPS = 0.05, 0.2
OPTIONS = {
    SLOTTING: ("Move the busiest goods closer", "slotting"),
    BATCHING: ("Pick orders in batches", "batching"),
    SEQUENCE: ("Change the pick sequence", "pick_sequence"),
}


class Urgency(IntEnum):
    FIGURES_IN_DOUBT = auto()
    OVERLOAD = auto()
    BEST_SAVING = auto()
    DATA_PROBLEM = auto()
    OTHER_SAVING = auto()
    SET_UP = auto()


Candidate = tuple[Urgency, ActionRow]


def most_worth_doing(found: Happenings) -> list[ActionRow]:
    if not found.viewer.may(OFFICE):
        return []
    candidates = [*_overload(found), *_data_problems(found), *_savings(found), *_set_up(found)]
    return [action for _, action in sorted(candidates, key=lambda each: each[0])[:SHOWN]]


def _action(found: Happenings, kind: str, title: str, detail: str, address: str) -> ActionRow:
    return ActionRow.given(found.site, kind=kind, title=title, detail=detail, address=address)


def _page(found: Happenings, route: str) -> str:
    return reverse(route, args=[found.site.code])


def _dashboard(found: Happenings, route: str, **more: str) -> str:
    """With the briefing's dates and filters."""
    dates = dict(zip(("from", "to"), map(str, found.periods.now), strict=True)) if found.periods else {}
    return reverse(route, args=[found.site.code], query={**dates, **found.filters, **more})


def _overload(found: Happenings) -> Iterator[Candidate]:
    if not (count := len(found.overloaded_ids or ())):
        return
    site, places = found.site, []
    for rows, place in (found.by_shift, "on {}"), (found.by_team, "in {}"):
        if len(rows) < 2:
            continue
        most, next_most, *_ = sorted(rows, key=lambda row: -(row.number("overloaded") or 0))
        if most.name and most["overloaded"] != next_most["overloaded"]:
            share = "all" if most["overloaded"] == count else most["overloaded"]
            places.append(f"{share if count > 1 else ''} {place.format(most.name)}".strip())
    per_shift, per_week = (distance_text(km * 1000, site.units) for km in (site.max_shift_km, site.max_week_km))
    detail = f"Over {per_shift} a shift or {per_week} a week{': ' if places else ''}{', '.join(places)}."
    title = f"Relieve {count:,} overloaded worker{pluralize(count)}"
    yield Urgency.OVERLOAD, _action(found, "overload", title, detail, _dashboard(found, "overload"))


def _data_problems(found: Happenings) -> Iterator[Candidate]:
    totals, viewer = found.shifts, found.viewer
    if not totals or found.is_from_jobs or not viewer.may(MANAGERS):
        return
    shifts = total_of(totals.now, MEASURED_WHOLE)
    if shifts and (gappy := shifts - total_of(totals.now, OBSERVED_SHIFTS)) >= SOME_GAPS * shifts:
        title = f"Look into the poor data of {gappy:,} in {shifts:,} shift{pluralize(shifts)}"
        detail = "Tags were silent, not worn or unreliable, so this walking is in no average."
        address = _page(found, "health") if viewer.is_admin else _dashboard(found, "workers", order="coverage")
        urgency = Urgency.FIGURES_IN_DOUBT if gappy >= MANY_GAPS * shifts else Urgency.DATA_PROBLEM
        yield urgency, _action(found, "data", title, detail, address)
    by_day = _dashboard(found, "allocation", by="day")
    if days := [day for day in totals.days_without_jobs if day >= totals.periods.first]:
        title, detail = f"Get the WMS's jobs for {days_named(days)}", "People walked then, and no line is known."
        address = _page(found, "uploads") if viewer.is_admin else by_day
        yield Urgency.FIGURES_IN_DOUBT, _action(found, "data", title, detail, address)
    elif totals.lacks_jobs:
        title, detail = "Check why fewer shifts have jobs", "An export may be incomplete, or its users unknown here."
        address = _page(found, "mend_jobs") if viewer.is_admin else by_day
        yield Urgency.DATA_PROBLEM, _action(found, "data", title, detail, address)


def _savings(found: Happenings) -> Iterator[Candidate]:
    """They are the whole site's, from its latest jobs, whatever the briefing's dates and filters."""
    savings = Savings(found.viewer)
    proposals = [] if savings.unseen_practices else savings.ranked
    sure = [each for each in proposals if each.is_sure and not each.is_combination]
    for place, proposal in enumerate(sure):
        title, route = OPTIONS.get(proposal.key, (f"Change the layout: {proposal.name}", "layout_scenarios"))
        action = _action(found, "saving", title, _worth(found, proposal), _page(found, route))
        yield Urgency.OTHER_SAVING if place else Urgency.BEST_SAVING, action
    if not savings.study and found.total["lines"] and found.viewer.may(STAFF):
        title, detail = "See what this site could save", "Replay its jobs with other slotting, batching and layouts."
        yield Urgency.SET_UP, _action(found, "saving", title, detail, _page(found, "savings"))


def _worth(found: Happenings, proposal: Proposal) -> str:
    hours = f"{formats.rough(proposal.hours_per_year)} hours"
    money = proposal.money_per_year and formats.money(proposal.money_per_year, found.site.currency)
    swaps = f", with {proposal.swap_count:,} swap{pluralize(proposal.swap_count)}" if proposal.swap_count else ""
    return f"Forecast to save the site {money or hours} a year{swaps}."


def _set_up(found: Happenings) -> Iterator[Candidate]:
    if not (found.viewer.is_admin and found.has_figures):
        return
    wanted = []
    if found.is_from_jobs:
        wanted.append(("Add tag positions", "They tell the real walking, and who is overloaded.", "checklist"))
    elif not found.site.jobs.exists():
        wanted.append(("Add the WMS's jobs", "They give walking per line, efficiency and savings.", "checklist"))
    if not found.site.labour_cost_per_hour:
        wanted.append(("Set the labour cost", "It puts a price on walking and on savings.", "site_settings"))
    for title, detail, route in wanted:
        yield Urgency.SET_UP, _action(found, "data", title, detail, _page(found, route))
