from typing import Any, cast

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, When
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from analytics.allocation import breakdown_pages, charts
from analytics.allocation.bins import costly_bins
from analytics.allocation.groupings import offered_groupings
from analytics.allocation.job_view import view_of
from analytics.allocation.models import JobShare
from analytics.reporting import jobs as figures
from analytics.reporting.jobs import GROUPINGS, OF_JOBS, AllocationRow, Routed, by_job, most_excess_first
from analytics.workload.page_state import PageState, carried_by
from mlcore import Status
from warehouse.jobs.models import Job
from warehouse.jobs.unmatched import LATEST_JOBS
from warehouse.periods import from_ms
from warehouse.sites.access import Viewer
from warehouse.spelling import in_any_case
from warehouse.web.charts import LOOKS
from warehouse.web.forms import searched
from warehouse.web.paging import SortKey, page_of, sorted_page_of
from warehouse.web.searching import found_by

CHARTED, PER_PAGE, LISTED = 30, 100, 12
IN_TIME_ORDER = ("day", "week", "month")
# Each page adds up only what it shows.
OF_ROUTES = {"group", "name", "worker_id", "jobs", "lines", "routed_jobs", *Routed.declared}
OF_LOADS = AllocationRow.declared.keys() - {"routed_jobs", *Routed.declared}
JOB_COLUMNS: dict[str, SortKey] = {
    "job": F("job__code"),
    "worker": Lower("shift__worker__shown_name"),
    "ended": F("job__end"),
    "type": F("job__type"),
    "zone": F("zone"),
    "lines": F("lines"),
    "time": F("on_duty_ms"),
    "walked": F("distance_mm"),
    "as_picked": Case(When(routed_jobs=1, then="given_mm")),
    "shortest_route": Case(When(routed_jobs=1, then="best_mm")),
    "excess": Case(When(routed_jobs=1, then=F("routed_travel_mm") - F("best_mm"))),
}


def _grouped(
    request: HttpRequest, viewer: Viewer, default: str, shown: set[str]
) -> tuple[list[AllocationRow], dict[str, Any]]:
    state = PageState(request, viewer)
    by = str(request.GET.get("by") if request.GET.get("by") in GROUPINGS else default)
    report = whole = figures.allocation(viewer.site, state.shifts, by, shown)
    if by in OF_JOBS and "distance_m" in shown:  # types and zones leave out what lies between jobs
        whole = figures.allocation(viewer.site, state.shifts, "worker", shown)
    total = whole.total()
    groupings = offered_groupings(state, by, has_jobs=bool(total.lines))
    return figures.unnamed_last(report), state.context() | {"by": by, "groupings": groupings, "total": total}


def allocation(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if own_page := breakdown_pages.PAGES.get(request.GET.get("by", "")):
        return own_page(request, viewer)
    rows, context = _grouped(request, viewer, "worker", OF_LOADS)
    context["groupings"] += breakdown_pages.PAGES
    if context["by"] not in IN_TIME_ORDER:
        rows.sort(key=lambda row: -(row.m_per_hour or -1))
    rated, total, chosen = [row for row in rows if row.m_per_hour is not None], context["total"], context["chosen"]
    if context["by"] == "worker":  # the People page ranks them
        rows = found_by(request, rows, "name", "group")
    elif rated and total.m_per_hour is not None:
        context["figure"] = charts.load_balance(viewer.site, rated[:CHARTED], total.m_per_hour)
        context["uncharted"] = len(rated[CHARTED:])
    context["page"] = page_of(request, rows, PER_PAGE)
    context["is_one_role"] = "role" in chosen or "role" not in context["groupings"]
    if chosen.get("to"):
        days = viewer.site.days(chosen["from"], chosen["to"])
        done = (
            viewer.sees(Job).filter(end__gte=days.start, end__lt=days.end).order_by("-end").values("pk")[:LATEST_JOBS]
        )
        # As a join that tests for NULL, PostgreSQL expects one row and takes seconds.
        context["left_out"] = Job.objects.filter(
            ~Exists(JobShare.objects.filter(job=OuterRef("pk"))), pk__in=done
        ).count()
    return render(request, "allocation/allocation.html", context)


def routes(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    rows, context = _grouped(request, viewer, "type", OF_ROUTES)
    if rows := [row for row in rows if row.routed_jobs]:
        if context["by"] not in IN_TIME_ORDER:
            rows.sort(key=lambda row: -(row.excess_m or 0))
        context |= {
            "figure": charts.route_parts(viewer.site, rows[:CHARTED]),
            "page": page_of(request, rows, PER_PAGE),
            "bins": costly_bins(viewer, context["chosen"], LISTED),
        }
    return render(request, "allocation/routes.html", context)


def job_list(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """A day at a time. The jobs with the most excess can also be of all the chosen days."""
    state, by_excess = PageState(request, viewer), request.GET.get("sort") == "excess"
    days = state.days(Q(work__lines__gt=0))
    day = None if by_excess and not state.focus["day"] else state.one_of(days)
    shifts = state.shifts.filter(work__lines__gt=0)
    shares = viewer.sees(JobShare).filter(shift__in=shifts.filter(date=day) if day else shifts)
    if by_excess:
        shares = most_excess_first(shares)
    else:
        shares = shares.order_by("shift__start", "shift__worker__shown_code", F("job__end").asc(nulls_last=True), "id")
    page = sorted_page_of(request, shares, PER_PAGE, **JOB_COLUMNS)
    rows = list(by_job(viewer.site, cast(QuerySet[JobShare], page.object_list)))
    context = state.context() | {
        "days": days,
        "day": day,
        "by_excess": by_excess,
        "page": page,
        "rows": rows,
        "has_types": any(row.type for row in rows),
        "has_zones": any(row.zone for row in rows),
        "open": viewer.sees(Job).filter(end=None).count(),
    }
    if code := searched(request):
        jobs = viewer.sees(Job).select_related("worker").order_by(*Job.PUBLIC_ORDER).reverse()
        # Only the first of these can use the index.
        context |= {"code": code, "found": in_any_case(jobs, "code", code)[:LISTED]}
    return render(request, "allocation/jobs.html", context)


def job(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    record = get_object_or_404(viewer.sees(Job).select_related("worker"), pk=pk)
    view = view_of(viewer, record)
    shares = list(by_job(viewer.site, viewer.sees(JobShare).filter(job=record).order_by("-lines")))
    context = {"job": record, "view": view, "share": shares and shares[0], "split": len(shares) > 1}
    context["carried"] = carried_by(request)
    if view.floor:
        context["figure"] = charts.three_routes(view.floor, view)
    if shares:
        seconds = shares[0].status_seconds
        context["statuses"] = [(*LOOKS[each], seconds[each.key]) for each in map(Status, LOOKS) if each.key in seconds]
    context["lines"] = [(line, line.ms and from_ms(line.ms)) for line in record.lines]
    return render(request, "allocation/job.html", context)
