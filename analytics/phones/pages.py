"""A worker's recordings and models, for that worker and for admins."""

import re
from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from analytics.phones import personalising
from analytics.trained import choosing
from analytics.trained.models import Artifact, Choice
from analytics.training.pages import as_download
from analytics.undoing.uploads import undo_with_repeats
from analytics.workload.reanalysis import by_other_models, reanalyse
from mlcore.training.phones.suitability import GOAL_S
from warehouse.phones.models import Purpose, Recording
from warehouse.pushes.pages import connection_of
from warehouse.runs.models import Run
from warehouse.sites.access import Viewer
from warehouse.uploads import receiving, trials
from warehouse.uploads.forms import SeveralFiles
from warehouse.uploads.models import Upload
from warehouse.uploads.receiving_recordings import RecordingOptions, receive_recording
from warehouse.web.forms import posted, reporting, searched
from warehouse.web.paging import page_of
from warehouse.workforce.models import Worker
from warehouse.workforce.naming import without_stand_ins

PER_PAGE = 50


class RecordingForm(RecordingOptions):
    file = SeveralFiles(label="Recordings", help_text="The app's export as it is, or a CSV of time, ax, ay, az.")

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("purpose") == Purpose.SHIFT:
            given["length_m"] = None  # the field is hidden then
        if given.get("start") and len(given.get("file", ())) > 1:
            self.add_error("start", "Recordings with a start of their own go in one at a time.")


def _people(viewer: Viewer) -> QuerySet[Worker]:
    return without_stand_ins(viewer.sees(Worker)).select_related("site")


def personal_models(viewer: Viewer) -> QuerySet[Artifact]:
    return viewer.sees(Artifact).exclude(worker=None)


