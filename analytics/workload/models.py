import zlib

import numpy as np
from django.db import models

from analytics.trained.models import Artifact
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift


class ShiftResult(models.Model):
    """A shift's totals. Distances are whole millimetres, so that they add up exactly."""

    shift = models.OneToOneField(Shift, models.CASCADE, primary_key=True, related_name="result")
    revision = models.PositiveIntegerField(help_text="The shift's, when its inputs were read.")
    model = models.ForeignKey(Artifact, models.RESTRICT, related_name="+", db_index=False)
    source = models.CharField(max_length=10, default="tag")
    fixes = models.PositiveIntegerField()
    coverage = models.FloatField()
    reliable = models.BooleanField()
    noise_m = models.FloatField()
    rate_hz = models.FloatField()

    distance_mm = models.BigIntegerField(help_text="On foot.")
    shared_error_m = models.FloatField()
    independent_error_m = models.FloatField()
    unobserved_m = models.FloatField()
    unintentional_mm = models.BigIntegerField()
    short_range_mm = models.BigIntegerField()
    long_range_mm = models.BigIntegerField()
    riding_mm = models.BigIntegerField()

    stationary_s = models.FloatField()
    unintentional_s = models.FloatField()
    short_range_s = models.FloatField()
    long_range_s = models.FloatField()
    riding_s = models.FloatField()
    no_signal_s = models.FloatField()
    suspect_s = models.FloatField()
    computed_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.CheckConstraint(condition=models.Q(coverage__range=(0, 1)), name="coverage_is_a_share"),
            models.CheckConstraint(
                condition=models.Q(
                    distance_mm=models.F("unintentional_mm") + models.F("short_range_mm") + models.F("long_range_mm")
                ),
                name="distance_adds_up",
            ),
        ]

    def __str__(self) -> str:
        return f"Result of shift {self.pk}"


class ShiftSeries(models.Model):
    """A status and a step length for each half second. Apart from the totals, which reports scan."""

    shift = models.OneToOneField(Shift, models.CASCADE, primary_key=True, related_name="series")
    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    start = models.DateTimeField(help_text="The shift's, when it was analysed.")
    version = models.PositiveSmallIntegerField(default=1)
    statuses = models.BinaryField(help_text="zlib of one status code a step.")
    steps = models.BinaryField(help_text="zlib of all the low bytes of the steps' millimetres, then the high bytes.")

    def __str__(self) -> str:
        return f"Series of shift {self.pk}"

    @classmethod
    def of(cls, shift: Shift, status: np.ndarray, step_mm: np.ndarray) -> "ShiftSeries":
        planes = step_mm.astype("<u2").view(np.uint8).reshape(-1, 2).T
        statuses, steps = (zlib.compress(values.tobytes(), 1) for values in (status, planes))
        return cls(shift_id=shift.pk, site_id=shift.site_id, start=shift.start, statuses=statuses, steps=steps)

    @property
    def status(self) -> np.ndarray:
        return np.frombuffer(zlib.decompress(self.statuses), np.uint8)

    @property
    def step_m(self) -> np.ndarray:
        low, high = np.frombuffer(zlib.decompress(self.steps), np.uint8).reshape(2, -1)
        return (low + 256.0 * high) / 1000


class Pin(models.Model):
    """The model that an admin asked for a shift to be analysed with, in place of the one it had."""

    shift = models.OneToOneField(Shift, models.CASCADE, primary_key=True, related_name="pin")
    model = models.ForeignKey(Artifact, models.RESTRICT, related_name="+", db_index=False)

    def __str__(self) -> str:
        return f"Model of shift {self.pk}"
