"""The overview."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from analytics.workload.people_pages import workers
from warehouse.sites.access import Viewer


def overview(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if viewer.worker_id:
        return redirect(reverse("worker", args=[viewer.site.code, viewer.public_worker_id], query=request.GET))
    return workers(request, viewer)
