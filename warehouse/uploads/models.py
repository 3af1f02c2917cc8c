from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from django.conf import settings
from django.db import models

from warehouse.readers.problems import some_of
from warehouse.readers.table import Table
from warehouse.runs.models import Run
from warehouse.sites.models import Site
from warehouse.workforce.models.hours import PeriodFields


class UploadQuerySet(models.QuerySet["Upload"]):
    def in_force(self) -> "UploadQuerySet":
        return self.filter(imported_at__isnull=False, undone_at=None)


class Upload(models.Model):
    """A file that was handed in. The product's copy goes once it is imported; this record stays."""

    WORKER = "worker"

    class Kind(models.TextChoices):
        TRACES = "traces", "Traces"
        ROSTER = "roster", "Roster"
        ASSIGNMENTS = "assignments", "Tag assignments"
        WORKERS = "workers", "Workers"
        ANCHORS = "anchors", "Anchor layout"
        ZONES = "zones", "Zones"
        AISLES = "aisles", "Aisles"
        LOCATIONS = "locations", "Locations"
        JOBS = "jobs", "Jobs"
        LABELLED_PATHS = "labelled-paths", "Labelled paths"
        RECORDINGS = "recordings", "Phone recording"
        PLAN = "plan", "Floor plan"
        UNKNOWN = "unknown", "Not yet known"

    class State(models.TextChoices):
        PREVIEWING = "previewing"
        WAITING = "waiting"
        IMPORTING = "importing"
        IMPORTED = "imported"
        FAILED = "failed"
        UNDONE = "undone"

    site = models.ForeignKey(Site, models.CASCADE, related_name="uploads")
    run = models.OneToOneField(Run, models.RESTRICT, related_name="upload")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    worker = models.ForeignKey("workforce.Worker", models.CASCADE, null=True, blank=True, related_name="uploads")
    kind = models.CharField(max_length=20, choices=Kind)
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    sha256 = models.CharField(max_length=64)
    file = models.FileField(blank=True)
    plan = models.FileField(blank=True, help_text="The image of a floor plan, as it is shown.")
    rejects = models.FileField(blank=True, help_text="The rejected rows as CSV, for a week.")
    live = models.BooleanField(default=False, help_text="A day of a live feed, which grows.")
    options = models.JSONField(default=dict, blank=True)
    mapping = models.JSONField(default=dict, blank=True, help_text="The header that each field was read from.")
    question = models.JSONField(default=dict, blank=True, help_text="What it must be told to be imported.")
    agreement = models.CharField(
        max_length=60, blank=True, help_text="The most that it may do to measured shifts. Empty if nobody is asked."
    )
    new = models.BigIntegerField(default=0)
    repeated = models.BigIntegerField(default=0)
    rejections = models.JSONField(default=list, blank=True)
    notes = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    imported_at = models.DateTimeField(null=True, blank=True)
    undone_at = models.DateTimeField(null=True, blank=True)
    consequences = models.JSONField(default=dict, blank=True, help_text="What importing it did to measured shifts.")
    undo_notes = models.JSONField(default=list, blank=True, help_text="What undoing it could not take back or keep.")

    objects = UploadQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(undone_at=None) | models.Q(imported_at__isnull=False),
                name="only_imports_are_undone",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> str:
        if self.imported_at:
            return self.State.UNDONE if self.undone_at else self.State.IMPORTED
        if self.run.state in (Run.State.QUEUED, Run.State.HELD):
            return self.State.WAITING if self.run.is_active else self.State.PREVIEWING
        return self.State.IMPORTING if self.run.is_active else self.State.FAILED

    @property
    def awaits_choices(self) -> bool:
        return (
            bool(self.file)
            and self.state in (self.State.PREVIEWING, self.State.FAILED)
            and self.kind != self.Kind.RECORDINGS
        )

    @contextmanager
    def open_file(self) -> Iterator[IO[bytes]]:
        """A new handle on the stored copy, as readers take it."""
        with self.file.storage.open(self.file.name) as stored:
            yield cast(IO[bytes], stored.file)

    def note_reading(self, table: Table) -> None:
        self.mapping |= table.mapping
        self.rejections = table.rejections.reasons
        self.mapping |= {"format": table.dialect.name} if table.dialect else {}
        if self.kind == self.Kind.RECORDINGS:  # apps log dozens of columns, and the reader knows which to take
            self.notes += [note for note in table.notes if note not in table.ambiguities]
            return
        self.notes += table.notes
        if table.unused_headers:
            self.notes.append(f"Columns that were not used: {some_of([name[:40] for name in table.unused_headers])}.")

    @property
    def columns_in_words(self) -> str:
        columns = {field: header for field, header in self.mapping.items() if field not in ("format", "unit")}
        return ", ".join(f"{field} from “{header}”" for field, header in columns.items())

    @property
    def rejected(self) -> int:
        return sum(rejection["count"] for rejection in self.rejections)

    @property
    def counts(self) -> str:
        return f"{self.new:,} new, {self.repeated:,} repeated, {self.rejected:,} rejected"


class SavedMapping(models.Model):
    """How files with certain columns are to be read. The latest counts, until its upload is undone."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="saved_mappings")
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="saved_mappings")
    kind = models.CharField(max_length=20, choices=Upload.Kind)
    shape = models.CharField(max_length=64, help_text="A digest of the headers.")
    options = models.JSONField()

    def __str__(self) -> str:
        return f"Mapping of {self.upload}"


class ShiftSource(models.Model):
    """An upload that a frozen shift's figures were measured from."""

    shift = models.ForeignKey("workforce.Shift", models.CASCADE, related_name="+")
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="sources")
    is_whole = models.BooleanField(help_text="It alone had all of the shift's fixes.")

    def __str__(self) -> str:
        return f"Source of shift {self.shift_id}"


class ExpiredSpan(PeriodFields):
    """A stretch of time in which an upload that is in force had fixes of a tag, until retention deleted them."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="expired_spans")
    tag = models.ForeignKey("traces.Tag", models.CASCADE, related_name="+", db_index=False)

    class Meta:
        indexes = [models.Index(fields=["tag", "end"], name="expired_span_by_tag")]

    def __str__(self) -> str:
        return f"Expired fixes of tag {self.tag_id}"
