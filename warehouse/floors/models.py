from django.db import models
from django.db.models import QuerySet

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
    """A floor's layout is the anchors of its latest upload. Earlier ones stay, so that undo restores them."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    floor = models.ForeignKey(Floor, models.CASCADE, related_name="anchors")
    upload = models.ForeignKey("uploads.Upload", models.CASCADE, related_name="anchors")
    code = models.CharField(max_length=100)
    x_m = models.FloatField()
    y_m = models.FloatField()
    z_m = models.FloatField(null=True, blank=True)

    class Meta:
        ordering = ["floor_id", "code"]
        constraints = [models.UniqueConstraint(fields=["upload", "floor", "code"], name="anchor_is_listed_once")]

    def __str__(self) -> str:
        return self.code


def in_current_layout(anchors: QuerySet[Anchor]) -> QuerySet[Anchor]:
    latest = Anchor.objects.filter(floor=models.OuterRef("floor")).order_by("-upload_id")
    return anchors.filter(upload=latest.values("upload")[:1])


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


def floor_to_draw(floor: Floor) -> Floor:
    """The floor whose layout to show under its fixes. One file may name a site's only floor where another does not."""
    laid_out = list(floor.site.floors.exclude(anchors=None)[:2])
    if len(laid_out) != 1 or (floor.code and laid_out[0].code):
        return floor
    return laid_out[0] if floor.site.floors.count() == 2 and not laid_out[0].blocks.exists() else floor
