from collections.abc import Collection

from django.db import models

from warehouse.sites.models import Site
from warehouse.workforce.models import Shift, Team, Worker


class FloorDay(models.Model):
    """The survey of one date's shifts: a worker's, a team's, or with neither, everyone's.

    Shifts that are measured after the date's other positions have expired get further rows, with other `inputs`.
    A survey of shifts with different names is stored again in parts, one for each name.
    """

    WORKER = "worker"

    class Kind(models.TextChoices):
        MIXED = "mixed"  # its shifts may have several names, and no parts are stored
        UNIFORM = "uniform"  # its shifts have one name
        SPLIT = "split"  # its parts are stored too
        PART = "part"

    site = models.ForeignKey(Site, models.CASCADE, related_name="floor_days", db_index=False)
    date = models.DateField()
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="+")
    worker = models.ForeignKey(Worker, models.CASCADE, null=True, blank=True, related_name="+", db_index=False)
    inputs = models.CharField(max_length=100, help_text="It changes with the date's shifts and with the layout.")
    shift_ids = models.JSONField(null=True, blank=True, help_text="Those of the whole. Null in older rows.")
    kind = models.CharField(max_length=7, choices=Kind, default=Kind.MIXED)
    shift = models.CharField(max_length=40, blank=True, help_text="The name of its shifts, if they have just one.")
    fewest_people = models.PositiveIntegerField(default=0, help_text="In any one part of the whole.")
    data = models.BinaryField(help_text="Parquet, as `survey.py` describes.")

    class Meta:
        indexes = [
            models.Index(fields=["site", "date"], name="floor_day_by_date"),
            models.Index(
                fields=["worker", "team", "site", "date", "kind", "shift", "fewest_people", "inputs"],
                name="floor_day_by_whose_and_shift",
            ),
        ]

    def __str__(self) -> str:
        return f"Floor on {self.date}"

    @staticmethod
    def of_teams(ids: Collection[int]) -> models.Q:
        shifts = Shift.objects.filter(worker=models.OuterRef("worker"), date=models.OuterRef("date"))
        return models.Q(team__in=ids) | models.Q(
            models.Exists(shifts.filter(team__in=ids)), ~models.Exists(shifts.exclude(team__in=ids))
        )
