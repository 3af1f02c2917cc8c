"""The ranking of a site's savings, and a page for each option."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from analytics.savings import charts, renewing
from analytics.savings.forms import TripsForm
from analytics.savings.models import BATCHING, SEQUENCE, Forecast
from analytics.savings.open_trips import OpenTrips
from analytics.savings.proposals import Savings
from warehouse.floors.models import Floor
from warehouse.jobs.models import Job
from warehouse.layouts.pages import chosen_floor
from warehouse.runs.models import Run
from warehouse.sites.access import MANAGERS, STAFF, Viewer
from warehouse.web.forms import accepted, posted, reporting
from warehouse.web.paging import page_of

PER_PAGE, TRIPS_PER_PAGE, LEFT_OUT_LISTED = 50, 15, 30


def shared_context(request: HttpRequest, viewer: Viewer) -> tuple[Savings, charts.FloorChart | None, dict[str, object]]:
    """The savings, the chosen floor's chart, and what every page needs of them."""
    found, (floor, floors) = Savings(viewer), chosen_floor(request, viewer)
    chart = charts.FloorChart(floor, found.study) if floor else None
    rights = {"may_ask": viewer.may(STAFF), "sees_jobs": viewer.may(MANAGERS)}
    return found, chart, {"savings": found, "study": found.study, "floor": floor, "floors": floors, **rights}


def savings(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    found, _, context = shared_context(request, viewer)
    context |= {
        "best": next((each for each in found.ranked if each.is_sure), None),
        "singles": [each for each in found.ranked if not each.is_combination],
        "combinations": [each for each in found.ranked if each.is_combination],
    }
    return render(request, "savings/savings.html", context)


def savings_progress(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Polled by a page whose run is under way."""
    run = renewing.latest_run(viewer.site, Run.Kind.TRIPS if "trips" in request.GET else Run.Kind.SAVINGS)
    if run is None or not run.is_active:
        return HttpResponseClientRefresh()
    return render(request, "runs/state.html", {"run": run, "state": run.state})


@require_POST
def renew_savings(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    renewing.request_study(viewer.site, f"Asked for by {request.user}")
    return redirect("savings", viewer.site.code)


@require_POST
def combine_savings(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with reporting(request, ""):
        renewing.request_combination(viewer.site, request.POST.getlist("option"), f"Asked for by {request.user}")
    return redirect("savings", viewer.site.code)


@require_POST
def remove_combination(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    viewer.sees(Forecast).filter(key=request.POST.get("key", "").replace("\0", ""), asked=True).delete()
    messages.success(request, "The combination was removed.")
    return redirect("savings", viewer.site.code)


def _number(request: HttpRequest, name: str) -> int:
    """From the address, or 0."""
    text = request.GET.get(name, "")
    return int(text[:9]) if text.isascii() and text.isdigit() else 0


def slotting(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    found, chart, context = shared_context(request, viewer)
    if swaps := found.swaps():
        count = min(_number(request, "swaps") or len(swaps), len(swaps))
        context |= {
            "proposal": found.first_swaps(count),
            "most": len(swaps),
            "page": page_of(request, swaps[:count], PER_PAGE),
            "curve": charts.swap_curve(swaps, count),
            "figure": chart and chart.swaps(swaps[:count]),
        }
    return render(request, "savings/slotting.html", {"proposal": found.find("slotting")} | context)


def batching(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    found, _, context = shared_context(request, viewer)
    if days := found.batching_days():
        context |= {"days": days[::-1], "figure": charts.batching_days(days, viewer.site.units)}
    return render(request, "savings/batching.html", context | {"proposal": found.find(BATCHING)})


def pick_sequence(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    found, chart, context = shared_context(request, viewer)
    if len(numbered := found.sort_numbers()) and chart:
        context |= {"figure": chart.sequence(numbered), "locations": len(numbered)}
    return render(request, "savings/sequence.html", context | {"proposal": found.find(SEQUENCE)})


def trips(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    (found, _, context), planned = shared_context(request, viewer), OpenTrips(viewer)
    plan = planned.plan
    last = {"cart_lines": plan.cart_lines, "pickers": plan.pickers} if plan else {"cart_lines": found.cart_lines}
    form = TripsForm(posted(request), initial=last)
    if accepted(
        form, lambda: renewing.request_trips(viewer.site, reason=f"Asked for by {request.user}", **form.cleaned_data)
    ):
        return redirect("trips", viewer.site.code)
    context |= {"form": form, "planned": planned, "open": viewer.sees(Job).filter(end=None).count()}
    context["left_out"] = planned.left_out[:LEFT_OUT_LISTED]
    if planned.trips:
        shown = next((each for each in planned.trips if each.number == _number(request, "trip")), planned.trips[0])
        length_m, alone_m = (sum(getattr(each, name) for each in planned.trips) for name in ("length_m", "alone_m"))
        context |= {
            "page": page_of(request, planned.trips, TRIPS_PER_PAGE),
            "shown": shown,
            "length_m": length_m,
            "alone_m": alone_m,
            "share": 1 - length_m / alone_m if alone_m else 0,
            "hours": found.hours(alone_m - length_m),
            "jobs": sum(len(each.jobs) for each in planned.trips),
            "late": sum(len(each.late) for each in planned.trips),
            "has_due_times": any(each.due for each in planned.trips),
            "has_weights": any(each.weight_kg for each in planned.trips),
        }
        if "layout" not in planned.out_of_date:
            context["figure"] = charts.FloorChart(viewer.sees(Floor).get(pk=shown.floor_id), found.study).trip(shown)
    return render(request, "savings/trips.html", context)
