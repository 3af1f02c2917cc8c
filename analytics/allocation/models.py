import math
from collections.abc import Collection

from django.conf import settings
from django.db import models

from warehouse.jobs.models import Job
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift, Worker


class JobTotalFields(models.Model):
    """Whole numbers, so that they add up exactly. Travel is going somewhere, as against working on the spot."""

    WORKER = "shift__worker"

    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    jobs = models.IntegerField(default=0)
    lines = models.IntegerField(default=0)
    distance_mm = models.BigIntegerField(default=0)
    on_duty_ms = models.BigIntegerField(default=0)
    observed_ms = models.BigIntegerField(default=0)
    travel_ms = models.BigIntegerField(default=0)
    # Only of the jobs that can be set beside a route.
    routed_jobs = models.IntegerField(default=0)
    routed_mm = models.BigIntegerField(default=0)
    routed_travel_mm = models.BigIntegerField(default=0)
    routed_travel_ms = models.BigIntegerField(default=0)
    given_mm = models.BigIntegerField(default=0)
    best_mm = models.BigIntegerField(default=0)

    class Meta:
        abstract = True


SUMS = tuple(field.name for field in JobTotalFields._meta.fields if field.name != "site")


class JobShare(JobTotalFields):
    """A job's part of a shift. The one without a job is what lies between jobs, breaks included."""

    PUBLIC_ORDER = ("shift__start", "shift__worker__shown_code", "id")

    shift = models.ForeignKey(Shift, models.CASCADE, related_name="shares")
    job = models.ForeignKey(Job, models.CASCADE, null=True, blank=True, related_name="shares")
    zone = models.CharField(max_length=100, blank=True)
    batch = models.PositiveIntegerField(default=1, help_text="How many jobs were done in the same trip.")
    whole = models.BooleanField(default=False, help_text="All of it lies in the shift, and was observed.")
    ridden_mm = models.BigIntegerField()
    status_seconds = models.JSONField()

    def __str__(self) -> str:
        return f"Share {self.pk}"


class JobSubtotal(JobTotalFields):
    """Totals over a shift's jobs of one type, or over those in one zone."""

    class Grouping(models.TextChoices):
        TYPE = "type"
        ZONE = "zone"

    shift = models.ForeignKey(Shift, models.CASCADE, related_name="subtotals", db_index=False)
    grouping = models.CharField(max_length=4, choices=Grouping)
    name = models.CharField(max_length=100, blank=True, help_text="Of the type or the zone.")

    class Meta:
        indexes = [models.Index(fields=["shift", "grouping"], name="subtotal_by_shift")]

    def __str__(self) -> str:
        return f"Subtotal {self.pk}"


class ShiftWork(JobTotalFields):
    """Totals over all of a shift's jobs, with the revisions that they were computed from."""

    shift = models.OneToOneField(Shift, models.CASCADE, related_name="work")
    revision = models.PositiveIntegerField()
    jobs_revision = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"Work of shift {self.shift_id}"


class ShiftBreakdown(models.Model):
    """What a shift's lines weigh, and its totals by hour and by client, with the revisions that they come from."""

    shift = models.OneToOneField(Shift, models.CASCADE, primary_key=True, related_name="breakdown")
    revision = models.PositiveIntegerField()
    jobs_revision = models.PositiveIntegerField(null=True, blank=True, help_text="Null on a site without jobs.")
    lines = models.IntegerField()
    weighed_lines = models.IntegerField(help_text="Those that state a weight.")
    weight_g = models.BigIntegerField()
    by_hour = models.TextField(help_text="CSV, as `reporting/breakdown.py` describes.")
    by_client = models.TextField()

    def __str__(self) -> str:
        return f"Breakdown of shift {self.pk}"


class ShiftBins(models.Model):
    shift = models.OneToOneField(Shift, models.CASCADE, primary_key=True, related_name="+")
    costs = models.JSONField(help_text="For each stop, its location and the mm that are put down to it.")

    def __str__(self) -> str:
        return f"Bins of shift {self.pk}"


class BinDay(models.Model):
    """The sum of one date's ShiftBins."""

    SHARED = True

    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    date = models.DateField()
    inputs = models.CharField(max_length=100)
    data = models.BinaryField(help_text="Parquet of location, stops and mm.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "date"], name="one_bin_day_a_date")]

    def __str__(self) -> str:
        return f"Bins on {self.date}"


class Plan(models.Model):
    """A proposal of who does which open job. Footwork assigns nothing: a manager exports it."""

    class Relief(models.TextChoices):
        LIGHT = "light", "A little less"
        STRONG = "strong", "Clearly less"
        NONE = "none", "The same as others"

    site = models.ForeignKey(Site, models.CASCADE, related_name="plans")
    date = models.DateField()
    shift = models.CharField(max_length=40, blank=True)
    max_m = models.FloatField(null=True, blank=True, help_text="For each worker.")
    keeps_site_limits = models.BooleanField(default=False, help_text="For a shift and for a week, in place of a cap.")
    only_needed = models.BooleanField(default=False, help_text="It takes no more people than the work needs.")
    uses_trips = models.BooleanField(default=False, help_text="Jobs are picked together as the latest trips have them.")
    relief = models.CharField(max_length=10, choices=Relief, default=Relief.LIGHT)
    compared_with = models.CharField(
        max_length=12, choices=[("present", "The present"), ("round_robin", "Round robin")]
    )
    distance_error = models.FloatField(null=True, blank=True, help_text="Held out. Null without a history.")
    time_error = models.FloatField(null=True, blank=True)
    held_out_jobs = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    approved_at = models.DateTimeField(null=True, blank=True)
    approved_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.shift or 'Plan'} on {self.date:%a} {self.date.day} {self.date:%b %Y}"

    @staticmethod
    def of_teams(ids: Collection[int]) -> models.Q:
        return ~models.Q(pk__in=Seat.objects.exclude(worker__team__in=ids).values("plan"))


class Seat(models.Model):
    """A worker in a plan."""

    PUBLIC_ORDER = ("worker__shown_code",)

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="seats")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="+")
    hours = models.FloatField()
    recent_m_per_hour = models.FloatField(null=True, blank=True)
    max_m = models.FloatField(null=True, blank=True, help_text="What the site's limits leave for their jobs.")
    heavy_days = models.PositiveSmallIntegerField(default=0, help_text="Of late, if they call for a rotation.")
    rotate_with = models.ForeignKey(Worker, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return str(self.worker)

    @property
    def limit_m(self) -> float:
        return self.max_m if self.max_m is not None else self.plan.max_m or math.inf


class PlannedJob(models.Model):
    """A job in a plan. It is referred to by code, since a job's row is replaced once it is done."""

    PUBLIC_ORDER = ("code",)

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="jobs")
    code = models.CharField(max_length=100)
    type = models.CharField(max_length=100, blank=True)
    lines = models.PositiveIntegerField()
    distance_m = models.FloatField()
    seconds = models.FloatField()
    trip = models.PositiveIntegerField(null=True, blank=True, help_text="Its number among the site's planned trips.")
    seat = models.ForeignKey(Seat, models.SET_NULL, null=True, blank=True, related_name="jobs")
    before = models.ForeignKey(Seat, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.code
