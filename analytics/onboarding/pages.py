from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analytics.onboarding.checklist import Checklist
from warehouse.runs.models import Run
from warehouse.sites.access import Viewer
from warehouse.uploads.models import Upload
from warehouse.uploads.questions import waiting_among

FILES_LISTED = 12


def checklist(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    steps, uploads = Checklist(viewer.site), viewer.sees(Upload)
    files = uploads.filter(live=False, worker=None, undone_at=None).select_related("run")
    files = files.exclude(imported_at=None, run__state__in=(Run.State.HELD, Run.State.FAILED))
    context = {"checklist": steps, "waiting": waiting_among(uploads), "files": files[:FILES_LISTED]}
    return render(request, "onboarding/checklist.html", context)
