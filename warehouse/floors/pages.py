from typing import Any

import numpy as np
import polars as pl
from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from warehouse.floors import aisles, changes
from warehouse.floors.charts import aisle_trace, bin_trace, floor_figure, one_way_trace
from warehouse.floors.models import Aisle, Floor, Zone, current_zones, same_floors, with_twin
from warehouse.jobs.locations import location_map
from warehouse.sites.access import Viewer
from warehouse.traces import activity
from warehouse.web.forms import accepted, posted, reporting

AISLES_PER_PAGE = 30


class Drawing(forms.Form):
    corners = forms.JSONField(widget=forms.HiddenInput, error_messages={"required": "Click on the plan first."})


class AisleForm(Drawing):
    one_way = forms.BooleanField(label="One-way, in the order of the points", required=False)


class ZoneForm(Drawing):
    name = forms.CharField(max_length=100, help_text="It replaces a zone of the same name.")
    kind = forms.ChoiceField(
        choices=Zone.Kind.choices,
        help_text="A tag that stays in a charger zone is docked. No position in a private zone is stored.",
    )

    def clean_corners(self) -> Any:
        match corners := self.cleaned_data["corners"]:
            case [[left, bottom], [right, top]]:
                return [[left, bottom], [right, bottom], [right, top], [left, top]]
        return corners


def chosen_floor(request: HttpRequest, viewer: Viewer) -> tuple[Floor | None, list[Floor]]:
    """The one in the address or else the first, and all that there are to choose from."""
    floors = list(viewer.sees(Floor).select_related("site"))
    floors = floors[1:] if same_floors(viewer.site) else floors
    return next(
        (each for each in floors if each.code == request.GET.get("floor")), floors[0] if floors else None
    ), floors


def floors(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    floor, others = chosen_floor(request, viewer)
    form, code = ZoneForm(posted(request)), floor.code if floor else ""
    if accepted(
        form,
        lambda: changes.save_zone(
            viewer.site, code, *(form.cleaned_data[each] for each in ("name", "kind", "corners"))
        ),
    ):
        messages.success(request, "The zone was saved.")
        return redirect(request.get_full_path())
    context: dict[str, Any] = {"floor": floor, "floors": others, "form": form}
    if floor:
        ids = with_twin(floor)
        context |= {
            "zones": current_zones(Zone.objects.filter(floor__in=ids)),
            "figure": _with_places(floor, ids),
        }
    return render(request, "floors/floors.html", context)


def _with_places(floor: Floor, ids: list[int], *traces: dict[str, Any]) -> dict[str, Any]:
    """Where tags have lately been shows where to draw, also without a plan."""
    at_m = activity.recent_places(floor.site, ids)
    dots = {"type": "scatter", "mode": "markers", "name": "Where tags were lately", "hoverinfo": "skip"}
    dots |= {"x": at_m.real.tolist(), "y": at_m.imag.tolist(), "marker": {"size": 3, "color": "rgba(110,118,128,0.35)"}}  # type: ignore[dict-item]
    seen_m = np.concatenate([np.array([each["x"], each["y"]], float).T for each in (dots, *traces)])
    return floor_figure(floor, [dots, *traces], seen_m, zones=not traces, named=not traces)


def draw_aisles(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    floor, others = chosen_floor(request, viewer)
    form, ids = AisleForm(posted(request)), with_twin(floor) if floor else []
    lines = aisles.aisle_lines(ids)

    def add() -> None:
        corners = aisles.as_meant(form.cleaned_data["corners"], lines)
        aisles.add_aisles(viewer.site, floor.code if floor else "", corners, form.cleaned_data["one_way"])

    if accepted(form, add):
        messages.success(request, "The aisle was added.")
        return redirect(request.get_full_path())
    context: dict[str, Any] = {"floor": floor, "floors": others, "form": form}
    if floor:
        from mlcore.routing.aisles import Aisles

        bins = location_map(viewer.site).filter(
            pl.col("floor").is_in(list(Floor.objects.filter(pk__in=ids).values_list("code", flat=True)))
        )
        listed = aisles.current_aisles(Aisle.objects.filter(floor__in=ids)).reverse()
        context |= {
            "figure": _with_places(floor, ids, aisle_trace(lines), one_way_trace(lines), bin_trace(bins)),
            "page": Paginator(listed, AISLES_PER_PAGE).get_page(request.GET.get("page")),
            "network": Aisles(lines) if lines else None,
            "bins": len(bins),
        }
    return render(request, "floors/aisles.html", context)


@require_POST
def delete_aisle(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    aisle = get_object_or_404(viewer.sees(Aisle), pk=pk)
    with reporting(request, "The aisle was removed."):
        aisles.delete_aisle(aisle)
    return redirect(f"{reverse('draw_aisles', args=[viewer.site.code])}?{urlencode({'floor': aisle.floor.code})}")


@require_POST
def delete_zone(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    zone = get_object_or_404(viewer.sees(Zone), pk=pk)
    with reporting(request, f"The zone “{zone}” was removed."):
        changes.delete_zone(zone)
    return redirect(f"{reverse('floors', args=[viewer.site.code])}?{urlencode({'floor': zone.floor.code})}")


def floor_plan(request: HttpRequest, viewer: Viewer, pk: int) -> FileResponse:
    plan = get_object_or_404(viewer.sees(Floor), pk=pk).plan
    if plan is None:
        raise Http404
    return FileResponse(plan.upload.plan.open("rb"), content_type=plan.content_type)
