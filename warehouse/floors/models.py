from collections.abc import Collection, Hashable, Mapping
from datetime import datetime
from typing import Any, Self

import numpy as np
from django.db import models
from django.db.models import QuerySet
from django.utils import timezone

from warehouse.floors.history import LayoutEdit
from warehouse.periods import ALWAYS, Period
from warehouse.sites.models import Site
from warehouse.validity import Validity

FOLLOWS_TRACES = "It is in the traces' own coordinates. Null until a correction of their frame makes that matter."


class Floor(models.Model):
    """A part of a site with its own coordinates. Files without a floor column mean the one with no code."""

    SHARED = True

    site = models.ForeignKey(Site, models.CASCADE, related_name="floors")
    code = models.CharField(max_length=100, blank=True)

    class Meta:
        ordering = ["code"]
        constraints = [models.UniqueConstraint(fields=["site", "code"], name="floor_code_is_unique")]

    def __str__(self) -> str:
        return f"Floor {self.code}" if self.code else "Main floor"

    @property
    def plan(self) -> "FloorPlan | None":
        return self.plans.order_by("upload_id").last()


class Anchor(models.Model):
    """A layout holds from its `since` until the next. Of several uploads for one `since`, the latest counts."""

    SHARED = True

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    floor = models.ForeignKey(Floor, models.CASCADE, related_name="anchors")
    upload = models.ForeignKey("uploads.Upload", models.CASCADE, related_name="anchors")
    code = models.CharField(max_length=100)
    x_m = models.FloatField()
    y_m = models.FloatField()
    z_m = models.FloatField(null=True, blank=True)
    since = models.DateTimeField(default=ALWAYS.start)
    follows_traces = models.BooleanField(null=True, blank=True, help_text=FOLLOWS_TRACES)

    class Meta:
        ordering = ["floor_id", "code"]
        indexes = [models.Index(fields=["floor", "since", "upload"], name="anchor_by_version")]
        constraints = [
            models.UniqueConstraint(fields=["upload", "floor", "since", "code"], name="anchor_is_listed_once")
        ]

    def __str__(self) -> str:
        return self.code


def in_current_layout(anchors: QuerySet[Anchor], at: datetime | None = None) -> QuerySet[Anchor]:
    begun = Anchor.objects.filter(floor=models.OuterRef("floor"), since__lte=at or timezone.now())
    latest = begun.order_by("-since", "-upload_id")
    return anchors.filter(upload=latest.values("upload")[:1], since=latest.values("since")[:1])


