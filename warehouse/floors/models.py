from collections.abc import Collection, Mapping
from datetime import datetime

from django.db import models
from django.db.models import QuerySet
from django.utils import timezone

from warehouse.periods import ALWAYS
from warehouse.sites.models import Site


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

    class Meta:
        constraints = [
            models.CheckConstraint(condition=models.Q(width_m__gt=0, depth_m__gt=0), name="plan_has_an_area")
        ]

    def __str__(self) -> str:
        return f"Plan of {self.floor}"


class Zone(models.Model):
    """A named part of a floor. Of several with one name, the latest counts, so that undoing an import restores one."""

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
    upload = models.ForeignKey("uploads.Upload", models.CASCADE, null=True, blank=True, related_name="zones")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.AREA)
    past = models.CharField(max_length=10, choices=Past, default=Past.KEPT, help_text="Of a private zone.")
    outline = models.JSONField(help_text="A GeoJSON polygon or multipolygon, in metres.")

    class Meta:
        ordering = ["floor_id", "name"]

    def __str__(self) -> str:
        return self.name


def current_zones(zones: QuerySet[Zone]) -> QuerySet[Zone]:
    later = Zone.objects.filter(
        floor=models.OuterRef("floor"), name=models.OuterRef("name"), pk__gt=models.OuterRef("pk")
    )
    return zones.filter(~models.Exists(later))


class Aisle(models.Model):
    """A straight piece of a walkable centre line. One without an upload was drawn."""

    SHARED = True

    site = models.ForeignKey(Site, models.CASCADE, related_name="aisles")
    floor = models.ForeignKey(Floor, models.CASCADE, related_name="aisles")
    upload = models.ForeignKey("uploads.Upload", models.CASCADE, null=True, blank=True, related_name="aisles")
    x1_m = models.FloatField()
    y1_m = models.FloatField()
    x2_m = models.FloatField()
    y2_m = models.FloatField()
    one_way = models.BooleanField(default=False, help_text="It leads only from its first end to its second.")

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["floor", "upload"], name="aisle_by_upload")]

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
