import calendar
from datetime import date, datetime, timedelta

from django.db import models
from django.db.models import F, Q

from warehouse.constraints import NoOverlap
from warehouse.periods import ALWAYS, Period
from warehouse.sites.models import Site
from warehouse.traces.models import Tag


class Team(models.Model):
    site = models.ForeignKey(Site, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=100)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["site", "name"],
                name="team_name_is_unique",
                violation_error_message="There is already a team of this name.",
            )
        ]

    def __str__(self) -> str:
        return self.name


def shown_name(code: str, name: str) -> str:
    """How a worker is named, wherever they appear."""
    return name or code


class Worker(models.Model):
    WORKER = "pk"

    class Origin(models.TextChoices):
        ENTERED = "entered"
        IMPORTED = "imported"  # goes again when no import mentions them
        STAND_IN = "stand_in"  # a tag, while the site has no workers

    site = models.ForeignKey(Site, models.CASCADE, related_name="workers")
    code = models.CharField("worker id", max_length=100, help_text="As in your rosters.")
    name = models.CharField(max_length=100, blank=True)
    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="workers")
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.ENTERED)

    class Meta:
        ordering = ["code"]
        constraints = [
            models.UniqueConstraint(
                fields=["site", "code"],
                condition=~Q(origin="stand_in"),
                name="worker_code_is_unique",
                violation_error_message="There is already a worker with this id.",
            )
        ]

    def __str__(self) -> str:
        return shown_name(self.code, self.name)

    @property
    def is_stand_in(self) -> bool:
        return self.origin == self.Origin.STAND_IN


class ShiftPattern(models.Model):
    """A shift that recurs at the same local times. An end before the start is on the next day."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="patterns")
    name = models.CharField(max_length=40)
    starts_at = models.TimeField()
    ends_at = models.TimeField()
    weekdays = models.CharField(max_length=7, default="1234567", help_text="The days it starts on; 1 is Monday.")

    class Meta:
        ordering = ["starts_at", "name"]
        constraints = [
            models.UniqueConstraint(
                fields=["site", "name"],
                name="pattern_name_is_unique",
                violation_error_message="There is already a shift of this name.",
            ),
            models.CheckConstraint(
                condition=~Q(starts_at=F("ends_at")),
                name="pattern_has_a_length",
                violation_error_message="The end must differ from the start.",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def day_names(self) -> list[str]:
        return [calendar.day_abbr[int(day) - 1] for day in self.weekdays]

    def on(self, day: date, site: Site) -> Period | None:
        if str(day.isoweekday()) not in self.weekdays:
            return None
        end_day = day + timedelta(days=self.ends_at < self.starts_at)
        return Period.between(
            datetime.combine(day, self.starts_at, site.zone), datetime.combine(end_day, self.ends_at, site.zone)
        )


class Dated(models.Model):
    start = models.DateTimeField()
    end = models.DateTimeField()

    class Meta:
        abstract = True

    @property
    def period(self) -> Period:
        return Period.between(self.start, self.end)


def overlapping(period: Period) -> Q:
    return Q(start__lt=period.end, end__gt=period.start)


class RosterEntry(Dated):
    """A row of a roster. A later roster's overlapping row supersedes it, until that one is undone."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    upload = models.ForeignKey("uploads.Upload", models.CASCADE, related_name="roster_entries")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="roster_entries", db_index=False)
    name = models.CharField(max_length=100, blank=True)
    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="roster_entries")
    superseded = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["worker", "end"], name="roster_by_worker")]
        constraints = [models.CheckConstraint(condition=Q(end__gt=F("start")), name="roster_entry_has_a_length")]

    def __str__(self) -> str:
        return f"{self.worker} from {self.start}"


class Assignment(Dated):
    """A tag handed to a worker until `planned_end`. `end` is earlier if the tag was handed on before then."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="assignments", db_index=False)
    tag = models.ForeignKey(Tag, models.CASCADE, related_name="assignments", db_index=False)
    planned_end = models.DateTimeField(default=ALWAYS.end)
    upload = models.ForeignKey("uploads.Upload", models.CASCADE, null=True, blank=True, related_name="assignments")
    roster_entry = models.OneToOneField(RosterEntry, models.CASCADE, null=True, blank=True, related_name="assignment")

    class Meta:
        ordering = ["start", "id"]
        indexes = [
            models.Index(fields=["tag", "end"], name="assignment_by_tag"),
            models.Index(fields=["worker", "end"], name="assignment_by_worker"),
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


class Shift(Dated):
    """Derived from rosters, patterns and activity by `shifts.refresh_shifts`, and never edited directly."""

    WORKER = "worker"

    class Basis(models.TextChoices):
        ROSTER = "roster"
        PATTERN = "pattern"
        ACTIVITY = "activity", "Tag or phone activity"

    site = models.ForeignKey(Site, models.CASCADE, related_name="shifts", db_index=False)
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="shifts", db_index=False)
    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="shifts")
    date = models.DateField(help_text="The local date on which it starts.")
    name = models.CharField(max_length=40, help_text="Its pattern's name, else the part of the day.")
    basis = models.CharField(max_length=10, choices=Basis)
    revision = models.PositiveIntegerField(default=1, help_text="Rises with every change to the shift's inputs.")

    class Meta:
        ordering = ["start", "id"]
        indexes = [
            models.Index(fields=["site", "date"], name="shift_by_date"),
            models.Index(fields=["site", "name"], name="shift_by_name"),
            models.Index(fields=["worker", "end"], name="shift_by_worker"),
        ]
        constraints = [
            models.CheckConstraint(condition=Q(end__gt=F("start")), name="shift_has_a_length"),
            NoOverlap(per="worker", name="one_shift_at_a_time"),
        ]

    def __str__(self) -> str:
        return f"{self.worker} on {self.date}"
