from django.db import models

from warehouse.floors.models import Floor
from warehouse.periods import ALWAYS
from warehouse.sites.models import Site


class Tag(models.Model):
    class Kind(models.TextChoices):
        WORN = "worn", "Worn by people"
        RIDE_ON = "ride_on", "On a ride-on truck"
        WALK_BEHIND = "walk_behind", "On a walk-behind truck"

    site = models.ForeignKey(Site, models.CASCADE, related_name="tags")
    code = models.CharField(max_length=100)
    kind = models.CharField(max_length=12, choices=Kind, default=Kind.WORN)

    class Meta:
        ordering = ["code"]
        constraints = [models.UniqueConstraint(fields=["site", "code"], name="tag_code_is_unique")]

    def __str__(self) -> str:
        return self.code


class TraceBlockQuerySet(models.QuerySet["TraceBlock"]):
    def published(self) -> "TraceBlockQuerySet":
        return self.filter(upload__imported_at__isnull=False, upload__undone_at=None)


class TraceBlock(models.Model):
    """The fixes of one import, tag, floor and hour. Never changed, and unseen until its import ends.

    A live feed's block is replaced as its hour fills.
    """

    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    upload = models.ForeignKey("uploads.Upload", models.CASCADE, related_name="blocks", db_index=False)
    tag = models.ForeignKey(Tag, models.RESTRICT, related_name="blocks", db_index=False)
    floor = models.ForeignKey(Floor, models.RESTRICT, related_name="blocks")
    hour = models.IntegerField(help_text="Hours since 1970, in UTC.")
    first_ms = models.BigIntegerField()
    last_ms = models.BigIntegerField()
    fixes = models.PositiveIntegerField()
    version = models.PositiveSmallIntegerField()
    sha256 = models.CharField(max_length=64)
    data = models.BinaryField()

    objects = TraceBlockQuerySet.as_manager()

    class Meta:
        # It answers when a tag was heard without touching the rows, which are large.
        indexes = [
            models.Index(fields=["tag", "hour", "upload", "site", "first_ms", "last_ms", "fixes"], name="block_spans")
        ]
        constraints = [
            models.UniqueConstraint(fields=["upload", "tag", "floor", "hour"], name="one_block_an_hour"),
            models.CheckConstraint(condition=models.Q(first_ms__lte=models.F("last_ms")), name="block_is_in_order"),
        ]

    def __str__(self) -> str:
        return f"Trace block {self.pk}"


class TagHour(models.Model):
    """What all imports together say of one tag in one hour. `activity` keeps it. A mask has a bit for each minute."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    tag = models.ForeignKey(Tag, models.CASCADE, related_name="hours", db_index=False)
    hour = models.IntegerField(help_text="Hours since 1970, in UTC.")
    first_ms = models.BigIntegerField()
    last_ms = models.BigIntegerField()
    fixes = models.PositiveIntegerField()
    heard = models.BigIntegerField()
    moving = models.BigIntegerField(default=0)
    parked = models.BigIntegerField(default=0)
    docks = models.BigIntegerField(default=0)
    rests = models.BigIntegerField(default=0)
    minutes = models.BinaryField(null=True, help_text="As `minutes.encode` makes it. Without it, the masks stay.")
    model_version = models.CharField(max_length=60, blank=True, help_text="Of the model that measured these fixes.")

    class Meta:
        indexes = [models.Index(fields=["site", "hour"], name="hours_by_site")]
        constraints = [models.UniqueConstraint(fields=["tag", "hour"], name="one_summary_an_hour")]

    def __str__(self) -> str:
        return f"Hour {self.hour} of tag {self.tag_id}"


class WrongClock(models.Model):
    """By the tag's code, since one whose every fix is rejected is no tag yet."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="wrong_clocks", db_index=False)
    tag = models.CharField(max_length=100)
    upload = models.ForeignKey("uploads.Upload", models.CASCADE, null=True, blank=True, related_name="+")
    offset_s = models.FloatField(null=True, blank=True, help_text="How far ahead. Null if its times are impossible.")
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "tag"], name="one_wrong_clock_a_tag")]

    def __str__(self) -> str:
        return f"Clock of {self.tag}"


class FrameCorrection(models.Model):
    """A move of a floor's fixes that is made as they are read. `frames.Similarity` explains its five numbers."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    floor = models.ForeignKey(Floor, models.CASCADE, related_name="+")
    is_drift = models.BooleanField(help_text="It leads back to the floor's usual frame, and not onto the map.")
    start = models.DateTimeField(default=ALWAYS.start)
    end = models.DateTimeField(default=ALWAYS.end)
    flipped = models.BooleanField()
    factor = models.FloatField()
    rotation_deg = models.FloatField()
    offset_x_m = models.FloatField()
    offset_y_m = models.FloatField()
    metres_per_unit = models.FloatField(default=1, help_text="The part of the factor that also holds for distances.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["floor"], condition=models.Q(is_drift=False), name="one_way_onto_the_map")
        ]

    def __str__(self) -> str:
        return f"Frame of {self.floor}"


class ScaleCorrection(models.Model):
    """What a floor's recorded lengths are multiplied by, according to a map that an admin has confirmed."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="scale_corrections")
    floor = models.OneToOneField(Floor, models.CASCADE, related_name="+")
    factor = models.FloatField()
    error = models.FloatField(help_text="Its standard deviation, as a share of it.")

    def __str__(self) -> str:
        return f"Scale of {self.floor}"
