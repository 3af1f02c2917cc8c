"""When people work."""

import calendar
from collections.abc import Collection, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import models
from django.db.models import Exists, F, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce, Now
from django.db.models.lookups import In
from django.utils import timezone

from warehouse.bulk import update_rows
from warehouse.constraints import NoOverlap
from warehouse.periods import ALWAYS, Period
from warehouse.sites.models import Site
from warehouse.workforce import breaks
from warehouse.workforce.causes import ONLY_SHOWN_DIFFERENTLY, SPLIT_INTO_JOBS_AGAIN, Cause
from warehouse.workforce.models.people import Team, TeamRoleFields, Worker
from warehouse.workforce.shift_log import REPORTED, writing_to

HOURS = {"start", "end", "breaks"}


class ShiftPattern(models.Model):
    """A shift that recurs at the same local times. An end before the start is on the next day.

    A row holds for the shifts that start from `since` until `until`. The row of the last version is the pattern's
    identity, and each earlier one is a `version_of` it.
    """

    SHARED = True

    site = models.ForeignKey(Site, models.CASCADE, related_name="patterns")
    name = models.CharField(max_length=40)
    starts_at = models.TimeField()
    ends_at = models.TimeField()
    weekdays = models.CharField(max_length=7, default="1234567", help_text="The days it starts on; 1 is Monday.")
    breaks = models.CharField(max_length=200, blank=True, help_text=breaks.HELP)
    since = models.DateTimeField(default=ALWAYS.start)
    until = models.DateTimeField(default=ALWAYS.end)
    version_of = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="earlier_versions")
    added_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["starts_at", "name"]
        constraints = [
            models.UniqueConstraint(
                fields=["site", "name"],
                condition=Q(version_of=None),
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

    def check_breaks(self) -> None:
        """Checks that the breaks lie within the shift, on a day without a change of the clocks."""
        start, end = (datetime.combine(date(2001, 1, 1), each, UTC) for each in (self.starts_at, self.ends_at))
        breaks.within(
            self.breaks, Period(start, end + timedelta(days=1) if end < start else end), ZoneInfo("UTC"), strict=True
        )

    @property
    def day_names(self) -> list[str]:
        return [calendar.day_abbr[int(day) - 1] for day in self.weekdays]

    def on(self, day: date, site: Site) -> Period | None:
        if str(day.isoweekday()) not in self.weekdays:
            return None
        end_day = day + timedelta(days=1) if self.ends_at < self.starts_at else day
        period = Period.between(
            datetime.combine(day, self.starts_at, site.zone), datetime.combine(end_day, self.ends_at, site.zone)
        )
        return period if self.since <= period.start < self.until else None


def present_patterns(patterns: models.QuerySet[ShiftPattern]) -> models.QuerySet[ShiftPattern]:
    """The last version of each pattern that has not ended."""
    return patterns.filter(version_of=None, until__gt=timezone.now())


class PeriodFields(models.Model):
    start = models.DateTimeField()
    end = models.DateTimeField()

    class Meta:
        abstract = True

    @property
    def period(self) -> Period:
        return Period.between(self.start, self.end)


def overlapping(period: Period) -> Q:
    return Q(start__lt=period.end, end__gt=period.start)


class RosterEntry(PeriodFields, TeamRoleFields):
    """A row of a roster. A later roster's overlapping row supersedes it, until that one is undone.

    Only a row of hours is ever in force. The other kinds are marked as superseded.
    """

    class Kind(models.TextChoices):
        HOURS = "hours"
        ABSENCE = "absence"  # withdraws the rows of earlier uploads that start within it
        PUNCH_IN = "in"  # the last of its file, whose other punch may be in the next
        PUNCH_OUT = "out"
        PUNCHED = "punched"  # hours from a PUNCH_IN up to another file's PUNCH_OUT
        LAPSED = "lapsed"  # hours after the last day of someone who was hired again

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    upload = models.ForeignKey("uploads.Upload", models.CASCADE, related_name="roster_entries")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="roster_entries", db_index=False)
    name = models.CharField(max_length=100, blank=True)
    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="roster_entries")
    breaks = models.JSONField(default=list, blank=True)
    superseded = models.BooleanField(default=False)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.HOURS)
    digest = models.CharField(max_length=32, blank=True, help_text="Of the row as the file had it.")
    repeats = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="+", help_text="The same row of an earlier file."
    )
    placed_at = models.DateTimeField(
        default=ALWAYS.start, help_text="When a roster first gave this shift its team, role and employer."
    )
    stands_alone = models.BooleanField(
        default=False, help_text="It was measured as a whole shift, so it joins only newer rows."
    )

    class Meta:
        indexes = [models.Index(fields=["worker", "end"], name="roster_by_worker")]
        constraints = [models.CheckConstraint(condition=Q(end__gt=F("start")), name="roster_entry_has_a_length")]

    def __str__(self) -> str:
        return f"{self.worker} from {self.start}"


