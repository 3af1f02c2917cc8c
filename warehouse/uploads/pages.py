from django.core.paginator import Paginator
from django.db.models import Max, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from warehouse.periods import Period
from warehouse.runs.models import ACTIVE, Run
from warehouse.sites.access import Viewer
from warehouse.uploads import importing, receiving
from warehouse.uploads.forms import OptionsForm, UploadForm
from warehouse.uploads.models import Upload
from warehouse.web.forms import accepted, posted, reporting
from warehouse.workforce.models import Shift, overlapping

PER_PAGE = 50


def uploads(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = UploadForm(posted(request), request.FILES or None, initial={"kind": request.GET.get("kind", "traces")})
    received = []

    def receive() -> None:
        kind, plan = form.cleaned_data["kind"], form.cleaned_data["plan"]
        plan = plan if kind == Upload.Kind.ANCHORS else None  # the field is hidden for other kinds
        for file in form.cleaned_data["file"]:
            received.append(receiving.receive(viewer.site, kind, file, form.options, plan=plan, user=request.user))

    if accepted(form, receive):
        code = viewer.site.code
        return redirect("upload", code, received[0].pk) if len(received) == 1 else redirect("uploads", code)
    page = Paginator(viewer.sees(Upload).select_related("run", "user"), PER_PAGE).get_page(request.GET.get("page"))
    context = {"form": form, "page": page, "working": any(each.run.is_active for each in page)}
    return render(request, "uploads/uploads.html", context)


def upload(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    found = get_object_or_404(viewer.sees(Upload).select_related("run", "user"), pk=pk)
    form = OptionsForm(posted(request), initial=found.options)
    if accepted(form, lambda: receiving.retry(found, form.options)):
        return redirect("upload", viewer.site.code, pk)
    analysis = viewer.sees(Run).filter(kind=Run.Kind.ANALYSIS, state__in=ACTIVE).last()
    context = {"upload": found, "form": form, "analysis": analysis}
    first_ms, last_ms = found.blocks.published().aggregate(Min("first_ms"), Max("last_ms")).values()
    if first_ms is not None:
        period = Period.of_fixes(first_ms, last_ms)
        dates = viewer.sees(Shift).filter(overlapping(period)).aggregate(first=Min("date"), last=Max("date"))
        context |= {"period": period, "dates": dates}
    return render(request, "uploads/upload.html", context)


@require_POST
def undo_upload(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    found = get_object_or_404(viewer.sees(Upload), pk=pk)
    with reporting(request, f"{found.name} was undone."):
        importing.undo(found)
    return redirect("upload", viewer.site.code, pk)
