"""Editing a layout on the plan. It is saved as an upload, so that it is checked, dated and undone like a file."""

import csv
import io
from typing import Any

import numpy as np
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.db.models import Count, Min
from django.db.models.functions import Length
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from warehouse.floors.models import Anchor, Floor, in_current_layout, with_twin
from warehouse.layouts.charts import floor_figure
from warehouse.layouts.following import anchors_follow, anchors_on_map, correction_of
from warehouse.layouts.pages import chosen_floor, chosen_time, dated_at
from warehouse.readers.anchors import read_anchors
from warehouse.readers.options import Options, ReadOptions
from warehouse.readers.problems import BadFile, some_of
from warehouse.sites.access import Viewer
from warehouse.uploads import receiving
from warehouse.uploads.anchors import EDITED
from warehouse.uploads.forms import checked_options
from warehouse.uploads.models import Upload
from warehouse.web.editing import shown_input, shown_values, three_way

COLUMNS = ("anchor", "x", "y", "z")
AS_TYPED: Options = {"unit": "m", "columns": {"z": "z"}}
MAX_ANCHORS = 240  # which keeps the form within Django's limit on fields


def edit_anchors(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    at, (floor, floors) = chosen_time(request), chosen_floor(request, viewer)
    stored = Anchor.objects.filter(floor__in=with_twin(floor) if floor else [])
    entered = list(in_current_layout(stored, at).select_related("floor").order_by(Length("code"), "code"))
    anchors = anchors_on_map(entered)
    places = {each.code: [each.x_m, each.y_m, each.z_m] for each in anchors}
    since = dated_at(at)["since"].isoformat() if dated_at(at) else ""
    if request.method == "POST":
        rows = [row for row in zip(*map(request.POST.getlist, COLUMNS), strict=False) if row[0].strip()]
        code, since = anchors[0].floor.code if anchors else floor.code if floor else "", request.POST.get("since", "")
        try:
            options = checked_options(viewer.site, {"since": since, "floor": code, "afresh": True, **AS_TYPED})
            typed, shown = _places(rows), shown_values(request.POST) or places
            merge = three_way(dict.fromkeys(typed) | shown, dict.fromkeys(shown) | typed, places)
            rows = [(name, *place) for name, place in (places | merge.edits).items() if place]
            if merge.conflicts:
                raise ValidationError(
                    f"Someone else has changed {some_of(merge.conflicts)} since you opened the page. "
                    "Save again to replace that."
                )
            file = ContentFile(
                _as_file(_as_entered(rows, entered, floor) if floor and anchors_follow(stored) else rows), EDITED
            )
            upload = receiving.receive(viewer.site, Upload.Kind.ANCHORS, file, options, user=request.user)
            return redirect("upload", viewer.site.code, upload.pk)
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
            anchors = [Anchor(**dict(zip(("code", "x_m", "y_m", "z_m"), row, strict=True))) for row in rows]
    versions: Any = (
        stored.order_by("-since", "-upload").values("since", "upload", "upload__name").annotate(count=Count("id"))
    )
    empty_view_m = None if anchors else np.array([[0, 0], [50, 30]])
    context = {
        "floor": floor,
        "floors": floors,
        "anchors": anchors,
        "blank": [Anchor()],
        "too_many": len(anchors) > MAX_ANCHORS,
        "versions": versions,
        "at": at,
        "since": since,
        "shown_input": shown_input(places),
        "figure": floor_figure(floor, [], empty_view_m, named=True, at=at),
        **stored.filter(since__gt=timezone.now()).aggregate(upcoming=Min("since")),
    }
    return render(request, "floors/anchors.html", context)


def _as_entered(rows: list[tuple], entered: list[Anchor], floor: Floor) -> list[tuple]:
    """From the map back to the traces' own coordinates. An anchor that was left alone keeps its very place."""
    move = correction_of(with_twin(floor))
    known = {move.point(each.x_m, each.y_m): (each.x_m, each.y_m) for each in entered}
    return [(code, *(known.get((x_m, y_m)) or move.inverse.point(x_m, y_m)), z_m) for code, x_m, y_m, z_m in rows]


def _as_file(rows: list[tuple]) -> bytes:
    csv.writer(text := io.StringIO()).writerows([COLUMNS, *rows])
    return text.getvalue().encode()


def _places(rows: list[tuple]) -> dict[str, list[float | None]]:
    """Refuses a row with a slip in it, which an import would leave out and so remove that anchor."""
    try:
        anchors, table = read_anchors(io.BytesIO(_as_file(rows)), ReadOptions.given(AS_TYPED))
    except BadFile as error:
        raise ValidationError(str(error)) from None
    if reasons := table.rejections.reasons:
        raise ValidationError(f"Nothing was saved. In row {reasons[0]['rows'][0] - 1}, {reasons[0]['reason']}.")
    return {each.code: [each.x_m, each.y_m, each.z_m] for each in anchors}
