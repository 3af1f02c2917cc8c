"""The drop area's form, and the answers to what its files ask. Both lead back to the page that they stand on."""

from typing import cast

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from warehouse.accounts.models import User
from warehouse.sites.access import Viewer
from warehouse.uploads import dropping, questions, receiving, trials
from warehouse.uploads.models import Upload
from warehouse.web.forms import reporting

PAGES_WITH_DROP_AREA = ("uploads", "checklist", "scale_plan")


def _back(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    page = request.POST.get("page")
    return redirect(page if page in PAGES_WITH_DROP_AREA else "uploads", viewer.site.code)


@require_POST
def drop_files(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if not (files := request.FILES.getlist("files")):
        messages.error(request, "Choose at least one file.")
    found = dropping.take_files(viewer.site, files, cast(User, request.user))
    for problem in found.problems:
        messages.error(request, problem)
    for remark in found.left_out:
        messages.warning(request, remark, extra_tags="warn")
    return _back(request, viewer)


@require_POST
def answer_upload(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    """Also acts on the files that the page listed as `alike`. With no `answer`, they are tried again as they are."""
    waiting = viewer.sees(Upload).select_related("run")
    alike = [int(each) for each in request.POST.getlist("alike") if each.isdecimal() and len(each) < 18]
    for upload in [get_object_or_404(waiting, pk=pk), *waiting.filter(pk__in=alike).order_by("id")]:
        with reporting(request, ""):
            if "discard" in request.POST:
                receiving.discard(upload)
                continue
            if "answer" in request.POST:
                questions.answer(upload, request.POST.get("option", ""), request.POST["answer"])
            trials.import_unless_surprising([upload], {upload: request.POST.get("agreement", "")})
    return _back(request, viewer)
