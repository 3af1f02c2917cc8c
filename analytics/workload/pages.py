"""The pages that managers read."""

from datetime import timedelta
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from analytics.ledger.groups import Row
from analytics.ledger.reading import Ledger
from analytics.workload.charts import paths, totals
from analytics.workload.charts import timelines as timeline_charts
from analytics.workload.models import ShiftSeries
from analytics.workload.overload import Comparison, by_day, overloaded
from analytics.workload.page_filters import selected
from analytics.workload.report import Report
from analytics.workload.team_totals import TeamReport
from analytics.workload.timeline import series_of
from mlcore.statuses import USUAL
from warehouse.sites.access import MANAGERS, Viewer
from warehouse.traces.blocks import DamagedBlock
from warehouse.traces.models import Tag
from warehouse.web.charts import LOOKS
from warehouse.workforce.models import Worker
from warehouse.workforce.naming import real
from warehouse.workforce.stand_ins import never_assigned

RANKED = 25
OVERLOADED, TREND_DAYS = 12, 28
SHIFTS_WAITED_FOR = 15_000
WORKERS_PER_PAGE = 100
SHIFTS_PER_PAGE = 40
PATH_MINUTES = (2, 10, 30, 60)


class Focus(forms.Form):
    """What a page shows within its selection. A value that makes no sense is ignored."""

    day = forms.DateField(required=False)
    show = forms.IntegerField(required=False)
    at = forms.FloatField(required=False)
    minutes = forms.IntegerField(required=False, min_value=1, max_value=max(PATH_MINUTES))


def _focus(request: HttpRequest) -> dict[str, Any]:
    form = Focus(request.GET)
    form.is_valid()
    return form.cleaned_data


def _link(viewer: Viewer, row: Row, query: str) -> str:
    return f"{reverse('worker', args=[viewer.site.code, row['worker_id']])}?{query}"


