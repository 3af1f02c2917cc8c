from collections.abc import Callable
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl
from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Min
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from warehouse.floors.models import Aisle, Floor, LayoutChange, Zone, ZoneVersion, aisle_lines, same_floors, with_twin
from warehouse.jobs.locations import location_map
from warehouse.layouts import aisles, zones
from warehouse.layouts.charts import aisle_trace, bin_trace, floor_figure, one_way_trace
from warehouse.layouts.dating import effect_in_words
from warehouse.layouts.following import move_of, moved_image
from warehouse.periods import ALWAYS, Period
from warehouse.sites.access import Viewer
from warehouse.traces import activity
from warehouse.traces.frames import Similarity
from warehouse.validity import Validity
from warehouse.web.forms import accepted, cleaned, posted, refuse
from warehouse.web.paging import page_of
from warehouse.web.validity import ValidityForm

AISLES_PER_PAGE = 30
Kind = LayoutChange.Kind


class Drawing(ValidityForm):
    corners = forms.JSONField(widget=forms.HiddenInput, error_messages={"required": "Click on the plan first."})


class AisleForm(Drawing):
    one_way = forms.BooleanField(label="One-way, in the order of the points", required=False)
    typed = forms.JSONField(widget=forms.HiddenInput, required=False)  # the indexes of the corners that were typed

    def clean_typed(self) -> list[Any]:
        return self.cleaned_data["typed"] if isinstance(self.cleaned_data["typed"], list) else []


class ZoneForm(Drawing):
    name = forms.CharField(max_length=100, help_text="With the name of a zone, this redraws it.")
    kind = forms.ChoiceField(
        choices=[("", "As it is, or Area if it is new"), *Zone.Kind.choices],
        required=False,
        help_text="A tag that stays in a charger zone is docked. No position in a private zone is stored.",
    )

    def clean_corners(self) -> Any:
        match corners := self.cleaned_data["corners"]:
            case [[left, bottom], [right, top]]:
                return [[left, bottom], [right, bottom], [right, top], [left, top]]
        return corners


class RenameForm(forms.Form):
    zone = forms.ModelChoiceField(Zone.objects.none())
    new_name = forms.CharField(max_length=100, help_text="Its past goes by the new name too.")


class Moment(forms.Form):
    at = forms.DateTimeField(required=False)


def chosen_time(request: HttpRequest) -> datetime | None:
    """The time in the address whose layout is to be shown. One that makes no sense is ignored."""
    (form := Moment(request.GET)).is_valid()
    at = form.cleaned_data.get("at")
    return at if at and ALWAYS.start <= at < ALWAYS.end else None


def dated_at(at: datetime | None) -> dict[str, Any]:
    """A form's initial values, so that a change made while looking at another time holds from then."""
    return {"since": timezone.make_naive(at)} if at and at > ALWAYS.start else {}


def chosen_floor(request: HttpRequest, viewer: Viewer) -> tuple[Floor | None, list[Floor]]:
    """The one in the address or else the first, and all that there are to choose from."""
    floors = list(viewer.sees(Floor).select_related("site"))
    floors = floors[1:] if same_floors(viewer.site) else floors
    return next(
        (each for each in floors if each.code == request.GET.get("floor")), floors[0] if floors else None
    ), floors


