import zoneinfo
from collections.abc import Collection
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import TypeVar

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models.functions import Now

from warehouse.periods import Period
from warehouse.sites import public_ids
from warehouse.spelling import is_taken

Rows = TypeVar("Rows", bound=models.QuerySet)

SETTINGS = [
    "name",
    "timezone",
    "units",
    "min_coverage_percent",
    "riding_speed_mps",
    "nightly_at",
    "max_shift_km",
    "max_week_km",
    "only_assigned_tags",
    "labour_cost_per_hour",
    "currency",
]
RETENTION = ["keep_fixes_days", "keep_timelines_days", "keep_totals_days"]
PRIVACY = ["shows", "min_team_size", *RETENTION]


@cache
def time_zones() -> list[str]:
    return sorted(zoneinfo.available_timezones() - {"Factory", "localtime"})


def validate_time_zone(name: str) -> None:
    if name not in time_zones():
        raise ValidationError("Give a time zone by its IANA name, such as Europe/Berlin or America/Chicago.")


def _days(label: str, about: str) -> "models.PositiveSmallIntegerField[int | None, int | None]":
    limits = [MinValueValidator(2), MaxValueValidator(9000)]
    return models.PositiveSmallIntegerField(
        f"keep {label} (days)", null=True, blank=True, validators=limits, help_text=about
    )


