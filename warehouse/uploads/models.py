from django.conf import settings
from django.db import models

from warehouse.readers.problems import some_of
from warehouse.readers.table import Table
from warehouse.runs.models import Run
from warehouse.sites.models import Site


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

    class State(models.TextChoices):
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
    plan = models.FileField(blank=True, help_text="The floor-plan image that came with an anchor layout.")
    options = models.JSONField(default=dict, blank=True)
    mapping = models.JSONField(default=dict, blank=True, help_text="The header that each field was read from.")
    new = models.BigIntegerField(default=0)
    repeated = models.BigIntegerField(default=0)
    rejections = models.JSONField(default=list, blank=True)
    notes = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    imported_at = models.DateTimeField(null=True, blank=True)
    undone_at = models.DateTimeField(null=True, blank=True)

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
        if self.run.state == Run.State.QUEUED:
            return self.State.WAITING
        return self.State.IMPORTING if self.run.is_active else self.State.FAILED

    def note_reading(self, table: Table) -> None:
        self.mapping |= {field: column.header for field, column in table.columns.items()}
        self.rejections = table.rejections.reasons
        if table.unused_headers and self.kind != self.Kind.RECORDINGS:  # apps log dozens
            self.notes.append(f"Columns that were not used: {some_of([name[:40] for name in table.unused_headers])}.")

    @property
    def rejected(self) -> int:
        return sum(rejection["count"] for rejection in self.rejections)

    @property
    def counts(self) -> str:
        return f"{self.new:,} new, {self.repeated:,} repeated, {self.rejected:,} rejected"
