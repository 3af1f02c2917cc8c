from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analytics.privacy.one_worker import archive_of, erase
from warehouse.floors.models import Zone
from warehouse.layouts.zones import purge_past
from warehouse.sites.access import Viewer
from warehouse.sites.models import PRIVACY, Site
from warehouse.web.editing import EditForm, edit_page
from warehouse.web.forms import accepted, posted, refuse, reporting
from warehouse.workforce.changes import save_site
from warehouse.workforce.models import Worker


class PrivacyForm(EditForm, forms.ModelForm):
    class Meta:
        model = Site
        fields = PRIVACY


@edit_page
def privacy(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = PrivacyForm(posted(request), instance=Site.objects.get(pk=viewer.site.pk))
    form.instance.retention_chosen = True
    if accepted(form, lambda: save_site(form.instance)):
        messages.success(request, "Saved.")
        return redirect("privacy", viewer.site.code)
    return render(
        request,
        "privacy/privacy.html",
        {"form": form, "zones": viewer.site.zone_versions.at().filter(kind=Zone.Kind.PRIVATE)},
    )


@require_POST
def purge_zone(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, "Earlier positions in that zone are being deleted."):
        purge_past(get_object_or_404(viewer.sees(Zone), pk=pk))
    return redirect("privacy", viewer.site.code)


def export_worker(request: HttpRequest, viewer: Viewer, pk: int) -> FileResponse:
    worker = get_object_or_404(viewer.sees(Worker), pk=pk)
    return FileResponse(archive_of(worker), as_attachment=True, filename=f"{viewer.site.code}-worker-{pk}.zip")


@require_POST
def erase_worker(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    worker = get_object_or_404(viewer.sees(Worker), pk=pk)
    if request.POST.get("code", "").strip() != worker.code:
        refuse(request, "Nothing was erased. Type the worker's id to confirm.")
        return redirect("person", viewer.site.code, pk)
    erase(worker)
    messages.success(request, "The worker was erased. Take them out of the files that you upload, too.")
    return redirect("people", viewer.site.code)