def floors(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    site, at, (floor, others) = viewer.site, chosen_time(request), chosen_floor(request, viewer)
    ids, is_renaming = with_twin(floor) if floor else [], "new_name" in request.POST
    form = ZoneForm(None if is_renaming else posted(request), initial=dated_at(at))
    renaming = RenameForm(posted(request, "new_name"))
    renaming.fields["zone"].queryset = viewer.sees(Zone).filter(floor__in=ids)  # type: ignore[attr-defined]

    def save() -> None:
        name, kind, corners = (form.cleaned_data[each] for each in ("name", "kind", "corners"))
        validity = Validity.given(site, form.cleaned_data)
        _, periods = zones.save_zone(site, _floor_of_zone(floor, name), name, kind, corners, validity)
        messages.success(request, f"The zone was saved. {effect_in_words(site, periods)}")

    def rename() -> None:
        zones.rename_zone(renaming.cleaned_data["zone"], renaming.cleaned_data["new_name"])
        messages.success(request, "The zone was renamed.")

    if accepted(form, save) or accepted(renaming, rename):
        return redirect(request.get_full_path())
    context = {"floor": floor, "floors": others, "form": form, "renaming": renaming, **_dating(viewer, at, Kind.ZONES)}
    if floor:
        context |= {
            "zones": ZoneVersion.objects.filter(zone__floor__in=ids).at(at),
            "figure": _with_places(floor, ids, at),
        }
    return render(request, "floors/floors.html", context)


def _floor_of_zone(floor: Floor | None, name: str) -> str:
    """A page may show two floors as one. A zone is redrawn on whichever of them has it."""
    if floor is None:
        return ""
    zone = Zone.objects.filter(floor__in=with_twin(floor), name=name).last()
    return (zone.floor if zone else floor).code


def _dating(viewer: Viewer, at: datetime | None, *kinds: str) -> dict[str, Any]:
    coming = viewer.sees(LayoutChange).filter(kind__in=kinds, since__gt=timezone.now())
    removal = ValidityForm(auto_id="removal_%s", initial=dated_at(at))
    return {"at": at, "removal": removal, **coming.aggregate(upcoming=Min("since"))}


def _with_places(floor: Floor, ids: list[int], at: datetime | None, *traces: dict[str, Any]) -> dict[str, Any]:
    """Where tags have lately been shows where to draw, also without a plan."""
    at_m = activity.recent_places(floor.site, ids)
    dots = {"type": "scatter", "mode": "markers", "name": "Where tags were lately", "hoverinfo": "skip"}
    dots |= {"x": at_m.real.tolist(), "y": at_m.imag.tolist(), "marker": {"size": 3, "color": "rgba(110,118,128,0.35)"}}  # type: ignore[dict-item]
    seen_m = np.concatenate([np.array([each["x"], each["y"]], float).T for each in (dots, *traces)])
    return floor_figure(floor, [dots, *traces], seen_m, zones=not traces, named=not traces, at=at)


def draw_aisles(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    site, at, (floor, others) = viewer.site, chosen_time(request), chosen_floor(request, viewer)
    form, ids = AisleForm(posted(request), initial=dated_at(at)), with_twin(floor) if floor else []
    lines = aisle_lines(ids, at)

    def add() -> None:
        given = form.cleaned_data
        corners, validity = aisles.snapped(given["corners"], lines, given["typed"]), Validity.given(site, given)
        periods = aisles.add_aisles(site, floor.code if floor else "", corners, given["one_way"], validity)
        messages.success(request, f"The aisle was added. {effect_in_words(site, periods)}")

    if accepted(form, add):
        return redirect(request.get_full_path())
    context = {"floor": floor, "floors": others, "form": form, **_dating(viewer, at, Kind.AISLES, Kind.LOCATIONS)}
    if floor:
        from mlcore.routing.aisles import Aisles

        bins = location_map(site, at).filter(
            pl.col("floor").is_in(list(Floor.objects.filter(pk__in=ids).values_list("code", flat=True)))
        )
        listed = Aisle.objects.filter(floor__in=ids).at(at).select_related("change").reverse()
        context |= {
            "figure": _with_places(floor, ids, at, aisle_trace(lines), one_way_trace(lines), bin_trace(bins)),
            "page": page_of(request, listed, AISLES_PER_PAGE),
            "network": Aisles(lines) if lines else None,
            "bins": len(bins),
        }
    return render(request, "floors/aisles.html", context)


@require_POST
def delete_aisle(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    aisle = get_object_or_404(viewer.sees(Aisle), pk=pk)
    _remove(request, viewer, "The aisle", lambda validity: aisles.delete_aisle(aisle, validity))
    return redirect(f"{reverse('draw_aisles', args=[viewer.site.code])}?{urlencode({'floor': aisle.floor.code})}")


@require_POST
def delete_zone(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    zone = get_object_or_404(viewer.sees(Zone), pk=pk)
    _remove(request, viewer, f"The zone “{zone}”", lambda validity: zones.delete_zone(zone, validity))
    return redirect(f"{reverse('floors', args=[viewer.site.code])}?{urlencode({'floor': zone.floor.code})}")


def _remove(request: HttpRequest, viewer: Viewer, what: str, remove: Callable[[Validity], list[Period]]) -> None:
    try:
        periods = remove(Validity.given(viewer.site, cleaned(ValidityForm(request.POST))))
    except ValidationError as error:
        refuse(request, " ".join(error.messages))
    else:
        messages.success(request, f"{what} was removed. {effect_in_words(viewer.site, periods)}")


def floor_plan(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponseBase:
    plan = get_object_or_404(viewer.sees(Floor), pk=pk).plan
    if plan is None:
        raise Http404
    if move_of(plan) != Similarity():
        with plan.upload.plan.open("rb") as image:
            return HttpResponse(moved_image(plan, image), content_type="image/svg+xml")
    return FileResponse(plan.upload.plan.open("rb"), content_type=plan.content_type)
