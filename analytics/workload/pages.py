"""The pages that managers read."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from analytics.reporting.report import Report
from analytics.reporting.states import HAS_DATA
from analytics.reporting.workload import GroupRow, Keys, by_group, by_shift
from analytics.trained.models import Choice
from analytics.workload.charts import paths, totals
from analytics.workload.charts import timelines as timeline_charts
from analytics.workload.models import ShiftSeries
from analytics.workload.overload import by_day, compared, overloaded
from analytics.workload.page_state import Focus, PageState
from analytics.workload.reasons import reasons_for
from analytics.workload.timeline import series_of
from mlcore.statuses import USUAL
from warehouse.sites.access import MANAGERS, Viewer
from warehouse.traces.blocks import DamagedBlock
from warehouse.traces.models import Tag
from warehouse.web.charts import LOOKS
from warehouse.web.paging import page_of
from warehouse.workforce.models import Shift, Worker
from warehouse.workforce.naming import without_stand_ins
from warehouse.workforce.stand_ins import never_assigned

RANKED = 25
OVERLOADED, TREND_DAYS = 12, 28
SHIFTS_WAITED_FOR = 15_000
WORKERS_PER_PAGE = 100
SHIFTS_PER_PAGE = 40
PATH_MINUTES = (2, 10, 30, 60)
MENUS = ("team", "role", "employer", "shift")  # a worker is chosen by a click on their name
# The overview adds up only what it shows. Its total comes from the days, which the database need not sort.
OF_DAYS = GroupRow.declared.keys() - {"workers", "shifts_upcoming", "shifts_pending", "on_duty_s"}
OF_WORKERS = (OF_DAYS | {"shifts_pending"}) - {"shifts_no_data", "uncertain_m", "by_phone_m"}


def _link(state: PageState, row: Keys, **more: int) -> str:
    return reverse("worker", args=[state.viewer.site.code, row.worker_id], query=state.carried.dict() | more)


def overview(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if viewer.worker_id:
        return redirect(reverse("worker", args=[viewer.site.code, viewer.public_worker_id], query=request.GET))
    state = PageState(request, viewer)
    site, context = viewer.site, state.context(MENUS)
    if viewer.totals_only:
        return _teams(request, state, context)
    report = by_group(site, state.shifts, "worker", only=OF_WORKERS)
    days = by_group(site, state.shifts, "day", only=OF_DAYS)
    workers, total = sorted(report, key=lambda row: -(row.mean_distance_m or -1)), days.total()
    ranked = [row for row in workers if row.mean_distance_m is not None]
    shares = totals.status_shares(total)
    charts = {}
    if total.distance_m is not None:
        charts = {"coverage": totals.coverage(site, list(days)), "mix": totals.status_mix(shares)}
    if ranked:
        links = [_link(state, row) for row in ranked[:RANKED]]
        charts["ranking"] = totals.ranking(site, ranked[:RANKED], links, total.mean_distance_m or 0)
        charts["trend"] = totals.trend(site, list(days))
    if total.distance_m is not None and total.shifts <= SHIFTS_WAITED_FOR:
        context |= _overload(state)
    context |= {
        "total": total,
        "shares": shares,
        "page": page_of(request, workers, WORKERS_PER_PAGE),
        "with_data": sum(row.distance_m is not None for row in workers),
        "ranked": len(ranked),
        "most_ranked": RANKED,
        "days": list(days),
        "mostly_ridden": not state.narrowing and (total.ridden_m or 0) > 20 * (total.distance_m or 0),
        "charts": charts,
        "only_tags": not without_stand_ins(viewer.sees(Worker)).filter(shifts__isnull=False).exists(),
        "unassigned": never_assigned(viewer.sees(Tag)).count() if viewer.is_admin and not total.shifts_complete else 0,
    }
    return render(request, "workload/overview.html", context)


def _teams(request: HttpRequest, state: PageState, context: dict[str, Any]) -> HttpResponse:
    teams, days = (by_group(state.viewer.site, state.shifts, by, team_totals=True) for by in ("team", "day"))
    context |= {
        "total": teams.total(),
        "tables": [("team", list(teams)), ("day", list(days))],
        "trend": days.count() and totals.trend(days.site, list(days)),
    }
    return render(request, "workload/teams.html", context)


def overload(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Fetched after an overview of very many shifts."""
    state = PageState(request, viewer)
    found = _overload(state)
    return render(request, "workload/overloaded.html", state.context() | found | {"site": viewer.site})