class FloorPlan(models.Model):
    """Where the image of an upload lies on a floor. Its lower left corner is at `left_m`, `bottom_m`."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    floor = models.ForeignKey(Floor, models.CASCADE, related_name="plans")
    upload = models.OneToOneField("uploads.Upload", models.CASCADE, related_name="+")
    content_type = models.CharField(max_length=20)
    left_m = models.FloatField()
    bottom_m = models.FloatField()
    width_m = models.FloatField()
    depth_m = models.FloatField()
    follows_traces = models.BooleanField(null=True, blank=True, help_text=FOLLOWS_TRACES)

    class Meta:
        constraints = [
            models.CheckConstraint(condition=models.Q(width_m__gt=0, depth_m__gt=0), name="plan_has_an_area")
        ]

    def __str__(self) -> str:
        return f"Plan of {self.floor}"

    @classmethod
    def around(cls, corners_m: np.ndarray) -> "FloorPlan":
        """The upright rectangle that holds these places, as an unsaved plan."""
        x, y = corners_m.real.round(6).tolist(), corners_m.imag.round(6).tolist()
        return cls(left_m=min(x), bottom_m=min(y), width_m=max(x) - min(x), depth_m=max(y) - min(y))

    @property
    def corners_m(self) -> np.ndarray:
        """Lower left, lower right, upper left and upper right, as complex numbers."""
        sides_m = np.array([0, self.width_m, 1j * self.depth_m, complex(self.width_m, self.depth_m)])
        return complex(self.left_m, self.bottom_m) + sides_m


class LayoutChange(models.Model):
    """One file or one edit of zones, aisles or locations, with what its user said about when it holds."""

    class Kind(models.TextChoices):
        ZONES = "zones"
        AISLES = "aisles"
        LOCATIONS = "locations"

    site = models.ForeignKey(Site, models.CASCADE, related_name="layout_changes")
    upload = models.OneToOneField("uploads.Upload", models.CASCADE, null=True, blank=True, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    summary = models.CharField(max_length=255)
    made_at = models.DateTimeField()
    since = models.DateTimeField(null=True, blank=True, help_text="If it was given a date.")
    corrects = models.BooleanField(help_text="It replaces what held between its start and when it was made.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.summary

    @property
    def validity(self) -> Validity:
        return Validity(self.since, self.corrects)

    def statement(self, row_id: int, value: Hashable) -> LayoutEdit:
        return LayoutEdit(row_id, value, self.made_at, self.validity, self.upload_id is not None)


class DatedQuerySet(models.QuerySet):
    def ever(self) -> Self:
        return self.filter(since__isnull=False)

    def at(self, instant: datetime | None = None) -> Self:
        """Those that hold now, or at another time."""
        instant = instant or timezone.now()
        return self.filter(since__lte=instant, until__gt=instant)


class LayoutRow(models.Model):
    """What a change said of one thing. Its period follows from all such rows, and is null if it holds never."""

    since = models.DateTimeField(null=True, blank=True)
    until = models.DateTimeField(null=True, blank=True)

    objects = DatedQuerySet.as_manager()

    class Meta:
        abstract = True

    @property
    def period(self) -> Period:
        return Period(self.since or ALWAYS.start, self.until or ALWAYS.start)


class Zone(models.Model):
    """A named part of a floor. It stays the same zone when it is redrawn, renamed or removed."""

    SHARED = True

    class Kind(models.TextChoices):
        AREA = "area"
        CHARGER = "charger"
        PRIVATE = "private"

    class Past(models.TextChoices):
        KEPT = "kept", "Earlier positions are kept"
        PURGING = "purging", "Earlier positions are being deleted"
        PURGED = "purged", "Earlier positions are deleted"

    site = models.ForeignKey(Site, models.CASCADE, related_name="zones")
    floor = models.ForeignKey(Floor, models.CASCADE, related_name="zones")
    name = models.CharField(max_length=100)
    former_names = models.JSONField(default=list, blank=True)

    class Meta:
        ordering = ["floor_id", "name"]
        constraints = [models.UniqueConstraint(fields=["floor", "name"], name="zone_name_is_unique")]

    def __str__(self) -> str:
        return self.name


class ZoneVersionQuerySet(DatedQuerySet):
    def ever(self) -> Self:
        return super().ever().select_related("zone__floor", "change")

    def at(self, instant: datetime | None = None) -> Self:
        return super().at(instant).ever()


class ZoneVersion(LayoutRow):
    SHARED = True

    site = models.ForeignKey(Site, models.CASCADE, related_name="zone_versions")
    zone = models.ForeignKey(Zone, models.CASCADE, related_name="versions")
    change = models.ForeignKey(LayoutChange, models.CASCADE, related_name="zone_versions")
    kind = models.CharField(max_length=10, choices=Zone.Kind, default=Zone.Kind.AREA)
    past = models.CharField(max_length=10, choices=Zone.Past, default=Zone.Past.KEPT, help_text="Of a private zone.")
    outline = models.JSONField(null=True, help_text="A GeoJSON polygon or multipolygon, in metres. Null removes it.")
    succeeds_another = models.BooleanField(default=False, help_text="It lies where a zone of another name did.")

    objects = ZoneVersionQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        ordering = ["zone__floor_id", "zone__name", "since"]

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return self.zone.name

    @property
    def floor_id(self) -> int:
        return self.zone.floor_id


class Aisle(LayoutRow):
    """A straight piece of a walkable centre line. It is known by its ends and its direction."""

    SHARED = True

    site = models.ForeignKey(Site, models.CASCADE, related_name="aisles")
    floor = models.ForeignKey(Floor, models.CASCADE, related_name="aisles")
    change = models.ForeignKey(LayoutChange, models.CASCADE, related_name="aisles")
    x1_m = models.FloatField()
    y1_m = models.FloatField()
    x2_m = models.FloatField()
    y2_m = models.FloatField()
    one_way = models.BooleanField(default=False, help_text="It leads only from its first end to its second.")
    removed = models.BooleanField(default=False, help_text="This row takes the aisle away.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"From {self.x1_m:g}, {self.y1_m:g} to {self.x2_m:g}, {self.y2_m:g}"


def same_floors(site: Site) -> dict[int, list[int]]:
    """One file may name a site's only floor where another does not. Then each of the two ids stands for both."""
    floors = {floor.code: floor for floor in site.floors.all()[:3]}
    if not are_twins(floors):
        return {}
    return {floor.pk: [each.pk for each in floors.values()] for floor in floors.values()}


def are_twins(
    floors: Mapping[str, Floor], named: Collection[str] = (), *, get_fixes: bool = False, get_anchors: bool = False
) -> bool:
    """Whether a site's floors, by code, are one. For a file that is not yet imported, `named` are the floors in it."""
    codes = {*floors, *named}
    if len(codes) != 2 or "" not in codes:
        return False
    need_fixes = codes - set(named) if get_fixes else codes
    need_anchors = codes - set(named) if get_anchors else codes
    return not (
        all(code in floors and floors[code].blocks.exists() for code in need_fixes)
        or all(code in floors and floors[code].anchors.exists() for code in need_anchors)
    )


def with_twin(floor: Floor) -> list[int]:
    return same_floors(floor.site).get(floor.pk, [floor.pk])


ENDS = ("x1_m", "y1_m", "x2_m", "y2_m")
LINE = (*ENDS, "one_way")


def aisle_lines(floor_ids: Collection[int], at: datetime | None = None) -> list[Any]:
    """Each has its two ends, and whether it is one-way."""
    return list(Aisle.objects.filter(floor__in=floor_ids).at(at).values_list(*LINE))
