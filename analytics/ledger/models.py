import hashlib

from django.db import models

from warehouse.sites.models import Site


class LedgerWeek(models.Model):
    """A copy, which spares a report the join of thousands of rows. Deleting it loses nothing."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    week = models.DateField()
    part = models.CharField(max_length=10)
    basis = models.CharField(max_length=64, help_text="The columns and settings that it was made with.")
    inputs = models.CharField(max_length=100, help_text="Changes with any of the week's shifts.")
    sha256 = models.CharField(max_length=64)
    data = models.BinaryField(help_text="Parquet.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "part", "week"], name="one_ledger_part_a_week")]

    def __str__(self) -> str:
        return f"{self.part.capitalize()} of the week of {self.week}"

    def is_sound(self) -> bool:
        return hashlib.sha256(self.data).hexdigest() == self.sha256
