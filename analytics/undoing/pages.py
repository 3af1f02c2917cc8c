from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from analytics.undoing.uploads import undo
from warehouse.sites.access import Viewer
from warehouse.uploads.models import Upload
from warehouse.web.forms import reporting


@require_POST
def undo_upload(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    found = get_object_or_404(viewer.sees(Upload), pk=pk)
    with reporting(request, f"{found.name} was undone."):
        undo(found)
    if request.POST.get("page") == "scale_plan":
        return redirect("scale_plan", viewer.site.code)
    return redirect("upload", viewer.site.code, pk)
