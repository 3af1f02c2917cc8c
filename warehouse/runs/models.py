from django.db import models
from django.db.models import Q

from warehouse.sites.models import Site


class Run(models.Model):
    """One piece of background work. The row is the truth; a broker's message only points at it."""

    WORKER = "worker"

    class Kind(models.TextChoices):
        IMPORT = "import"
        ANALYSIS = "analysis"
        HELPING = "helping"  # an analysis, from its other end
        TRAINING = "training"
        PERSONALISING = "personalising"
        SAVINGS = "savings"
        TRIPS = "trips"
        ALIGNMENT = "alignment"

    class State(models.TextChoices):
        HELD = "held"  # until its file has been previewed
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    site = models.ForeignKey(Site, models.CASCADE, related_name="runs")
    kind = models.CharField(max_length=20, choices=Kind)
    worker = models.ForeignKey("workforce.Worker", models.CASCADE, null=True, blank=True, related_name="runs")
    reason = models.CharField(max_length=300, help_text="What started it.")
    night = models.DateField(null=True, blank=True, help_text="The local date of a nightly run.")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0, help_text="From 0 to 1.")
    summary = models.TextField(blank=True)
    errors = models.JSONField(default=list, blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    lease = models.UUIDField(null=True, blank=True)
    leased_until = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["state"], name="run_by_state")]
        constraints = [
            models.UniqueConstraint(fields=["site", "night"], name="one_run_a_night"),
            # Imports take turns, so that each can tell what is new; two analyses would do the same work.
            models.UniqueConstraint(fields=["site", "kind"], condition=Q(state="running"), name="runs_take_turns"),
            models.CheckConstraint(
                condition=~Q(state="running") | Q(lease__isnull=False, leased_until__isnull=False),
                name="running_run_is_leased",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE


ACTIVE = (Run.State.QUEUED, Run.State.RUNNING)

# Training, alignment and savings take up to minutes, and must not keep imports and analyses waiting.
QUEUES = {
    "footwork": (Run.Kind.IMPORT, Run.Kind.ANALYSIS, Run.Kind.HELPING),
    "footwork-training": (
        Run.Kind.TRAINING,
        Run.Kind.PERSONALISING,
        Run.Kind.ALIGNMENT,
        Run.Kind.SAVINGS,
        Run.Kind.TRIPS,
    ),
}