def _overload(state: PageState) -> dict[str, Any]:
    viewer, chosen = state.viewer, state.chosen
    most_m = viewer.site.max_shift_km * 1000
    limits = {"most_shift_m": most_m, "most_week_m": viewer.site.max_week_km * 1000}
    if "to" not in chosen:  # there are no shifts yet
        return limits
    rows = overloaded(viewer, state.shifts, chosen["from"], chosen["to"])
    shown = compared(viewer, rows[:OVERLOADED], *state.dates)
    first = min(chosen["from"], chosen["to"] - timedelta(days=TREND_DAYS - 1))
    pks = [viewer.site.pk_of("worker", row.worker_id) for row in shown]
    days = by_day(viewer, pks, first, chosen["to"])
    return limits | {
        "overloaded": [(row, totals.sparkline(days[pk], most_m)) for row, pk in zip(shown, pks, strict=True)],
        "overloaded_count": len(rows),
    }


def worker(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    person = get_object_or_404(viewer.sees(Worker).select_related("team", "role"), pk=pk)
    site, own_shifts = viewer.site, viewer.sees(Shift).filter(worker=person)
    asked_id = Focus.of(request)["show"]
    asked = own_shifts.filter(pk=site.pk_of("shift", asked_id)).first() if asked_id else None
    state = PageState(request, viewer, worker=person, last_day=asked.date if asked else None)
    rows = list(by_shift(site, state.shifts))[::-1]
    with_data = [row for row in rows if row.distance_m is not None]
    shown = next((row for row in with_data if row.id == asked_id), with_data[0] if with_data else None)
    if asked_id and (not shown or shown.id != asked_id):
        state.drop("show", "at")
    context = state.context(menus=()) | {
        "worker": person,
        "total": Report(GroupRow, site, state.shifts).total(),
        "page": page_of(request, rows, SHIFTS_PER_PAGE),
        "shown": shown,
        "most_shift_m": site.max_shift_km * 1000,
        "corrects": viewer.may(MANAGERS) and not person.is_stand_in,
    }
    if state.narrowing and state.chosen.get("to"):
        context["filtered_out"] = own_shifts.filter(date__range=state.dates).count() - len(rows)
    if with_data and not viewer.worker_id:
        context["why"] = reasons_for(viewer, pk, *state.dates)
    if any(row.phone_model for row in rows) and (personal := Choice.current(site, person).artifact):
        context["personal_model"] = personal.version
        context["own_models"] = set(person.artifacts.values_list("version", flat=True))
    if shown and (series := viewer.sees(ShiftSeries).filter(pk=site.pk_of("shift", shown.id)).first()):
        context["timeline"] = timeline_charts.shift_timeline(site, series)
    return render(request, "workload/worker.html", context)


def shift_path(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    series = get_object_or_404(viewer.sees(ShiftSeries).select_related("shift"), pk=pk)
    focus = Focus.of(request)
    minutes = focus["minutes"] or 10
    context = {"shift": series.shift, "minutes": minutes, "lengths": sorted({*PATH_MINUTES, minutes})}
    try:
        stretch = paths.path_excerpt(viewer, series.shift, series, focus["at"], minutes * 60)
    except DamagedBlock as error:
        return render(request, "workload/path.html", context | {"problem": error})
    middle_s = (stretch.start_s + stretch.end_s) / 2
    context |= {
        "stretch": stretch,
        "middle_s": middle_s,
        "was_chosen": focus["at"] is not None,
        "earlier_s": middle_s - minutes * 60 if stretch.start_s > 0 else None,
        "later_s": middle_s + minutes * 60 if stretch.period.end < series.shift.end else None,
    }
    return render(request, "workload/path.html", context)


def timelines(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """One of the chosen days at a time, so that everyone shares a clock."""
    state = PageState(request, viewer)
    site, days, context = viewer.site, state.days(), {}
    if day := state.one_of(days, state.shifts.filter(HAS_DATA).order_by("date").values_list("date", flat=True).last()):
        page = page_of(request, by_shift(site, state.shifts.filter(date=day)), SHIFTS_PER_PAGE)
        rows = list(page)
        stored = series_of(viewer.sees(ShiftSeries).defer("steps"), site, rows)
        charts = []
        for name in dict.fromkeys(row.shift for row in rows):
            crew = [row for row in rows if row.shift == name]
            links = [_link(state, row, show=row.id) for row in crew]
            charts.append((name, timeline_charts.side_by_side(site, crew, stored, links)))
        place = days.index(day)
        context = {
            "day": day,
            "day_before": days[place - 1] if place else None,
            "day_after": days[place + 1] if place + 1 < len(days) else None,
            "page": page,
            "charts": charts,
            "legend": [
                look
                for status, look in LOOKS.items()
                if status in USUAL or any(status.key in (row.status_seconds or ()) for row in rows)
            ],
        }
    return render(request, "workload/timelines.html", state.context(MENUS) | context)
