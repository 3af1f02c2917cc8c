"""Scaling a floor plan by two points, and placing it under the traces. It is saved and undone as an upload."""

from dataclasses import dataclass, replace

import numpy as np
from django import forms
from django.contrib import messages
from django.core.cache import cache
from django.core.files import File
from django.db.models.fields.files import FieldFile
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh
from PIL import Image

from warehouse.floors.models import Floor, FloorPlan, aisle_lines, with_twin
from warehouse.layouts.charts import aisle_trace, floor_figure
from warehouse.layouts.following import move_of
from warehouse.layouts.pages import chosen_floor
from warehouse.readers.problems import BadFile
from warehouse.runs.models import ACTIVE
from warehouse.sites.access import Viewer
from warehouse.traces import activity
from warehouse.traces.frames import Similarity
from warehouse.uploads import plans, receiving
from warehouse.uploads.forms import MAX_PLACE_M, checked_options
from warehouse.uploads.models import Upload
from warehouse.uploads.plans import Placement
from warehouse.web.charts import ACCENT, Figure
from warehouse.web.forms import accepted

MIN_APART_PX, HEIGHT_PX = 10, 460
POINT_COLOUR = "#d55e00"
POINTS_LOOK: dict[str, object] = {
    "type": "scatter",
    "mode": "lines+markers+text",
    "marker": {"size": 12, "symbol": "cross-thin", "line": {"color": POINT_COLOUR, "width": 2}},
    "line": {"color": POINT_COLOUR, "width": 1},
    "text": ["A", "B"],
    "textfont": {"color": POINT_COLOUR, "size": 16},
    "textposition": "middle left",
    "hoverinfo": "skip",
    "cliponaxis": False,
}


def _number(label: str, about: str = "", *, required: bool = True, limit: float = MAX_PLACE_M) -> forms.FloatField:
    return forms.FloatField(label=label, help_text=about, required=required, min_value=-limit, max_value=limit)


class PlanForm(forms.Form):
    a_x_px, a_y_px = _number("A, pixels from the left"), _number("A, pixels from the top")
    b_x_px, b_y_px = _number("B, pixels from the left"), _number("B, pixels from the top")
    distance_m = forms.FloatField(label="Distance from A to B (m)", min_value=0.1, max_value=100_000)
    a_x_m, a_y_m = _number("A on the floor, x (m)", required=False), _number("A on the floor, y (m)", required=False)
    rotation_deg = _number("Turn (°)", "Anticlockwise.", required=False, limit=360)
    mirrored = forms.BooleanField(label="Mirror the plan, as for traces whose y runs downwards", required=False)

    def clean(self) -> None:
        if not self.errors and abs(self.points_px[1] - self.points_px[0]) < MIN_APART_PX:
            raise forms.ValidationError("A and B are too close to give a scale. Choose points that are far apart.")
        if not self.errors and (self.cleaned_data["a_x_m"] is None) != (self.cleaned_data["a_y_m"] is None):
            raise forms.ValidationError("Give both x and y of A on the floor, or neither.")

    @property
    def points_px(self) -> list[complex]:
        return [complex(self.cleaned_data[f"{name}_x_px"], self.cleaned_data[f"{name}_y_px"]) for name in "ab"]

    def placement(self, size_px: tuple[int, int], centre_m: complex | None) -> Placement:
        """Without a place for A, the plan's middle goes to `centre_m`, or else its corner to 0, 0."""
        given, (a_px, b_px) = self.cleaned_data, self.points_px
        width_m = size_px[0] * given["distance_m"] / abs(b_px - a_px)
        at_origin = Placement(width_m, 0j, given["rotation_deg"] or 0, "y" if given["mirrored"] else "")
        if given["a_x_m"] is not None:
            return replace(
                at_origin, corner_m=complex(given["a_x_m"], given["a_y_m"]) - at_origin.on_floor(a_px, size_px)
            )
        if centre_m is not None:
            return replace(at_origin, corner_m=centre_m - at_origin.on_floor(complex(*size_px) / 2, size_px))
        return at_origin


