from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.db.models.functions import Now

from warehouse.floors.models import LayoutChange
from warehouse.periods import HOUR_MS
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift, Worker

# Some systems use a job's number again the next day.
NUMBER_REUSED_AFTER_MS = 15 * HOUR_MS
# A line's last fields, which many exports lack. They are stored only where it has any.
NO_DETAILS: dict[str, Any] = {
    "sku": "",
    "order": "",
    "client": "",
    "weight_kg": None,
    "due_ms": None,
    "date_only": False,
}
JOB_FIELDS = 5  # the first of a line's fields, which a job keeps


class Line(NamedTuple):
    """Stored as a JSON list. One without `ms` is still open."""

    location: str
    destination: str
    start_ms: int | None
    ms: int | None
    quantity: float | None  # None where it is unknown
    worker: str = ""
    type: str = ""
    id: str = ""
    cancelled: bool = False
    part: str = ""  # of a line that was confirmed in several, as SAP's task items are
    opened_after_ms: int | None = None  # of an open line: an earlier confirmation is not its own
    sku: str = ""
    order: str = ""
    client: str = ""
    weight_kg: float | None = None  # of the whole line
    due_ms: int | None = None
    date_only: bool = False  # its `ms` is then the noon of its date

    @classmethod
    def of_job(cls, stored: Sequence) -> "Line":
        return cls(*stored[:JOB_FIELDS], **dict(zip(NO_DETAILS, stored[JOB_FIELDS:], strict=False)))

    @property
    def details(self) -> tuple:
        """The values of the fields in NO_DETAILS, or nothing if it has none."""
        stated = self[-len(NO_DETAILS) :]
        return () if stated == tuple(NO_DETAILS.values()) else stated

    @property
    def in_job(self) -> list:
        return [*self[:JOB_FIELDS], *self.details]

    @property
    def in_part(self) -> list:
        return [*self[: -len(NO_DETAILS)], *self.details]

    def completed_by(self, other: "Line") -> "Line":
        """Takes the details that it lacks from an earlier report of the same line."""
        lacking = (name for name, unknown in NO_DETAILS.items() if getattr(self, name) == unknown)
        return self._replace(**{name: getattr(other, name) for name in lacking if name != "date_only"})

    @property
    def is_open(self) -> bool:
        return not (self.ms or self.cancelled)

    @property
    def confirmation(self) -> tuple[str, int | None]:
        """What a done line is known by in any export, with or without ids."""
        return self.location.upper(), self.ms


class JobPart(models.Model):
    """What one upload says of one job. Jobs are merged from these, so that any upload can be undone."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    upload = models.ForeignKey("uploads.Upload", models.CASCADE, related_name="job_parts")
    code = models.CharField(max_length=100)
    lines = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["site", "code"], name="job_part_by_code")]

    def __str__(self) -> str:
        return self.code


class JobQuerySet(models.QuerySet["Job"]):
    """Write with the site locked, so that `changed_at` rises in commit order."""

    def update(self, **values: Any) -> int:
        """The BI feeds send the rows again, even if no value is given."""
        return super().update(**{"changed_at": Now()} | values)

    def discard(self) -> None:
        """Deletes the jobs, and tells the BI feeds."""
        gone = self.order_by().values("site_id", "line_count", job_id=F("pk"))
        DeletedJob.objects.bulk_create(DeletedJob(**row) for row in gone)
        self.delete()


class Job(models.Model):
    """The lines of a job that one person did at one go, or those that are still open, which have no `end`."""

    WORKER = "worker"
    PUBLIC_ORDER = ("end", "code", "worker__shown_code", "id")

    site = models.ForeignKey(Site, models.CASCADE, related_name="jobs", db_index=False)
    code = models.CharField(max_length=100)
    user = models.CharField(max_length=100, blank=True, help_text="What the WMS calls the worker.")
    worker = models.ForeignKey(Worker, models.SET_NULL, null=True, blank=True, related_name="jobs", db_index=False)
    type = models.CharField(max_length=100, blank=True)
    start = models.DateTimeField(null=True, blank=True, help_text="As stated, or else the first confirmation.")
    end = models.DateTimeField(null=True, blank=True)
    date_only = models.BooleanField(default=False, help_text="It has no time of day, so no trace is set beside it.")
    line_count = models.PositiveIntegerField()
    stored_lines = models.JSONField(help_text="Each is a location, a destination, a start, a time and a quantity.")
    changed_at = models.DateTimeField(db_default=Now(), help_text="When it or its shares of shifts last changed.")

    objects = JobQuerySet.as_manager()

    class Meta:
        base_manager_name = "objects"  # so that deleting a worker changes their jobs through it too
        ordering = ["id"]
        indexes = [
            models.Index(fields=["site", "code"], name="job_by_code"),
            models.Index(fields=["site", "end"], name="job_by_end"),
            models.Index(fields=["worker", "end"], name="job_by_worker"),
            models.Index(fields=["site", "changed_at"], name="job_by_change"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(start=None, end=None) | Q(end__gte=F("start")), name="job_is_open_or_dated"
            )
        ]

    def __str__(self) -> str:
        return self.code

    @staticmethod
    def of_teams(ids: Collection[int]) -> Q:
        """Open jobs are everybody's to plan, but for those of another team's worker."""
        then = Shift.objects.filter(
            worker=OuterRef("worker"), team__in=ids, start__lte=OuterRef("end"), end__gte=OuterRef("start")
        )
        return Q(Exists(then)) | (Q(end=None) & (Q(worker=None) | Q(worker__team__in=ids)))

    @property
    def lines(self) -> list[Line]:
        return [Line.of_job(each) for each in self.stored_lines]

    @property
    def has_details(self) -> bool:
        return any(line._replace(date_only=False).details for line in self.lines)


class DeletedJob(models.Model):
    """So that whoever copied the job or its lines learns that they are gone."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    job_id = models.BigIntegerField()
    line_count = models.PositiveIntegerField()
    changed_at = models.DateTimeField(db_default=Now())

    class Meta:
        indexes = [models.Index(fields=["site", "changed_at"], name="job_deletion_by_change")]

    def __str__(self) -> str:
        return f"Deleted job {self.job_id}"


class LocationSheet(models.Model):
    """Some of the location map: an upload's rows, or one that was typed."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="location_sheets")
    change = models.OneToOneField(LayoutChange, models.CASCADE, related_name="+")
    sha256 = models.CharField(max_length=64)
    data = models.BinaryField(help_text="Parquet of location, floor, x and y.")

    def __str__(self) -> str:
        return f"Locations {self.pk}"


class ClockCorrection(models.Model):
    """How far the WMS's clock is from the tags'. `jobs.clock` applies it."""

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="+")
    periods = models.JSONField(default=list, help_text="As `WmsClock` has them.")
    revision = models.PositiveIntegerField(default=0)
    stale_since = models.DateTimeField(null=True, blank=True, help_text="Jobs from then on have yet to follow it.")

    def __str__(self) -> str:
        return f"Clock correction of site {self.pk}"


class BinRuleSheet(models.Model):
    """What one upload or one edit says of bins' classes and locks."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="bin_rule_sheets")
    upload = models.OneToOneField("uploads.Upload", models.CASCADE, null=True, blank=True, related_name="+")
    data = models.BinaryField(help_text="Parquet of key, class and locked. Null says nothing of that rule.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Bin rules {self.pk}"
