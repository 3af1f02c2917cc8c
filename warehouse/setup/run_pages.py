from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from warehouse.runs import queue
from warehouse.runs.models import Run
from warehouse.sites.access import Viewer
from warehouse.web.forms import reporting
from warehouse.web.paging import sorted_page_of

PER_PAGE = 50
COLUMNS = {"run": "kind", "cause": "reason", "accepted": "created_at", "state": "state", "outcome": "summary"}


def runs(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    page = sorted_page_of(request, viewer.sees(Run).select_related("upload"), PER_PAGE, **COLUMNS)
    return render(request, "runs/runs.html", {"page": page, "working": any(run.is_active for run in page)})


@require_POST
def analyse_now(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    queue.request_analysis(viewer.site, f"Asked for by {request.user}")
    messages.success(request, "All that is new or changed will be analysed.")
    return redirect("runs", viewer.site.code)


@require_POST
def retry_run(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, "The run will be tried again."):
        queue.retry(get_object_or_404(viewer.sees(Run), pk=pk))
    return redirect("runs", viewer.site.code)


def reload_when_finished(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Polled by a page whose figures are being worked out."""
    return HttpResponse(status=204) if queue.figures_are_coming(viewer.site) else HttpResponseClientRefresh()
