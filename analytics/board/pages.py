"""The board, for a shift lead or a wall screen."""

from django.db.models import Min
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from analytics.board import plan
from analytics.board.present import FILTERS, board_of
from analytics.workload.selection import Selection
from warehouse.layouts.pages import chosen_floor
from warehouse.sites.access import Viewer
from warehouse.units import unit_for
from warehouse.web.forms import searched
from warehouse.web.paging import page_of
from warehouse.web.searching import found_by

MENUS = ("team", "role")
LISTED, PEOPLE_PER_PAGE = 5, 25


def board(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Its script asks for the same address again: often with `only=places`, and now and then for the whole page."""
    given = {name: request.GET.get(name) for name in FILTERS}
    asked = Selection(viewer, given)
    selection = Selection(viewer, {name: value for name, value in given.items() if name not in asked.errors})
    now, (floor, floors) = board_of(viewer, selection.shifts()), chosen_floor(request, viewer)
    people = found_by(request, now.people, "worker_name", "worker", "team")
    found = {person.worker for person in people} if searched(request) else set()
    places = {
        "clock": f"{now.totals.as_of:%H:%M:%S}",
        "feed": now.totals.feed,
        # When one of these changes, the script fetches the figures at once.
        "counts": [now.totals.on_shift, now.totals.silent, now.totals.over_limit],
        "dots": plan.dots(now.people, [floor.code] if floor and len(floors) > 1 else None, found),
    }
    if request.GET.get("only") == "places":
        return JsonResponse(places)
    context = {
        "site": viewer.site,
        "board": now,
        "totals": now.totals,
        "problems": [message for messages in asked.errors.values() for message in messages],
        "menus": selection.menus({*MENUS, *selection.chosen()}),
        "filters": {*MENUS, *selection.chosen(), "page"},
        "floor": floor,
        "floors": floors,
        "figure": plan.background(floor),
        "marks": plan.MARKS,
        "places": places,
        "listed": LISTED,
        "page": page_of(request, people, PEOPLE_PER_PAGE),
        "limits": [_limit_text(km, viewer.site.units) for km in (viewer.site.max_shift_km, viewer.site.max_week_km)],
    }
    if not now.people:
        coming = selection.shifts().filter(end__gt=now.totals.as_of, start__gt=now.totals.as_of)
        context["next_start"] = coming.aggregate(first=Min("start"))["first"]
    return render(request, "board/board.html", context)


def _limit_text(km: float, units: str) -> str:
    name, length_m = unit_for(km * 1000, units)
    return f"{round(km * 1000 / length_m, 1):g}\N{NO-BREAK SPACE}{name}"