def phones(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    search = searched(request)
    found = _people(viewer).filter(Q(code__icontains=search) | Q(name__icontains=search))
    with_phone = Q(pk__in=viewer.sees(Recording).values("worker"))
    page = page_of(request, found.order_by(ExpressionWrapper(~with_phone, BooleanField()), "code"), PER_PAGE)
    seconds: dict[int, list[float]] = defaultdict(list)
    recordings: Any = personalising.with_training_seconds(viewer.sees(Recording).filter(worker__in=list(page)))
    for worker_id, taught_s in recordings.values_list("worker", "taught_s"):
        seconds[worker_id].append(taught_s)
    choices = viewer.sees(Choice).filter(worker__in=list(page), rolled_back_at=None).select_related("artifact")
    in_use = {choice.worker_id: choice.artifact for choice in choices.reverse()}
    rows = [(each, len(seconds[each.pk]), sum(seconds[each.pk]), in_use.get(each.pk)) for each in page]
    return render(request, "personal/phones.html", {"page": page, "rows": rows, "search": search, "goal_s": GOAL_S})


def phone(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    worker = get_object_or_404(_people(viewer), pk=pk)
    form = RecordingForm(posted(request), request.FILES or None)
    if form.is_valid():
        added = []
        for file in form.cleaned_data["file"]:
            try:
                added.append(receive_recording(worker, file, form.cleaned_data, request.user, held=True))
            except ValidationError as error:
                messages.error(request, " ".join(error.messages))
        trials.import_unless_surprising(added)
        return _to_added(worker, added)
    # Asked first, or a run that ends meanwhile would stay unfinished on a page that no longer refreshes.
    working = personalising.is_busy(worker)
    recordings = personalising.with_training_seconds(worker.recordings.select_related("upload"))
    latest = worker.uploads.filter(created_at__gt=timezone.now() - timedelta(days=1)).select_related("run")[:10]
    taken = {each.sha256 for each in latest if each.imported_at}
    context = {
        "worker": worker,
        "form": form,
        "page": page_of(request, recordings, PER_PAGE),
        "unfinished": [each for each in latest if not each.imported_at and each.sha256 not in taken],
        "taught_s": personalising.taught_s(worker),
        "goal_s": GOAL_S,
        "least_s": personalising.MIN_TAUGHT_S,
        "working": working,
        "asking": worker.uploads.filter(run__state=Run.State.HELD, question__has_key="agreement"),
        "added": _just_added(request, worker),
        "run": worker.runs.filter(kind=Run.Kind.PERSONALISING).first(),
        "artifacts": personal_models(viewer).filter(worker=worker),
        "current": Choice.current(viewer.site, worker),
        "previous": choosing.previous(viewer.site, worker),
        "connection": connection_of(request, worker),
        "others": by_other_models(viewer.site, worker.shifts.all(), tags=False).count(),
    }
    return render(request, "personal/phone.html", context)


def _to_added(worker: Worker, added: list[Upload]) -> HttpResponse:
    return redirect(reverse("phone", args=[worker.site.code, worker.pk], query={"added": [each.pk for each in added]}))


@require_POST
def answer_recording(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    """Adds or discards a recording that waits because it would change measured shifts."""
    worker, given = get_object_or_404(_people(viewer), pk=pk), request.POST.get("upload", "")
    waiting = list(worker.uploads.filter(pk__in=_ids([given]), run__state=Run.State.HELD))
    with reporting(request, ""):
        if not waiting:
            raise ValidationError("This recording was no longer waiting.")
        if "discard" in request.POST:
            receiving.discard(waiting.pop())
        else:
            trials.import_unless_surprising(waiting, {waiting[0]: request.POST.get("agreement", "")})
    return _to_added(worker, waiting)


def _ids(given: list[str]) -> list[int]:
    return [int(each) for each in given if re.fullmatch(r"[0-9]{1,18}", each)]


def _just_added(request: HttpRequest, worker: Worker) -> list[tuple[Upload, Recording | None]]:
    """The uploads that the address names, each with the recording that came of it, if any has yet."""
    ids = _ids(request.GET.getlist("added"))
    uploads = list(worker.uploads.filter(pk__in=ids, undone_at=None).select_related("run").order_by("id"))
    recordings = {
        each.upload_id: each for each in personalising.with_training_seconds(worker.recordings.filter(upload__in=ids))
    }
    return [(upload, recordings.get(upload.pk)) for upload in uploads]


@require_POST
def delete_recording(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    recording = get_object_or_404(viewer.sees(Recording).defer("data"), pk=pk)
    with reporting(request, "The recording was deleted."):
        undo_with_repeats(recording.upload)
    return redirect("phone", viewer.site.code, recording.worker_id)


@require_POST
def personalise(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    worker = get_object_or_404(_people(viewer), pk=pk)
    with reporting(request, ""):
        personalising.request_personalising(worker, f"Asked for by {request.user}")
    # On a phone, the progress lies below the form, and a refusal at the top.
    refused = getattr(request, "refused", False)
    return redirect(reverse("phone", args=[viewer.site.code, pk], fragment=None if refused else "live"))


@require_POST
def activate_personal_model(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    worker = get_object_or_404(_people(viewer), pk=pk)
    with reporting(request, "New shifts now get this model. Past ones keep their figures."):
        choosing.choose_as_posted(request, viewer.site, worker)
    return redirect("phone", viewer.site.code, pk)


@require_POST
def reanalyse_phone_shifts(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    worker = get_object_or_404(_people(viewer), pk=pk)
    with reporting(request, "Those shifts are being analysed again."):
        reanalyse(viewer.site, worker.shifts.all(), tags=False)
    return redirect("phone", viewer.site.code, pk)


def download_personal_model(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    return as_download(get_object_or_404(personal_models(viewer), pk=pk))


@require_POST
def delete_personal_model(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    artifact = get_object_or_404(personal_models(viewer), pk=pk)
    with reporting(request, "The model was deleted. A past shift keeps its figures unless its data or hours change."):
        choosing.delete_model(artifact)
    return redirect("phone", viewer.site.code, artifact.worker_id)
