"""Workers, and what is known of them."""

import re
import secrets
from collections.abc import Collection
from typing import Any

from django.apps import apps
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from warehouse.periods import ALWAYS
from warehouse.sites.models import Site
from warehouse.spelling import spelled

DRIVER = re.compile("driver|fork ?lift|truck|reach|fahrer|cariste|carretiller", re.IGNORECASE)


class Team(models.Model):
    site = models.ForeignKey(Site, models.CASCADE, related_name="teams")
    name = models.CharField(max_length=100)
    former_names = models.JSONField(default=list, blank=True, help_text="Files may still use these.")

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

    @staticmethod
    def of_teams(ids: Collection[int]) -> Q:
        return Q(pk__in=ids)

    @classmethod
    def named(cls, site: Site, name: str) -> "Team":
        return spelled(site.teams.all(), "name", name).first() or site.teams.create(name=name)


class JobRole(models.Model):
    """What someone does. Workers are compared within theirs."""

    SHARED = True

    site = models.ForeignKey(Site, models.CASCADE, related_name="roles")
    name = models.CharField(max_length=100)
    drives = models.BooleanField(default=False, help_text="They may be on a ride-on truck that has no tag.")
    former_names = models.JSONField(default=list, blank=True, help_text="Files may still use these.")

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["site", "name"],
                name="role_name_is_unique",
                violation_error_message="There is already a role of this name.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def named(cls, site: Site, name: str) -> "JobRole":
        """A new one drives if its name says so."""
        known = spelled(site.roles.all(), "name", name).first()
        return known or site.roles.create(name=name, drives=bool(DRIVER.search(name)))


class TeamRoleFields(models.Model):
    """The team, role and employer that someone has, or had at the time."""

    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="%(class)ss")
    role = models.ForeignKey(JobRole, models.SET_NULL, null=True, blank=True, related_name="%(class)ss")
    employer = models.CharField(max_length=100, blank=True, help_text="Such as an agency. Empty for your own staff.")

    class Meta:
        abstract = True


PLACE = ("team_id", "role_id", "employer")


def new_pseudonym() -> str:
    return "P-" + "".join(secrets.choice("23456789ABCDEFGHJKMNPQRSTUVWXYZ") for _ in range(7))


def _first_given(*names: str) -> models.GeneratedField:
    cases = (models.When(~Q(**{name: ""}), then=name) for name in names[:-1])
    return models.GeneratedField(
        expression=models.Case(*cases, default=names[-1]),
        output_field=models.CharField(max_length=100),
        db_persist=True,
    )


class WorkerQuerySet(models.QuerySet["Worker"]):
    def bulk_create(self, workers: Any, *args: Any, **options: Any) -> Any:  # type: ignore[override]
        return super().bulk_create([worker.with_pseudonym() for worker in workers], *args, **options)


class Worker(TeamRoleFields):
    """Beside any figure, a worker is `shown_code` and `shown_name`. Those may be the pseudonym."""

    WORKER = "pk"
    PUBLIC_ORDER = ("shown_code",)

    class Origin(models.TextChoices):
        ENTERED = "entered"
        IMPORTED = "imported"  # goes again when no import mentions them
        STAND_IN = "stand_in"  # a tag that has no wearer yet

    site = models.ForeignKey(Site, models.CASCADE, related_name="workers")
    code = models.CharField("worker id", max_length=100, help_text="As in your rosters.")
    name = models.CharField(max_length=100, blank=True)
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.ENTERED)
    left_on = models.DateField(null=True, blank=True, help_text="The last day of someone who is archived.")
    works_until = models.DateTimeField(default=ALWAYS.end, help_text="When that day, or its night shift, ends.")
    pseudonym = models.CharField(max_length=12, blank=True)
    shown_code = _first_given("pseudonym", "code")
    shown_name = _first_given("pseudonym", "name", "code")

    objects = WorkerQuerySet.as_manager()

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
        return self.pseudonym or self.real_name

    def save(self, *args: Any, **options: Any) -> None:
        super(Worker, self.with_pseudonym()).save(*args, **options)

    def with_pseudonym(self) -> "Worker":
        if not self.pseudonym and self.site.has_pseudonyms:
            self.pseudonym = new_pseudonym()
        return self

    @property
    def real_name(self) -> str:
        """For setting up and for the kiosk, and never beside a figure."""
        return self.name or self.code

    @staticmethod
    def of_teams(ids: Collection[int]) -> Q:
        """Those who are in the teams, or have a shift there, even a cancelled one."""
        shifts = apps.get_model("workforce", "Shift").objects.filter(team__in=ids)
        cancelled = apps.get_model("workforce", "Correction").objects.filter(team__in=ids, cancelled=True)
        return Q(team__in=ids) | Q(pk__in=shifts.values("worker")) | Q(pk__in=cancelled.values("worker"))

    @property
    def has_left(self) -> bool:
        """Someone whose last day is today or later is still here."""
        return self.works_until <= timezone.now()

    @property
    def is_stand_in(self) -> bool:
        return self.origin == self.Origin.STAND_IN


class Posting(TeamRoleFields):
    """A worker's team, role or employer from a day on. Of two for one day, the later decision holds."""

    class Kind(models.TextChoices):
        EARLIER = "earlier"  # what they had before anything was posted
        STATED = "stated"  # a roster that names another counts over it
        MOVE = "move"  # it counts over the rosters that were imported before it

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="postings")
    upload = models.ForeignKey("uploads.Upload", models.CASCADE, null=True, blank=True, related_name="postings")
    statement = models.ForeignKey("Statement", models.SET_NULL, null=True, blank=True, related_name="+")
    field = models.CharField(max_length=10, default="team_id", help_text="The one of PLACE that it decides.")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.STATED)
    since = models.DateField()
    decided_at = models.DateTimeField(default=ALWAYS.start)

    class Meta:
        ordering = ["since", "decided_at", "id"]

    def __str__(self) -> str:
        return f"{self.worker} from {self.since}"

    @property
    def value(self) -> Any:
        return getattr(self, self.field)


class Alias(models.Model):
    """Another name for a worker, from `since` until `until` or until it is given to someone else."""

    WORKER = "worker"

    class Kind(models.TextChoices):
        BADGE = "badge"
        WMS = "wms", "WMS user"
        ID = "id", "Earlier id"

    site = models.ForeignKey(Site, models.CASCADE, related_name="aliases", db_index=False)
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="aliases")
    upload = models.ForeignKey("uploads.Upload", models.CASCADE, null=True, blank=True, related_name="aliases")
    statement = models.ForeignKey("Statement", models.SET_NULL, null=True, blank=True, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    value = models.CharField(max_length=100)
    since = models.DateTimeField(default=ALWAYS.start)
    until = models.DateTimeField(default=ALWAYS.end)

    class Meta:
        ordering = ["since", "id"]
        indexes = [models.Index(fields=["site", "value"], name="alias_by_value")]
        constraints = [models.CheckConstraint(condition=Q(until__gt=F("since")), name="alias_has_a_length")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.value}"
