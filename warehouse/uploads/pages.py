from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.db.models import Max, Min
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from warehouse.floors.charts import floor_figure
from warehouse.periods import Period
from warehouse.runs.models import ACTIVE, Run
from warehouse.sites.access import Viewer
from warehouse.uploads import importing, receiving
from warehouse.uploads.examples import example_file
from warehouse.uploads.forms import MappingForm, UploadForm
from warehouse.uploads.models import Upload
from warehouse.uploads.previews import Preview
from warehouse.web.charts import ACCENT
from warehouse.web.forms import accepted, posted, reporting
from warehouse.workforce.models import Shift, overlapping

PER_PAGE, FLOORS_DRAWN = 50, 3


def uploads(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    initial = {"kind": request.GET.get("kind", "traces")}
    form, received = UploadForm(posted(request), request.FILES or None, initial=initial, site=viewer.site), []

    def receive() -> None:
        kind, plan = form.cleaned_data["kind"], form.cleaned_data["plan"]
        plan = plan if kind == Upload.Kind.ANCHORS else None  # the field is hidden for other kinds
        for file in form.cleaned_data["file"]:
            received.append(
                receiving.receive(
                    viewer.site, kind, file, form.options, plan=plan, user=request.user, held="preview" in request.POST
                )
            )

    if accepted(form, receive):
        code = viewer.site.code
        return (
            redirect("upload", code, received[0].pk)
            if len(received) == 1 or "preview" in request.POST
            else redirect("uploads", code)
        )
    page = Paginator(viewer.sees(Upload).select_related("run", "user"), PER_PAGE).get_page(request.GET.get("page"))
    context = {"form": form, "page": page, "working": any(each.run.is_active for each in page)}
    return render(request, "uploads/uploads.html", context)


def upload(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    found = get_object_or_404(viewer.sees(Upload).select_related("run", "user"), pk=pk)
    if found.awaits_choices:
        return HttpResponseClientRefresh() if "HX-Request" in request.headers else _preview(request, viewer, found)
    analysis = viewer.sees(Run).filter(kind=Run.Kind.ANALYSIS, state__in=ACTIVE).last()
    context: dict[str, Any] = {"upload": found, "analysis": analysis}
    first_ms, last_ms = found.blocks.published().aggregate(Min("first_ms"), Max("last_ms")).values()
    if first_ms is not None:
        period = Period.of_fixes(first_ms, last_ms)
        dates = viewer.sees(Shift).filter(overlapping(period)).aggregate(first=Min("date"), last=Max("date"))
        context |= {"period": period, "dates": dates}
    return render(request, "uploads/upload.html", context)


def _preview(request: HttpRequest, viewer: Viewer, found: Upload) -> HttpResponse:
    seen = receiving.preview_of(found)
    initial = {"remember": True} | seen.options
    form = MappingForm(posted(request), initial=initial, site=viewer.site, preview=seen)
    others = (
        viewer.sees(Upload).filter(run__state=Run.State.HELD, kind=found.kind, user=found.user).exclude(pk=found.pk)
    )

    def act() -> None:
        if "check" in request.POST:
            receiving.choose(found, form.options)
            return
        for each in [*others] * ("all" in request.POST):
            receiving.retry(each, form.options)
        receiving.retry(found, form.options)

    if accepted(form, act):
        return redirect("uploads", viewer.site.code) if "all" in request.POST else redirect(request.path)
    context = {
        "upload": found,
        "form": form,
        "preview": seen,
        "others": others.count(),
        "figures": _figures(viewer, seen),
    }
    return render(request, "uploads/preview.html", context)


def _figures(viewer: Viewer, seen: Preview) -> list[tuple[str, Any]]:
    floors, figures = {floor.code: floor for floor in viewer.site.floors.all()}, []
    for code in sorted({point["floor"] for point in seen.points})[:FLOORS_DRAWN]:
        xy_m = np.array([(point["x"], point["y"]) for point in seen.points if point["floor"] == code])
        look = {
            "type": "scatter",
            "mode": "markers",
            "name": "This file",
            "marker": {"size": 8 if len(xy_m) < 200 else 3, "color": ACCENT},
        }
        floor = floors.get(code) or (next(iter(floors.values())) if len(floors) == 1 else None)
        figure = floor_figure(floor, [look | dict(zip("xy", xy_m.T.tolist(), strict=True))], xy_m, zones=True)
        figure["layout"]["height"] = 420
        figures.append((code, figure))
    return figures


@require_POST
def undo_upload(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    found = get_object_or_404(viewer.sees(Upload), pk=pk)
    with reporting(request, f"{found.name} was undone."):
        importing.undo(found)
    return redirect("upload", viewer.site.code, pk)


@require_POST
def discard_upload(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    found = get_object_or_404(viewer.sees(Upload), pk=pk)
    with reporting(request, f"{found.name} was discarded."):
        receiving.discard(found)
    return redirect("uploads", viewer.site.code)


def rejected_rows(request: HttpRequest, viewer: Viewer, pk: int) -> FileResponse:
    found = get_object_or_404(viewer.sees(Upload), pk=pk)
    if not found.rejects:
        raise Http404
    return FileResponse(
        found.rejects.open("rb"), as_attachment=True, filename=f"rejected-{pk}.csv", content_type="text/csv"
    )


def template(request: HttpRequest, viewer: Viewer) -> HttpResponseBase:
    return example_file(request.GET.get("kind", "traces"))