def overview(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if viewer.worker_id:
        return redirect("worker", viewer.site.code, viewer.public_worker_id)
    site, (ledger, context) = viewer.site, selected(request, viewer)
    if viewer.totals_only:
        return _teams(request, ledger, context)
    report = Report.of(ledger, "worker")
    workers, days, total = list(report), list(Report.of(ledger, "day")), report.total()
    workers.sort(key=lambda row: -(row["mean_distance_m"] or -1))
    ranked = [row for row in workers if row["mean_distance_m"] is not None]
    shares = totals.status_shares(total)
    charts = {}
    if total["distance_m"] is not None:
        charts = {"coverage": totals.coverage(site, days), "mix": totals.status_mix(shares)}
    if ranked:
        links = [_link(viewer, row, context["query"]) for row in ranked[:RANKED]]
        charts["ranking"] = totals.ranking(site, ranked[:RANKED], links, total["mean_distance_m"])
        charts["trend"] = totals.trend(site, days)
    if total["distance_m"] is not None and total["shifts"] <= SHIFTS_WAITED_FOR:
        context |= _overload(viewer, ledger, context["chosen"])
    context |= {
        "total": total,
        "shares": shares,
        "page": Paginator(workers, WORKERS_PER_PAGE).get_page(request.GET.get("page")),
        "ranked": len(ranked),
        "most_ranked": RANKED,
        "days": days,
        "mostly_ridden": not context["chosen"].get("team")
        and (total["ridden_m"] or 0) > 20 * (total["distance_m"] or 0),
        "charts": charts,
        "only_tags": not real(viewer.sees(Worker)).exists(),
        "unassigned": never_assigned(viewer.sees(Tag)).count() if viewer.is_admin else 0,
    }
    return render(request, "workload/overview.html", context)


def _teams(request: HttpRequest, ledger: Ledger, context: dict[str, Any]) -> HttpResponse:
    teams = TeamReport.of(ledger, "team")
    rows = list(TeamReport.of(ledger, "day"))
    context |= {
        "total": teams.total(),
        "tables": [("team", teams), ("day", rows)],
        "trend": rows and totals.trend(ledger.site, rows),
    }
    return render(request, "workload/teams.html", context)


def overload(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Fetched after an overview of very many shifts."""
    ledger, context = selected(request, viewer)
    found = _overload(viewer, ledger, context["chosen"])
    return render(request, "workload/overloaded.html", context | found | {"site": viewer.site})


def _overload(viewer: Viewer, ledger: Ledger, chosen: dict[str, Any]) -> dict[str, Any]:
    most_m = viewer.site.max_shift_km * 1000
    limits = {"most_shift_m": most_m, "most_week_m": viewer.site.max_week_km * 1000}
    if "to" not in chosen:  # there are no shifts yet
        return limits
    rows = overloaded(viewer, ledger, chosen["from"], chosen["to"])
    shown, first = rows[:OVERLOADED], min(chosen["from"], chosen["to"] - timedelta(days=TREND_DAYS - 1))
    pks = [viewer.site.pk_of("worker", row["worker_id"]) for row in shown]
    days = by_day(viewer, pks, first, chosen["to"])
    return limits | {
        "overloaded": [row | {"trend": totals.sparkline(days[pk], most_m)} for row, pk in zip(shown, pks, strict=True)],
        "overloaded_count": len(rows),
    }


def worker(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    person = get_object_or_404(viewer.sees(Worker).select_related("team", "role"), pk=pk)
    site, (ledger, context) = viewer.site, selected(request, viewer, person)
    rows, focus = list(Report.of(ledger))[::-1], _focus(request)
    with_data = [row for row in rows if row["distance_m"] is not None]
    page = Paginator(rows, SHIFTS_PER_PAGE).get_page(request.GET.get("page"))
    shown = next((row for row in with_data if row["id"] == focus.get("show")), with_data[0] if with_data else None)
    context |= {"worker": person, "total": Report.of(ledger).total(), "page": page, "shown": shown}
    context["most_shift_m"] = site.max_shift_km * 1000
    context["corrects"] = viewer.may(MANAGERS) and not person.is_stand_in
    if with_data and not viewer.worker_id:
        comparison = Comparison.between(viewer, context["chosen"]["from"], context["chosen"]["to"])
        context |= {"reasons": comparison.reasons(pk), "compared": comparison.of(pk)}
    if shown and (series := viewer.sees(ShiftSeries).filter(pk=site.pk_of("shift", shown["id"])).first()):
        context |= {"timeline": timeline_charts.shift_timeline(site, series), "at": focus.get("at")}
    return render(request, "workload/worker.html", context)


def shift_path(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    series = get_object_or_404(viewer.sees(ShiftSeries).select_related("shift"), pk=pk)
    focus = _focus(request)
    minutes = focus.get("minutes") or 10
    context = {"shift": series.shift, "minutes": minutes, "lengths": PATH_MINUTES}
    try:
        stretch = paths.stretch_of(viewer, series.shift, series, focus.get("at"), minutes * 60)
    except DamagedBlock as error:
        return render(request, "workload/path.html", context | {"problem": error})
    middle_s = (stretch.start_s + stretch.end_s) / 2
    context |= {
        "stretch": stretch,
        "middle_s": middle_s,
        "earlier_s": middle_s - minutes * 60 if stretch.start_s > 0 else None,
        "later_s": middle_s + minutes * 60 if stretch.period.end < series.shift.end else None,
    }
    return render(request, "workload/path.html", context)


def timelines(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """One of the chosen days at a time, so that everyone shares a clock."""
    site, (ledger, context) = viewer.site, selected(request, viewer)
    days, day = ledger.dates(), _focus(request).get("day")
    if days:
        day = day if day in days else (ledger.dates("has_data") or days)[-1]
        page = Paginator(Report(site, ledger.shifts.filter(date=day)), SHIFTS_PER_PAGE).get_page(
            request.GET.get("page")
        )
        rows: list[Row] = list(page)
        stored = series_of(viewer.sees(ShiftSeries).defer("steps"), site, rows)
        charts = []
        for name in dict.fromkeys(row["shift"] for row in rows):
            crew = [row for row in rows if row["shift"] == name]
            links = [_link(viewer, row, f"{context['query']}&show={row['id']}") for row in crew]
            charts.append((name, timeline_charts.side_by_side(site, crew, stored, links)))
        place = days.index(day)
        context |= {
            "day": day,
            "day_before": days[place - 1] if place else None,
            "day_after": days[place + 1] if place + 1 < len(days) else None,
            "page": page,
            "charts": charts,
            "legend": [
                look
                for status, look in LOOKS.items()
                if status in USUAL or any(status.key in (row["status_seconds"] or ()) for row in rows)
            ],
        }
    return render(request, "workload/timelines.html", context)
