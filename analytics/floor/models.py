from collections.abc import Collection

from django.db import models

from warehouse.sites.models import Site
from warehouse.workforce.models import Shift, Team, Worker


class FloorDay(models.Model):
    """The survey of one date's shifts: a worker's, a team's, or with neither, everyone's.

    Shifts that are measured after the date's other positions have expired get further rows, with other `inputs`.
    """

    WORKER = "worker"

    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    date = models.DateField()
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="+")
    worker = models.ForeignKey(Worker, models.CASCADE, null=True, blank=True, related_name="+", db_index=False)
    inputs = models.CharField(max_length=100, help_text="It changes with the date's shifts and with the layout.")
    shift_ids = models.JSONField(null=True, blank=True, help_text="Those that it is of. Null in older rows.")
    data = models.BinaryField(help_text="Parquet, as `survey.py` describes.")

    class Meta:
        indexes = [
            models.Index(fields=["site", "date"], name="floor_day_by_date"),
            models.Index(fields=["worker", "team", "site", "date", "inputs"], name="floor_day_by_whose"),
        ]

    def __str__(self) -> str:
        return f"Floor on {self.date}"

    @staticmethod
    def of_teams(ids: Collection[int]) -> models.Q:
        shifts = Shift.objects.filter(worker=models.OuterRef("worker"), date=models.OuterRef("date"))
        return models.Q(team__in=ids) | models.Q(
            models.Exists(shifts.filter(team__in=ids)), ~models.Exists(shifts.exclude(team__in=ids))
        )
