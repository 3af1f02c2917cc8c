from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from mlcore.routing.predicting import GUESSED_MPS
from warehouse.floors.models import Floor
from warehouse.sites.models import Site

SLOTTING, BATCHING, SEQUENCE = "slotting", "batching", "sequence"
OPTIONS = {SLOTTING: "Slotting", BATCHING: "Batching", SEQUENCE: "Pick sequence"}
MIN_CART_LINES = 12  # unless somebody says otherwise
MAX_CART_LINES, MAX_PICKERS = 1000, 2000


def _between(low: float, high: float) -> list:
    return [MinValueValidator(low), MaxValueValidator(high)]


class Assumptions(models.Model):
    """What the data cannot tell. A site without a row has the defaults."""

    REPLAYED = ("swaps", "cart_lines", "wait_minutes")  # the others only price what was replayed
    PRICING = ("minutes_per_swap", "batching_hours", "sequence_hours", "hours_per_fte", "walking_speed_mps")

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="+")
    swaps = models.PositiveSmallIntegerField("most swaps to propose", default=100, validators=_between(1, 2000))
    cart_lines = models.PositiveSmallIntegerField(
        "lines that a cart holds",
        null=True,
        blank=True,
        validators=_between(1, MAX_CART_LINES),
        help_text="If empty, as many as the larger trips have today, and at least 12.",
    )
    wait_minutes = models.PositiveSmallIntegerField(
        "longest wait for a batch (min)",
        default=60,
        validators=_between(1, 1440),
        help_text="Past jobs are batched only with those that were picked within this time.",
    )
    minutes_per_swap = models.FloatField("work for a swap (min)", default=15, validators=_between(0, 10_000))
    batching_hours = models.FloatField("work to introduce batching (h)", default=40, validators=_between(0, 100_000))
    sequence_hours = models.FloatField("work to load a sequence (h)", default=8, validators=_between(0, 100_000))
    hours_per_fte = models.FloatField("a full-time year (h)", default=1700, validators=_between(100, 4000))
    walking_speed_mps = models.FloatField(
        "walking speed (m/s)",
        default=GUESSED_MPS,
        validators=_between(0.1, 5),
        help_text="Used only where tags have not measured it.",
    )

    def __str__(self) -> str:
        return f"Assumptions of {self.site}"

    @classmethod
    def of(cls, site: Site) -> Self:
        return cls.objects.filter(site=site).first() or cls(site=site)


class DropOff(models.Model):
    """Where a floor's trips begin and end, if somebody has said so."""

    SHARED = True

    site = models.ForeignKey(Site, models.CASCADE, related_name="drop_offs")
    floor = models.OneToOneField(Floor, models.CASCADE, related_name="+")
    x_m = models.FloatField()
    y_m = models.FloatField()

    class Meta:
        ordering = ["floor_id"]

    def __str__(self) -> str:
        return f"{self.x_m:g}, {self.y_m:g}"


class Scenario(models.Model):
    """A change to a floor that is only replayed. Nothing but savings reads it."""

    SHARED = True

    class Kind(models.TextChoices):
        NEW_AISLE = "new_aisle", "A new aisle"
        DROP_OFF = "drop_off", "A moved drop-off"
        ONE_WAY = "one_way", "A one-way aisle"

    site = models.ForeignKey(Site, models.CASCADE, related_name="scenarios")
    floor = models.ForeignKey(Floor, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.NEW_AISLE)
    corners = models.JSONField(help_text="Points as [x, y] in metres: along the aisle, or the one of the drop-off.")
    effort_hours = models.FloatField("own work (h)", null=True, blank=True, validators=_between(0, 1e6))
    cost = models.FloatField("other costs", null=True, blank=True, validators=_between(0, 1e12))

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="scenario_name_is_unique")]

    def __str__(self) -> str:
        return self.name

    @property
    def key(self) -> str:
        return f"scenario-{self.pk}"


class Study(models.Model):
    """What a site's latest savings run found. Metres are along the aisles, and are priced when they are read."""

    SHARED = True
    LARGE = ("swaps", "days", "sequence", "trials")

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="+")
    inputs = models.JSONField(help_text="What it read, to tell when it is out of date.")
    made_at = models.DateTimeField()
    problem = models.TextField(blank=True, help_text="Why there is no result, and what to do.")
    notes = models.JSONField(default=list)
    first_day = models.DateField(null=True)
    last_day = models.DateField(null=True)
    tested_from = models.DateField(null=True)
    trips = models.PositiveIntegerField(default=0)
    tested_trips = models.PositiveIntegerField(default=0)
    yearly_m = models.FloatField(default=0)
    cart_lines = models.PositiveIntegerField(null=True)
    measured = models.JSONField(null=True, help_text="The fields of `measuring.Measured`, where tags saw enough.")
    drop_offs = models.JSONField(default=list, help_text="Each floor's id, x, y, and where that came from.")
    excess = models.FloatField(null=True, help_text="Of routes by the sequence, over each trip's best order.")
    present_excess = models.FloatField(null=True, help_text="The same, in the order that was picked.")
    swaps = models.JSONField(default=list)
    days = models.JSONField(default=list, help_text="Each has a date, its trips, and metres without and with batching.")
    sequence = models.BinaryField(default=bytes, help_text="Parquet of location, floor and sort_number.")
    trials = models.JSONField(default=dict, help_text="By floor, what was chosen without the jobs that test it.")

    def __str__(self) -> str:
        return f"Savings of {self.site}"


class Forecast(models.Model):
    """The share of travel that an option saves, or several together. Without a share or a problem, it is to come."""

    SHARED = True

    site = models.ForeignKey(Site, models.CASCADE, related_name="forecasts")
    key = models.CharField(max_length=500, help_text="Its options, joined by commas.")
    asked = models.BooleanField(default=False, help_text="Somebody wanted this combination, so it is renewed.")
    swaps = models.PositiveIntegerField(default=0)
    share = models.FloatField(null=True)
    low = models.FloatField(null=True)
    high = models.FloatField(null=True)
    without_swaps = models.JSONField(null=True, help_text="Those three for the other options, if swaps are among them.")
    problem = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["site", "key"], name="one_forecast_a_choice")]

    def __str__(self) -> str:
        return self.key

    @property
    def options(self) -> list[str]:
        return self.key.split(",")

    @property
    def is_pending(self) -> bool:
        return self.share is None and not self.problem


class TripPlan(models.Model):
    """Trips for the open jobs. It has only their ids, so a job that is done or deleted leaves nothing here."""

    SHARED = True

    site = models.ForeignKey(Site, models.CASCADE, related_name="trip_plans")
    cart_lines = models.PositiveSmallIntegerField("lines that a cart holds", validators=_between(1, MAX_CART_LINES))
    pickers = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=_between(1, MAX_PICKERS),
        help_text="On each floor, to keep to due times. If empty, every trip can set out at once.",
    )
    made_at = models.DateTimeField(null=True, help_text="Null until it is worked out.")
    inputs = models.JSONField(default=dict)
    trips = models.JSONField(default=list)
    left_out = models.JSONField(default=list, help_text="Each is a job's id and the reason.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Trip plan {self.pk}"
