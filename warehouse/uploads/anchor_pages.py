"""Editing a layout on the plan. It is saved as an upload, so that it is checked, dated and undone like a file."""

import csv
import io
from typing import Any

import numpy as np
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.db.models import Count
from django.db.models.functions import Length
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from warehouse.floors.charts import floor_figure
from warehouse.floors.models import Anchor, in_current_layout, with_twin
from warehouse.floors.pages import chosen_floor
from warehouse.readers.anchors import read_anchors
from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import BadFile
from warehouse.sites.access import Viewer
from warehouse.uploads import receiving
from warehouse.uploads.forms import checked_options
from warehouse.uploads.models import Upload

COLUMNS = ("anchor", "x", "y", "z")
AS_TYPED: dict[str, Any] = {"unit": "m", "columns": {"z": "z"}}
MOST_EDITED = 240  # which keeps the form within Django's limit on fields


def edit_anchors(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    floor, floors = chosen_floor(request, viewer)
    stored = Anchor.objects.filter(floor__in=with_twin(floor) if floor else [])
    anchors = list(in_current_layout(stored).select_related("floor").order_by(Length("code"), "code"))
    if request.method == "POST":
        rows = [row for row in zip(*map(request.POST.getlist, COLUMNS), strict=False) if row[0].strip()]
        csv.writer(text := io.StringIO()).writerows([COLUMNS, *rows])
        code = anchors[0].floor.code if anchors else floor.code if floor else ""
        try:
            options = checked_options(
                viewer.site, {"since": request.POST.get("since"), "floor": code, "afresh": True, **AS_TYPED}
            )
            _check(data := text.getvalue().encode())
            file = ContentFile(data, "Edited on the plan")
            return redirect(
                "upload",
                viewer.site.code,
                receiving.receive(viewer.site, Upload.Kind.ANCHORS, file, options, user=request.user).pk,
            )
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
            anchors = [Anchor(**dict(zip(("code", "x_m", "y_m", "z_m"), row, strict=True))) for row in rows]
    versions: Any = (
        stored.order_by("-since", "-upload").values("since", "upload", "upload__name").annotate(count=Count("id"))
    )
    context = {
        "floor": floor,
        "floors": floors,
        "anchors": anchors,
        "too_many": len(anchors) > MOST_EDITED,
        "versions": versions,
    }
    return render(
        request,
        "floors/anchors.html",
        context | {"figure": floor_figure(floor, [], None if anchors else np.array([[0, 0], [50, 30]]), named=True)},
    )


def _check(data: bytes) -> None:
    """An import would leave out a row with a slip in it, and so remove that anchor."""
    try:
        reasons = read_anchors(io.BytesIO(data), ReadOptions(**AS_TYPED))[1].rejections.reasons
    except BadFile as error:
        raise ValidationError(str(error)) from None
    if reasons:
        raise ValidationError(f"Nothing was saved. In row {reasons[0]['rows'][0] - 1}, {reasons[0]['reason']}.")
