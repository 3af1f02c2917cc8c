"""The page of a site's findings."""

from django import forms
from django.contrib import messages
from django.db.models import Case, When
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from analytics.alignment import decisions
from analytics.alignment.charts import learnt_figure
from analytics.alignment.models import BY_KIND, IN_EFFECT, NIGHTLY, PERSONAL, UNDER_WAY, Finding, SiteAlignment
from analytics.alignment.upkeep import is_aligning
from warehouse.runs.models import Run
from warehouse.sites.access import Viewer
from warehouse.web.confirming import CAME_FROM
from warehouse.web.editing import EditForm, edit_page
from warehouse.web.forms import reporting
from warehouse.web.paging import page_of

Kind, State = Finding.Kind, Finding.State
PER_PAGE = 50
WAITING_FIRST = Case(When(state=State.REVIEW, then=0), When(state=State.OPEN, then=1), default=2)


class NightlyForm(EditForm, forms.ModelForm):
    class Meta:
        model = SiteAlignment
        fields = NIGHTLY


def findings(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    site, rows = viewer.site, viewer.sees(Finding).defer("sources")
    alignment = SiteAlignment.of(site)
    floors = list(site.floors.filter(pk__in=alignment.places.get("floors", {})))
    floor = next((each for each in floors if each.code == request.GET.get("floor")), floors[0] if floors else None)
    people = rows.filter(kind__in=PERSONAL).order_by(WAITING_FIRST, "-start__date", "subject", "start")
    latest_run = site.runs.filter(kind=Run.Kind.ALIGNMENT).first()
    context = {
        "alignment": alignment,
        "working": is_aligning(site),
        "links_under_way": people.filter(state__in=UNDER_WAY).count(),
        "has_failed": latest_run and latest_run.state == Run.State.FAILED,
        "of_site": rows.exclude(kind__in=PERSONAL).order_by(BY_KIND, "floor", "id"),
        "page": page_of(request, people, PER_PAGE),
        "people_count": people.filter(kind=Kind.WEARER, sure=True).order_by().values("subject").distinct().count(),
        "bin_count": sum(len(own["bins"]) for own in alignment.places.get("floors", {}).values()),
        "sure": decisions.sure_counts(site),
        "can_undo": decisions.undoable_findings(site).exists(),
        "floor": floor,
        "floors": floors,
        "figure": floor and learnt_figure(alignment, floor),
        "nightly": NightlyForm(instance=alignment),
    }
    return render(request, "alignment/findings.html", context)


def reload_when_aligned(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Polled by a page that waits for findings."""
    return HttpResponse(status=204) if is_aligning(viewer.site) else HttpResponseClientRefresh()


@require_POST
def accept_findings(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    link_people, map_is_true = "link_people" in request.POST, "map_is_true" in request.POST
    if applied := decisions.accept_sure(viewer.site, link_people=link_people, map_is_true=map_is_true):
        _report(request, f"Accepted: {decisions.in_words(applied)}")
    elif decisions.sure_findings(viewer.site).filter(kind__in=(Kind.WEARER, Kind.SCALE)).exists():
        messages.warning(request, "Nothing was accepted. People and the scale each need their tick.", extra_tags="warn")
    else:
        messages.warning(request, "Nothing was left to accept. It may have been decided meanwhile.", extra_tags="warn")
    return _back(request, viewer)


@require_POST
def undo_findings(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    _report(request, f"Undone: {decisions.in_words(decisions.undo_all(viewer.site))}")
    return _back(request, viewer)


@require_POST
def accept_finding(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    finding = get_object_or_404(viewer.sees(Finding), pk=pk)
    with reporting(request, ""):
        decisions.accept(finding, map_is_true="map_is_true" in request.POST)
        _report(request, f"Accepted: {decisions.in_words([finding])}")
    return _back(request, viewer)


@require_POST
def undo_finding(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    finding = get_object_or_404(viewer.sees(Finding), pk=pk)
    verb = "Undone" if finding.state in IN_EFFECT else "Dismissed"
    with reporting(request, ""):
        decisions.decline(finding)
        _report(request, f"{verb}: {decisions.in_words([finding])}")
    return _back(request, viewer)


@require_POST
@edit_page
def nightly_findings(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = NightlyForm(request.POST, instance=SiteAlignment.of(viewer.site))
    if form.is_valid():  # two people cannot both change a tick in different ways
        _report(request, decisions.choose_nightly(viewer.site, form.edits))
    return _back(request, viewer)


def _report(request: HttpRequest, done: str) -> None:
    """To the admin and to the access log."""
    request.changed = done  # type: ignore[attr-defined]
    messages.success(request, f"{done}.")


def _back(request: HttpRequest, viewer: Viewer) -> HttpResponseRedirect:
    """Findings are decided on several pages."""
    address = request.POST.get(CAME_FROM) or request.headers.get("Referer", "")
    if url_has_allowed_host_and_scheme(address, request.get_host()) and not address.endswith(request.path):
        return HttpResponseRedirect(address)
    return redirect("findings", viewer.site.code)
