"""Who has which tag."""

from datetime import datetime

from django.db import models
from django.db.models import F, Q

from warehouse.constraints import NoOverlap
from warehouse.periods import ALWAYS
from warehouse.sites.models import Site
from warehouse.traces.models import Tag
from warehouse.workforce.models.hours import Correction, PeriodFields, RosterEntry
from warehouse.workforce.models.people import Worker


class Assignment(PeriodFields):
    """A tag handed to a worker until `planned_end`. `end` is earlier if it was handed on or put back."""

    WORKER = "worker"

    class Ends(models.TextChoices):
        NEVER = "never", "It is their own"
        DOCKED = "docked", "When it is put on a charger"
        PUT_DOWN = "put_down", "When it is put on a charger or left lying"

    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="assignments", db_index=False)
    tag = models.ForeignKey(Tag, models.CASCADE, related_name="assignments", db_index=False)
    planned_end = models.DateTimeField(default=ALWAYS.end)
    ends = models.CharField(max_length=10, choices=Ends, default=Ends.NEVER)
    correction = models.ForeignKey(Correction, models.CASCADE, null=True, blank=True, related_name="assignments")
    upload = models.ForeignKey("uploads.Upload", models.CASCADE, null=True, blank=True, related_name="assignments")
    statement = models.ForeignKey("Statement", models.SET_NULL, null=True, blank=True, related_name="+")
    roster_entry = models.OneToOneField(RosterEntry, models.CASCADE, null=True, blank=True, related_name="assignment")

    class Meta:
        ordering = ["start", "id"]
        indexes = [
            models.Index(fields=["tag", "end"], name="assignment_by_tag"),
            models.Index(fields=["worker", "end"], name="assignment_by_worker"),
            models.Index(fields=["site", "end", "start"], name="assignment_by_time"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(planned_end__gt=F("start"), end__gte=F("start"), end__lte=F("planned_end")),
                name="assignment_is_in_order",
            ),
            NoOverlap(per="tag", name="tag_has_one_wearer"),
        ]

    def __str__(self) -> str:
        return f"{self.tag} to {self.worker}"

    @property
    def since(self) -> datetime | None:
        return self.start if self.start > ALWAYS.start else None

    @property
    def until(self) -> datetime | None:
        return self.end if self.end < ALWAYS.end else None


IN_FORCE = Q(end__gt=F("start"))


class Dismissal(PeriodFields):
    """A tag's time, or that of a worker's phone, that somebody looked at, and that counts for nobody."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    tag = models.ForeignKey(Tag, models.CASCADE, null=True, blank=True, related_name="+")
    worker = models.ForeignKey(Worker, models.CASCADE, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return f"{self.tag or self.worker} from {self.start}"