class Correction(PeriodFields, TeamRoleFields):
    """Hours that a manager entered. They count over any roster row, pattern or activity that they replace."""

    WORKER = "worker"
    PUBLIC_ORDER = ("-start", "worker__shown_code", "id")

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="corrections")
    replaces = models.JSONField(default=list, blank=True, help_text="The hours that the shift had, like `breaks`.")
    breaks = models.JSONField(default=list, blank=True)
    cancelled = models.BooleanField(default=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-start"]
        constraints = [models.CheckConstraint(condition=Q(end__gt=F("start")), name="correction_has_a_length")]

    def __str__(self) -> str:
        return f"{self.worker} from {self.start}"

    @staticmethod
    def of_teams(ids: Collection[int]) -> Q:
        """It goes by the team of its shift, or by the one that the shift had."""
        hours = {"worker": OuterRef("worker"), "start__lt": OuterRef("end"), "end__gt": OuterRef("start")}
        shift = Shift.objects.filter(**hours)
        has_shift = Q(Exists(shift), cancelled=False)
        rostered = RosterEntry.objects.filter(**hours, superseded=False).exclude(team=None).values("team")[:1]
        last_team = Coalesce("team", Subquery(rostered), "worker__team", output_field=models.BigIntegerField())
        return (has_shift & Q(Exists(shift.filter(team__in=ids)))) | (~has_shift & Q(In(last_team, ids)))

    @property
    def claimed(self) -> list[Period]:
        return [self.period, *breaks.restored(self.replaces)]


class ShiftQuerySet(models.QuerySet["Shift"]):
    """Write with the site locked, so that `changed_at` rises in commit order."""

    def update(self, **values: Any) -> int:
        """Also records what follows: the BI feed sends the rows again, and shifts with other hours are stale."""
        values.setdefault("changed_at", Now())
        if values.keys() & HOURS:
            values["revision"] = F("revision") + 1
        if not any(name in REPORTED or f"{name}_id" in REPORTED for name in values):
            return super().update(**values)
        with writing_to(self):
            return super().update(**values)

    def rewrite(self, shifts: Sequence["Shift"], names: Sequence[str]) -> None:
        """Writes these fields of each shift, and records what follows as `update` does."""
        rows = self.filter(pk__in=[shift.pk for shift in shifts])
        with writing_to(rows):
            update_rows(shifts, names)
            rows.update(**{"revision": F("revision") + 1} if HOURS.intersection(names) else {})

    def changed(self, cause: Cause) -> None:
        """The one way to say that something which these shifts depend on has changed."""
        if cause in SPLIT_INTO_JOBS_AGAIN:
            super().update(jobs_revision=F("jobs_revision") + 1)
        elif cause in ONLY_SHOWN_DIFFERENTLY:
            self.update()
        else:
            with writing_to(self, outdated=True):
                self.filter(frozen=False).update(revision=F("revision") + 1)

    def discard(self) -> None:
        gone = list(self.values_list("site", "pk"))
        sites = Site.objects.in_bulk({site_id for site_id, _ in gone})
        DeletedShift.objects.bulk_create(
            DeletedShift(site_id=site_id, shift_id=pk, public_id=sites[site_id].public_id("shift", pk))
            for site_id, pk in gone
        )
        shifts = Shift.objects.filter(pk__in=[pk for _, pk in gone])
        for site in sites.values():  # their jobs lose their walking, so the BI feeds send those again
            site.jobs.filter(pk__in=shifts.values("shares__job")).update()
        shifts.delete()

    def delete(self) -> tuple[int, dict[str, int]]:
        with writing_to(self):
            return super().delete()


class Shift(PeriodFields, TeamRoleFields):
    """Derived from corrections, rosters, patterns and activity by `shifts.refresh_shifts`, and never edited."""

    WORKER = "worker"
    PUBLIC_ORDER = ("start", "worker__shown_code")

    class Basis(models.TextChoices):
        ROSTER = "roster"
        PATTERN = "pattern"
        ACTIVITY = "activity", "Tag or phone activity"
        CORRECTED = "corrected"

    site = models.ForeignKey(Site, models.CASCADE, related_name="shifts", db_index=False)
    worker = models.ForeignKey(Worker, models.RESTRICT, related_name="shifts", db_index=False)
    date = models.DateField(help_text="The local date on which it starts.")
    week = models.DateField(default=ALWAYS.start.date(), help_text="The Monday up to that date.")
    breaks = models.JSONField(default=list, blank=True, help_text="Each as a start and an end, in ms since 1970.")
    name = models.CharField(max_length=40, help_text="Its pattern's name, else the part of the day.")
    basis = models.CharField(max_length=10, choices=Basis)
    revision = models.PositiveIntegerField(default=1, help_text="Rises with every change to the shift's inputs.")
    measured_revision = models.PositiveIntegerField(
        null=True, blank=True, help_text="A copy of its result's, so that finding stale shifts takes no join."
    )
    frozen = models.BooleanField(
        default=False, help_text="Its fixes have expired, so it and its figures stay as they are."
    )
    jobs_revision = models.PositiveIntegerField(default=0, help_text="The same, for the jobs that were done in it.")
    changed_at = models.DateTimeField(db_default=Now(), help_text="When anything that a report says of it changed.")

    objects = ShiftQuerySet.as_manager()

    class Meta:
        ordering = ["start", "id"]
        indexes = [
            models.Index(fields=["site", "date"], name="shift_by_date"),
            models.Index(fields=["site", "name"], name="shift_by_name"),
            models.Index(fields=["site", "end", "start"], name="shift_by_time"),
            models.Index(fields=["site", "changed_at"], name="shift_by_change"),
            models.Index(fields=["worker", "end"], name="shift_by_worker"),
            models.Index(fields=["worker", "site", "date"], name="shift_by_worker_and_date"),
        ]
        constraints = [
            models.CheckConstraint(condition=Q(end__gt=F("start")), name="shift_has_a_length"),
            NoOverlap(per="worker", name="one_shift_at_a_time"),
        ]

    def __str__(self) -> str:
        return f"{self.worker} on {self.date}"

    @staticmethod
    def of_teams(ids: Collection[int]) -> Q:
        return Q(team__in=ids)


class DeletedShift(models.Model):
    """So that whoever copied the shift learns that it is gone."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    shift_id = models.BigIntegerField()
    public_id = models.BigIntegerField(help_text="The id that the feed had for it.")
    changed_at = models.DateTimeField(db_default=Now())

    class Meta:
        indexes = [models.Index(fields=["site", "changed_at"], name="deletion_by_change")]

    def __str__(self) -> str:
        return f"Deleted shift {self.shift_id}"