@dataclass(frozen=True)
class _Editor:
    """The image of `upload`, which either waits for its scale or is the floor's plan, over what the floor has."""

    upload: Upload
    stored: FieldFile
    image: Image.Image
    size_px: tuple[int, int]
    floor: Floor | None
    visited_m: np.ndarray

    @classmethod
    def of(cls, upload: Upload, floor: Floor | None) -> "_Editor":
        stored = upload.plan if upload.imported_at else upload.file
        image, size_px = cache.get_or_set(f"plan-{stored.name}", lambda: plans.reduced(stored))  # type: ignore[misc]
        visited_m = activity.recent_places(upload.site, with_twin(floor) if floor else [])
        return cls(upload, stored, image, size_px, floor, visited_m)

    def placement(self, form: PlanForm) -> Placement:
        edges_m = [np.percentile(axis, [1, 99]) for axis in (self.visited_m.real, self.visited_m.imag) if len(axis)]
        return form.placement(self.size_px, complex(*np.mean(edges_m, axis=1)) if edges_m else None)

    def image_figure(self, points_px: list[complex]) -> Figure:
        width, height = self.size_px
        image = {"source": plans.as_address(self.image), "xref": "x", "yref": "y", "x": 0, "y": 0, "layer": "below"}
        axis = {"showgrid": False, "title": {"text": "pixels"}}
        layout = {
            "height": HEIGHT_PX,
            "dragmode": "pan",
            "images": [image | {"sizex": width, "sizey": height, "sizing": "stretch"}],
            "xaxis": axis | {"range": [0, width]},
            "yaxis": axis | {"range": [height, 0], "scaleanchor": "x"},
        }
        return {"data": [_points_trace(points_px)], "layout": layout, "zoomable": True}

    def floor_figure(self, form: PlanForm | None) -> Figure:
        """With the plan where a valid form puts it. The last trace has the points A and B."""
        xy_m, new_plan, points_m = np.c_[self.visited_m.real, self.visited_m.imag], None, []
        if form:
            placement = self.placement(form)
            new_plan = (
                placement.bounds(self.size_px),
                plans.as_address(self.image, placement.rotation_deg, placement.flip),
            )
            points_m = [placement.on_floor(each, self.size_px) for each in form.points_px]
        dots = {"type": "scatter", "mode": "markers", "marker": {"size": 3, "color": ACCENT}, "hoverinfo": "skip"}
        aisles = aisle_lines(with_twin(self.floor) if self.floor else [])
        traces = [dots | {"x": xy_m[:, 0].tolist(), "y": xy_m[:, 1].tolist()}, aisle_trace(aisles)]
        figure = floor_figure(self.floor, traces, xy_m, zones=True, new_plan=new_plan)
        figure["data"].append(_points_trace(points_m))
        figure["layout"] |= {"height": HEIGHT_PX, "showlegend": False}
        return figure

    def save(self, form: PlanForm, request: HttpRequest) -> None:
        site, floor = self.upload.site, self.floor.code if self.floor else ""
        options = checked_options(site, self.placement(form).options | {"floor": floor})
        if not self.upload.imported_at:
            receiving.retry(self.upload, options)
            return
        name = self.upload.name if self.upload.kind == Upload.Kind.PLAN else "Floor plan"
        with self.stored.storage.open(str(self.stored.name)) as file:
            receiving.receive(site, Upload.Kind.PLAN, File(file, name), options, user=request.user)


def _points_trace(points: list[complex]) -> dict[str, object]:
    return POINTS_LOOK | {"x": [each.real for each in points], "y": [each.imag for each in points]}


def scale_plan(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Shows the waiting image that `upload` names, or else the floor's plan."""
    floor, floors = chosen_floor(request, viewer)
    own = viewer.sees(Upload).filter(kind=Upload.Kind.PLAN, imported_at=None).select_related("run")
    is_saving = own.filter(run__state__in=ACTIVE).exists()
    if "HX-Request" in request.headers and not request.GET.keys() & PlanForm.base_fields.keys():
        return HttpResponse(status=204) if is_saving else HttpResponseClientRefresh()
    waiting = [each for each in own if each.awaits_choices]
    plan = FloorPlan.objects.filter(floor__in=with_twin(floor) if floor else []).order_by("upload_id").last()
    upload = next((each for each in waiting if str(each.pk) == request.GET.get("upload")), None)
    upload = upload or (plan.upload if plan else next(iter(waiting), None))
    # Pixels mean nothing on another image than the one that was shown.
    if "image" in request.POST and (upload is None or str(upload.pk) != request.POST["image"]):
        messages.error(request, "The plan has changed since you opened the page, so your points were not used.")
        return redirect(request.get_full_path())
    context: dict[str, object] = {"floor": floor, "floors": floors, "upload": upload, "is_saving": is_saving}
    context |= {"others": [each for each in waiting if each != upload]}
    if upload is None or (is_saving and request.method != "POST"):
        return render(request, "uploads/scale_plan.html", context)
    try:
        editor = _Editor.of(upload, floor)
    except BadFile as error:
        return render(request, "uploads/scale_plan.html", context | {"problem": error})
    return _edit(request, editor, _as_it_lies(plan, editor.size_px) if plan and upload.imported_at else None, context)


def _as_it_lies(plan: FloorPlan, size_px: tuple[int, int]) -> dict[str, float]:
    """A and B are the ends of its lower edge."""
    points = {"a_x_px": 0, "a_y_px": size_px[1], "b_x_px": size_px[0], "b_y_px": size_px[1]}
    move = move_of(plan)
    place = dict(zip(("a_x_m", "a_y_m"), move.point(plan.left_m, plan.bottom_m), strict=True))
    turn = {"rotation_deg": round(move.rotation_deg, 3), "mirrored": move.flipped} if move != Similarity() else {}
    return points | place | turn | {"distance_m": round(plan.width_m * move.factor, 3)}


def _edit(
    request: HttpRequest, editor: _Editor, stored: dict[str, float] | None, context: dict[str, object]
) -> HttpResponse:
    if "HX-Request" in request.headers:  # the script asks where these values would put the plan
        form = PlanForm(request.GET)
        figure = editor.floor_figure(form if form.is_valid() else None)
        return JsonResponse({"layout": figure["layout"], "points": figure["data"][-1]})
    form = PlanForm(request.POST if request.method == "POST" else stored)
    if request.method == "POST" and "show" not in request.POST and accepted(form, lambda: editor.save(form, request)):
        query = {"floor": editor.floor.code} if editor.floor and editor.floor.code else None
        return redirect(reverse("scale_plan", args=[editor.upload.site.code], query=query))
    valid = form if form.is_valid() else None
    context |= {"form": form, "size_px": editor.size_px, "has_traces": len(editor.visited_m) > 0}
    context |= {"image": editor.image_figure(form.points_px if valid else []), "figure": editor.floor_figure(valid)}
    return render(request, "uploads/scale_plan.html", context)
