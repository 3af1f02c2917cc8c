from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from analytics.trained import choosing
from analytics.trained.models import SITE_METHODS, Artifact, Choice
from analytics.training.training import request_training
from analytics.workload.reanalysis import by_other_models, reanalyse
from analytics.workload.selection import Selection
from mlcore.methods import method_title
from mlcore.model_file import read_model
from warehouse.labels.models import LabelledPath, in_force
from warehouse.runs.models import Run
from warehouse.sites.access import Viewer
from warehouse.web.forms import accepted, posted, reporting

HISTORY = 10


class ModelFileForm(forms.Form):
    file = forms.FileField(label="Model file", help_text="One that was downloaded here, or made by footwork train.")


def site_models(viewer: Viewer) -> QuerySet[Artifact]:
    return viewer.sees(Artifact).filter(worker=None)


def models(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    site, form, added = viewer.site, ModelFileForm(posted(request), request.FILES or None), []
    if accepted(form, lambda: added.append(choosing.add_model(site, form.cleaned_data["file"]))):
        messages.success(request, "The model was added. It is not in use until you activate it.")
        return redirect("model", site.code, added[0].pk)
    context = {
        "form": form,
        "current": Choice.current(site),
        "previous": choosing.previous(site),
        "choices": [(each.version, str(each), each) for each in site_models(viewer)]
        + [(name, method_title(name), None) for name in SITE_METHODS],
        "history": viewer.sees(Choice).filter(worker=None).select_related("artifact", "user")[:HISTORY],
        "paths": in_force(viewer.sees(LabelledPath)).aggregate(count=Count("id"), length_m=Sum("length_m")),
        "run": viewer.sees(Run).filter(kind=Run.Kind.TRAINING).first(),
        "others": by_other_models(site, site.shifts.all()).count(),
    }
    return render(request, "trained/models.html", context)


def model(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    artifact, current = get_object_or_404(site_models(viewer), pk=pk), Choice.current(viewer.site)
    context = {
        "artifact": artifact,
        "current": current,
        "in_use": current.artifact == artifact,
        "calibration": read_model(artifact.read()).calibration,
        "facts": [
            (key.replace("_", " "), value)
            for key, value in artifact.provenance.items()
            if not isinstance(value, dict) and key != "left_out"
        ],
    }
    return render(request, "trained/model.html", context)


def download_model(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    return as_download(get_object_or_404(site_models(viewer), pk=pk))


def as_download(artifact: Artifact) -> HttpResponse:
    disposition = str(content_disposition_header(True, f"{artifact}.safetensors"))
    return HttpResponse(artifact.read(), "application/octet-stream", headers={"Content-Disposition": disposition})


@require_POST
def train_model(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with reporting(request, "Training has begun. You can leave this page."):
        request_training(viewer.site, f"Asked for by {request.user}")
    return redirect("models", viewer.site.code)


@require_POST
def activate_model(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with reporting(
        request, "New shifts now get this model. Past ones keep their figures until you analyse them again."
    ):
        choosing.choose_as_posted(request, viewer.site)
    return redirect("models", viewer.site.code)


@require_POST
def reanalyse_shifts(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    with reporting(request, "Those shifts are being analysed again."):
        if not reanalyse(viewer.site, Selection(viewer, request.POST).shifts()):
            raise ValidationError("No shift on those dates has figures from another model.")
        return redirect("models", viewer.site.code)
    typed = {name: request.POST[name] for name in ("from", "to") if request.POST.get(name)}
    return redirect(reverse("models", args=[viewer.site.code], query=typed))
