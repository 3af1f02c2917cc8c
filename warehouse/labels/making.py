"""Cutting a labelled path from a tag's stored trace, on a page or over REST."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl
from django.core.exceptions import ValidationError
from django.db import transaction
from rest_framework import serializers

from mlcore import labelled
from mlcore.statuses import MOVEMENTS, Status
from warehouse.labels.models import LabelledPath
from warehouse.periods import Period, to_ms
from warehouse.traces import store
from warehouse.traces.frames import Frames
from warehouse.traces.models import Tag

MAX_LENGTH = timedelta(hours=1)
MAX_LENGTH_M = 50_000
MAX_PACE_MPS = 4
MAX_ITEMS = 2000
MARKABLE = (*MOVEMENTS, Status.RIDING)


class Mark(serializers.Serializer):
    start_s = serializers.FloatField(min_value=0, help_text="From the start.")
    end_s = serializers.FloatField(min_value=0)
    status = serializers.ChoiceField([status.key for status in MARKABLE])


class Labels(serializers.Serializer):
    """At least one of a length, a drawn route and marks. A measured length counts over a drawn one."""

    name = serializers.CharField(max_length=100, required=False, allow_blank=True)
    route = serializers.CharField(max_length=100, required=False, allow_blank=True, help_text="The route's name.")
    length_m = serializers.FloatField(min_value=0, max_value=MAX_LENGTH_M, required=False, allow_null=True)
    corners = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2),
        max_length=MAX_ITEMS,
        required=False,
        help_text="The route that was walked, as x and y in metres.",
    )
    marks = serializers.ListField(child=Mark(), max_length=MAX_ITEMS, required=False, help_text="A later one wins.")


def require_positions(tag: Tag) -> None:
    if not tag.blocks.published().exists():
        raise ValidationError(
            f"The positions of tag {tag} are no longer kept. Choose another, or upload its walk again."
        )


def fixes_to_label(tag: Tag, period: Period, *, as_measured: bool = False) -> pl.DataFrame:
    """With `t_s` from the start of the period, and `x` and `y` in metres.

    They lie on the map, unless they are wanted `as_measured`: at the scale that a calibration must correct.
    """
    if not period or period.length > MAX_LENGTH:
        raise ValidationError("The end must be within the hour after the start.")
    fixes = store.read_fixes(tag.pk, period, recorded=as_measured)
    if as_measured:
        fixes = Frames.of(tag.site_id).in_metres(fixes)
    if fixes["t_ms"].n_unique() < 2:
        require_positions(tag)
        raise ValidationError(f"Tag {tag} was not heard in that time, or its positions are no longer kept.")
    if fixes["floor"].n_unique() > 1:
        raise ValidationError(f"Tag {tag} changed floors in that time. Choose a stretch on one floor.")
    return fixes.select(
        "floor", t_s=(pl.col("t_ms") - to_ms(period.start)) / 1000, x=pl.col("x_mm") / 1000, y=pl.col("y_mm") / 1000
    )


def make_path(tag: Tag, period: Period, labels: Mapping[str, Any]) -> LabelledPath:
    """`labels` are as `Labels` has checked them."""
    fixes = fixes_to_label(tag, period, as_measured=True)
    t_s, length_m = fixes["t_s"].to_numpy(), labels.get("length_m")
    if length_m is None and len(corners := labels.get("corners", [])) > 1:
        length_m = round(float(np.hypot(*np.diff(corners, axis=0).T).sum()), 2)
    status = np.zeros(len(t_s), np.uint8)
    for mark in labels.get("marks", []):
        status[(t_s >= mark["start_s"]) & (t_s < mark["end_s"])] = Status[mark["status"].upper()]
    if length_m is None and not status.any():
        raise ValidationError("Type the walk's length, draw its route, or mark a status.")
    if not (length_m or 0) <= MAX_PACE_MPS * period.length.total_seconds():
        raise ValidationError(f"Nobody walks that far in {period.length.total_seconds():,.0f} s. Check the length.")
    name = labels.get("name") or f"{tag.code[:80]} {period.start.astimezone(tag.site.zone):%Y-%m-%d %H:%M:%S}"
    xy_m, known = fixes.select("x", "y").to_numpy(), status if status.any() else None
    path = labelled.LabelledPath(name, t_s - t_s[0], xy_m, length_m, known, route=labels.get("route", ""))
    record = LabelledPath.of(path, site=tag.site, tag=tag.code, start=period.start + timedelta(seconds=t_s[0]))
    with transaction.atomic():
        # One walk must not count twice, or be both learnt from and held out.
        for other in tag.site.labelled_paths.filter(tag=tag.code).defer("data"):
            if (other.period & record.period).length.total_seconds() > min(other.seconds, record.seconds) / 2:
                other.delete()
        record.save()
    return record