class Site(models.Model):
    class Shows(models.TextChoices):
        NAMES = "names", "Workers by name"
        PSEUDONYMS = "pseudonyms", "Workers by pseudonym"
        TEAMS = "teams", "Team totals only"

    class Units(models.TextChoices):
        METRES = "metres", "Metres and kilometres"
        MILES = "miles", "Feet and miles"

    code = models.SlugField(max_length=40, unique=True, help_text="Short and permanent. It appears in addresses.")
    name = models.CharField(max_length=100)
    timezone = models.CharField("time zone", max_length=64, validators=[validate_time_zone])
    units = models.CharField(max_length=10, choices=Units, default=Units.METRES)
    min_coverage_percent = models.PositiveSmallIntegerField(
        "minimum coverage (%)",
        default=80,
        validators=[MaxValueValidator(100)],
        help_text="A shift observed for less is marked, and stays out of rankings and averages.",
    )
    riding_speed_mps = models.FloatField(
        "riding speed (m/s)",
        default=2.5,
        validators=[MinValueValidator(1), MaxValueValidator(10)],
        help_text="Sustained speed above this is riding. Changing it analyses every shift again.",
    )
    nightly_at = models.TimeField("nightly analysis at", default=time(3))
    max_shift_km = models.FloatField(
        "most per shift (km)",
        default=15,
        validators=[MinValueValidator(0.01), MaxValueValidator(1000)],
        help_text="Whoever walks further in a shift is listed as overloaded.",
    )
    max_week_km = models.FloatField(
        "most per week (km)",
        default=60,
        validators=[MinValueValidator(0.01), MaxValueValidator(1000)],
        help_text="The same, from Monday to Sunday.",
    )
    only_assigned_tags = models.BooleanField(
        "count only tags that have a wearer",
        default=False,
        help_text="Otherwise a tag stands in for its wearer until it has one. A site with a roster counts only those.",
    )
    labour_cost_per_hour = models.FloatField(
        null=True,
        blank=True,
        validators=[MinValueValidator(0.01), MaxValueValidator(10_000_000)],
        help_text="What an hour of picking costs the employer. It puts a price on savings.",
    )
    currency = models.CharField(
        max_length=3,
        default="EUR",
        blank=True,
        validators=[RegexValidator("^[A-Z]{3}$", "Give three capital letters, such as EUR, GBP or USD.")],
    )
    shows = models.CharField("figures are shown for", max_length=10, choices=Shows, default=Shows.NAMES)
    min_team_size = models.PositiveSmallIntegerField(
        "smallest team",
        default=5,
        validators=[MinValueValidator(3), MaxValueValidator(1000)],
        help_text="Where only team totals are shown, a team's day needs this many people.",
    )
    keep_fixes_days = _days("positions", "Also phones' recordings of shifts.")
    keep_timelines_days = _days("timelines", "Also single jobs.")
    keep_totals_days = _days("totals", "Also rosters and the access log.")
    retention_chosen = models.BooleanField(default=False)
    id_key = models.CharField(
        max_length=32, default=public_ids.new_key, editable=False, help_text="The secret behind its public ids."
    )
    layout_revision = models.PositiveIntegerField(
        default=0, help_text="Rises with every change to zones, aisles or bins."
    )
    names_revision = models.PositiveIntegerField(default=0, help_text="The same, for workers' ids and aliases.")
    done_jobs_revision = models.PositiveIntegerField(default=0, help_text="The same, for jobs that are done.")
    jobs_matched_at = models.PositiveIntegerField(
        default=0, help_text="The revision of names that jobs were matched by."
    )
    parking_digest = models.CharField(
        max_length=64, blank=True, help_text="Of the chargers that parking was judged by."
    )
    simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name", "id"]
        constraints = [
            models.CheckConstraint(condition=models.Q(min_coverage_percent__lte=100), name="site_coverage_is_a_share"),
            models.CheckConstraint(
                condition=models.Q(riding_speed_mps__range=(1, 10)), name="site_riding_speed_is_possible"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def validate_unique(self, exclude: Collection[str] | None = None) -> None:
        super().validate_unique(exclude)
        if "code" not in (exclude or ()):
            self.check_code_is_free()

    def check_code_is_free(self) -> None:
        if is_taken(self, "code", Site.objects.all()):
            raise ValidationError({"code": "There is already a site with this code, in another letter case."})

    @property
    def zone(self) -> zoneinfo.ZoneInfo:
        return zoneinfo.ZoneInfo(self.timezone)

    @property
    def has_pseudonyms(self) -> bool:
        return self.shows == self.Shows.PSEUDONYMS

    def public_id(self, kind: public_ids.Kind, pk: int) -> int:
        """The id that a record has wherever a manager can see it."""
        return public_ids.encode(self.id_key, kind, pk) if self.has_pseudonyms else pk

    def pk_of(self, kind: public_ids.Kind, public_id: int) -> int:
        """The primary key behind a public id. No record has the one that a wrong id gives."""
        return public_ids.decode(self.id_key, kind, public_id) if self.has_pseudonyms else public_id

    def in_public_order(self, rows: Rows) -> Rows:
        """Under pseudonyms, sorts rows by their model's `PUBLIC_ORDER`, since ids and codes follow the staff list."""
        return rows.order_by(*rows.model.PUBLIC_ORDER) if self.has_pseudonyms else rows

    def public_time(self, instant: datetime) -> datetime:
        """Under pseudonyms, only the hour of a change, since records are often changed in a file's order."""
        return instant.astimezone(UTC).replace(minute=0, second=0, microsecond=0) if self.has_pseudonyms else instant

    def local_date(self, instant: datetime) -> date:
        return instant.astimezone(self.zone).date()

    def days(self, first: date, last: date) -> Period:
        return Period.between(*(datetime.combine(day, time(), self.zone) for day in (first, last + timedelta(days=1))))

    def floor_ids(self) -> dict[str, int]:
        return dict(self.floors.values_list("code", "pk"))

    def lock(self) -> None:
        """Makes changes to this site's inputs take turns until the transaction ends, as SQLite does anyway."""
        self.refresh_from_db(from_queryset=Site.objects.select_for_update(no_key=True))


class FormerIds(models.Model):
    """The public ids that a site had until a switch to or from pseudonyms. The BI feeds delete jobs under them."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    id_key = models.CharField(max_length=32, blank=True, help_text="Empty where they were the primary keys.")
    changed_at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return f"Ids until {self.changed_at}"

    def public_id(self, kind: public_ids.Kind, pk: int) -> int:
        return public_ids.encode(self.id_key, kind, pk) if self.id_key else pk


class Role(models.TextChoices):
    ADMIN = "admin"
    MANAGER = "manager"
    OBSERVER = "observer"
    WORKER = "worker"
    KIOSK = "kiosk"


class Membership(models.Model):
    site = models.ForeignKey(Site, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role, default=Role.MANAGER)
    worker = models.ForeignKey("workforce.Worker", models.CASCADE, null=True, blank=True, related_name="memberships")
    all_teams = models.BooleanField(
        default=True, help_text="So that deleting someone's last team gives them none, not all."
    )
    teams = models.ManyToManyField("workforce.Team", blank=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["site", "user"], name="one_role_per_site"),
            models.CheckConstraint(condition=models.Q(role__in=Role.values), name="role_is_known"),
            models.CheckConstraint(
                condition=models.Q(role="worker", worker__isnull=False)
                | (~models.Q(role="worker") & models.Q(worker=None)),
                name="only_a_workers_login_has_a_worker",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.user} ({self.role})"

    @property
    def has_ended(self) -> bool:
        """Whether this is the login of a worker whose last day is over."""
        last_day = self.worker and self.worker.left_on
        return bool(last_day and last_day < self.site.local_date(datetime.now(UTC)))
