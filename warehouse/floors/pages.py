from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from warehouse.floors.charts import floor_figure
from warehouse.floors.models import Floor, in_current_layout
from warehouse.sites.access import Viewer


def floors(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    shown = [
        (floor, anchors, floor_figure(floor) if anchors else None)
        for floor in viewer.sees(Floor).select_related("site")
        for anchors in [list(in_current_layout(floor.anchors.all()))]
    ]
    return render(request, "floors/floors.html", {"floors": shown})


def floor_plan(request: HttpRequest, viewer: Viewer, pk: int) -> FileResponse:
    plan = get_object_or_404(viewer.sees(Floor), pk=pk).plan
    if plan is None:
        raise Http404
    return FileResponse(plan.upload.plan.open("rb"), content_type=plan.content_type)
