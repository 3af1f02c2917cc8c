"""The pages of single shifts: one worker's, and one day's."""

from typing import cast

from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Lower, NullIf
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from analytics.reporting.report import Report
from analytics.reporting.states import HAS_DATA, OBSERVED
from analytics.reporting.workload import GroupRow, Keys, ShiftRow, by_shift
from analytics.trained.models import Choice
from analytics.workload.charts import paths
from analytics.workload.charts import timelines as timeline_charts
from analytics.workload.models import ShiftSeries
from analytics.workload.page_state import Focus, PageState
from analytics.workload.reasons import reasons_for
from analytics.workload.timeline import series_of
from mlcore import STEP_S
from warehouse.sites.access import MANAGERS, Viewer
from warehouse.traces.blocks import DamagedBlock
from warehouse.web.charts import LOOKS
from warehouse.web.forms import searched
from warehouse.web.paging import SortKey, page_of, sorted_page_of
from warehouse.web.sorting import address_query
from warehouse.workforce.models import Shift, Worker

SHIFTS_PER_PAGE = 40
SHIFT_COLUMNS: dict[str, SortKey] = {
    "worker": Lower("worker__shown_name"),
    "shift": F("name"),
    "walked": F("result__distance_mm"),
    "ridden": F("result__riding_mm"),
    "coverage": sum((F(f"result__{key}_s") for key in OBSERVED), Value(0.0)) / NullIf("result__on_duty_s", 0.0),
}
LEAST_LISTED_SHARE = 0.005  # of a shift, for a status to be named under its timeline
PATH_MINUTES = (2, 10, 30, 60)
MENUS = ("team", "role", "employer", "shift")  # a worker is chosen by a click on their name


def _link(state: PageState, row: Keys, **more: int) -> str:
    return reverse("worker", args=[state.viewer.site.code, row.worker_id], query=state.carried.dict() | more)


def _in_detail(request: HttpRequest) -> bool:
    """Whether to show how a shift was measured: every bout, the raw fixes, the anchors and the model."""
    return bool(address_query(request).get("detail"))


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
        "in_detail": _in_detail(request),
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
        seconds = shown.status_seconds or {}
        least_s = STEP_S if context["in_detail"] else LEAST_LISTED_SHARE * sum(seconds.values())
        context["statuses"] = [
            (*look, seconds[status.key]) for status, look in LOOKS.items() if seconds.get(status.key, 0) >= least_s > 0
        ]
        context["timeline"] = (
            timeline_charts.shift_timeline(site, series)
            if context["in_detail"]
            else timeline_charts.shift_in_blocks(site, series, shown.end)
        )
    return render(request, "workload/worker.html", context)


def shift_path(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    series = get_object_or_404(viewer.sees(ShiftSeries).select_related("shift"), pk=pk)
    focus = Focus.of(request)
    minutes = focus["minutes"] or 10
    context = {"shift": series.shift, "minutes": minutes, "lengths": sorted({*PATH_MINUTES, minutes})}
    try:
        stretch = paths.path_excerpt(viewer, series.shift, series, focus["at"], minutes * 60, _in_detail(request))
    except DamagedBlock as error:
        return render(request, "workload/path.html", context | {"problem": error})
    middle_s = (stretch.start_s + stretch.end_s) / 2
    context |= {
        "stretch": stretch,
        "middle_s": middle_s,
        "was_chosen": focus["at"] is not None,
        "earlier_s": middle_s - minutes * 60 if stretch.start_s > 0 else None,
        "later_s": middle_s + minutes * 60 if stretch.end_s < len(series.status) * STEP_S else None,
    }
    return render(request, "workload/path.html", context)


def timelines(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """One of the chosen days at a time, so that everyone shares a clock."""
    state = PageState(request, viewer)
    site, days, context = viewer.site, state.days(), {}
    if day := state.one_of(days, state.shifts.filter(HAS_DATA).order_by("date").values_list("date", flat=True).last()):
        shifts = state.shifts.filter(date=day).order_by("start", "worker__shown_code", "id")
        for word in searched(request).split():
            shifts = shifts.filter(Q(worker__shown_name__icontains=word) | Q(worker__shown_code__icontains=word))
        page = sorted_page_of(request, shifts, SHIFTS_PER_PAGE, **SHIFT_COLUMNS)
        page.object_list = rows = list(Report(ShiftRow, site, cast(QuerySet[Shift], page.object_list)))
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
            "legend": timeline_charts.legend_of(figure for _, figure in charts),
        }
    return render(request, "workload/timelines.html", state.context(MENUS) | context)
