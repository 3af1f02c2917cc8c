"""The overview of one site, and the list of all."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from analytics.briefing import charts
from analytics.briefing.briefing import Briefing
from analytics.briefing.periods import last_week, opening_week, week_of
from analytics.briefing.totals import RIDDEN_MM, total_of
from analytics.reporting.workload import DISTANCE_MM, by_group
from analytics.workload.charts import totals
from analytics.workload.page_state import Focus, PageState
from analytics.workload.pages import MENUS
from warehouse.audit.recording import record
from warehouse.setup.site_pages import NewSiteForm
from warehouse.sites.access import Viewer, ended_memberships, not_for_kiosks, sites_of, viewer_for
from warehouse.traces.models import Tag
from warehouse.web.charts import Figure
from warehouse.web.forms import posted
from warehouse.workforce.stand_ins import never_assigned

SUSPECT_RIDDEN_PER_WALKED = 20


def overview(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if viewer.worker_id:
        return redirect(reverse("worker", args=[viewer.site.code, viewer.public_worker_id], query=request.GET))
    day = Focus.of(request)["day"]
    state = PageState(request, viewer, opens_on=week_of(day) if day else opening_week(viewer))
    briefing = Briefing.of(viewer, state.chosen)
    crews = briefing.shifts.now if briefing.shifts and not (state.narrowing or viewer.totals_only) else []
    is_unranked = briefing.total["mean_distance_m"] is None and not briefing.is_from_jobs
    context = {
        "trend": briefing.has_walking and not briefing.parts and _trend(state),
        "briefing": briefing,
        "is_last_week": briefing.periods and briefing.periods.now == last_week(viewer.site),
        "figure": briefing.parts and charts.waterfall(briefing.parts),
        "mostly_ridden": total_of(crews, RIDDEN_MM) > SUSPECT_RIDDEN_PER_WALKED * total_of(crews, DISTANCE_MM),
        "unassigned": never_assigned(viewer.sees(Tag)).count() if viewer.is_admin and is_unranked else 0,
    }
    menus = () if briefing.is_from_jobs else MENUS
    return render(request, "briefing/overview.html", state.context(menus) | context)


def _trend(state: PageState) -> Figure | None:
    """For a period that has no change to explain, such as a site's first week."""
    site, charted = state.viewer.site, ("date", "mean_distance_m", "distance_m", "at_least")
    days = by_group(site, state.shifts, "day", only=charted, team_totals=state.viewer.totals_only)
    has_trend = sum(day.mean_distance_m is not None for day in days) > 1
    return totals.trend(site, list(days), charts.HEIGHT) if has_trend else None


@not_for_kiosks
def site_list(request: HttpRequest) -> HttpResponse:
    form = NewSiteForm(posted(request))
    if form.is_bound and not request.user.is_superuser:
        raise PermissionDenied
    if form.is_valid():
        form.instance.retention_chosen = True
        return redirect("checklist", form.save().code)
    viewers = [viewer_for(request.user, site.code) for site in sites_of(request.user)]
    briefings = [Briefing(viewer, opening_week(viewer)) for viewer in viewers]
    context = {"briefings": briefings, "left": ended_memberships(request.user), "form": form}
    response = render(request, "sites/list.html", context)
    for each in briefings:
        if each.has_figures:
            record(each.viewer, request, response, each.viewer.worker_id)
    return response
