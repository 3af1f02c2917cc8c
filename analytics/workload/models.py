from dataclasses import astuple
from datetime import timedelta
from functools import cached_property

import numpy as np
from django.db import models
from django.utils import timezone
from isal import isal_zlib

from analytics.reporting.fields import RowidOneToOneField
from analytics.reporting.states import MEASURED, TIMED, MeasuredBy
from analytics.trained.models import Artifact
from mlcore.distance.unheard import ANYONES_PACE, Pace
from mlcore.pdr.beside_tag import Combined
from mlcore.statuses import STEP_S, Status
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

FINAL_AFTER = timedelta(days=1)


class ShiftResult(models.Model):
    """A shift's totals. Distances are whole millimetres, so that they add up exactly."""

    shift = RowidOneToOneField(Shift, models.CASCADE, primary_key=True, related_name="result")
    revision = models.PositiveIntegerField(help_text="The shift's, when its inputs were read.")
    model = models.ForeignKey(Artifact, models.RESTRICT, related_name="+", db_index=False)
    phone_model = models.ForeignKey(Artifact, models.SET_NULL, null=True, blank=True, related_name="+")
    phone_version = models.CharField(max_length=60, blank=True, help_text="It outlives a deleted personal model.")
    source = models.CharField(max_length=10, choices=MeasuredBy, default=MeasuredBy.TAG)
    has_data = models.BooleanField(default=True)
    fixes = models.PositiveIntegerField()
    coverage = models.FloatField()
    reliable = models.BooleanField()
    noise_m = models.FloatField()
    rate_hz = models.FloatField()

    distance_mm = models.BigIntegerField(help_text="On foot.")
    shared_error_m = models.FloatField()
    independent_error_m = models.FloatField()
    unobserved_m = models.FloatField()
    unobserved_low_m = models.FloatField(default=0)
    usual_mps = models.FloatField(null=True, blank=True, help_text="Null unless it was mostly unobserved.")
    usual_sd_mps = models.FloatField(null=True, blank=True)
    unintentional_mm = models.BigIntegerField()
    short_range_mm = models.BigIntegerField()
    long_range_mm = models.BigIntegerField()
    on_foot_mm = models.BigIntegerField(default=0)
    riding_mm = models.BigIntegerField()
    uncertain_mm = models.BigIntegerField(default=0)

    stationary_s = models.FloatField()
    unintentional_s = models.FloatField()
    short_range_s = models.FloatField()
    long_range_s = models.FloatField()
    riding_s = models.FloatField()
    no_signal_s = models.FloatField()
    suspect_s = models.FloatField()
    on_foot_s = models.FloatField(default=0)
    in_place_s = models.FloatField(default=0)
    uncertain_s = models.FloatField(default=0)
    parked_s = models.FloatField(default=0)
    off_duty_s = models.FloatField(default=0)
    on_duty_s = models.FloatField(default=0)
    measured_until = models.DateTimeField(
        null=True, blank=True, help_text="How far the figures reach in a shift that is not over. Null once it is."
    )
    final = models.BooleanField(default=False, help_text="The time for late data has passed.")
    computed_at = models.DateTimeField(auto_now=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["measured_until"], condition=models.Q(measured_until__isnull=False), name="result_not_over"
            )
        ]
        constraints = [
            models.CheckConstraint(condition=models.Q(coverage__range=(0, 1)), name="coverage_is_a_share"),
            models.CheckConstraint(
                condition=models.Q(
                    distance_mm=models.F("unintentional_mm")
                    + models.F("short_range_mm")
                    + models.F("long_range_mm")
                    + models.F("on_foot_mm")
                ),
                name="distance_adds_up",
            ),
        ]

    def __str__(self) -> str:
        return f"Result of shift {self.pk}"

    @classmethod
    def of(cls, shift: Shift, found: Combined, model: Artifact, phone_model: Artifact | None) -> "ShiftResult":
        source, errors = MeasuredBy.of(found.status_seconds), found.errors
        used = phone_model if source != MeasuredBy.TAG else None
        result = cls(
            shift_id=shift.pk,
            revision=shift.revision,
            model=model,
            phone_model=used,
            phone_version=used.version if used else "",
            source=source,
            has_data=bool(
                used or (found.tag.fixes and (found.coverage or Status.PARKED.key not in found.status_seconds))
            ),
            on_duty_s=int((found.status != Status.OFF_DUTY).sum()) * STEP_S,
            final=shift.end < timezone.now() - FINAL_AFTER,
            fixes=found.tag.fixes,
            coverage=found.coverage,
            reliable=found.reliable,
            noise_m=found.tag.noise_m,
            rate_hz=found.tag.rate_hz,
            distance_mm=round(found.distance_m * 1000),
            shared_error_m=errors.shared_m,
            independent_error_m=errors.independent_m,
            unobserved_m=errors.unobserved_m,
            unobserved_low_m=errors.unobserved_low_m,
            **{f"{key}_mm": round(found.status_metres[key] * 1000) for key in MEASURED},
            **{f"{key}_s": found.status_seconds.get(key, 0) for key in TIMED},
        )
        if result.has_data and found.needs_usual_pace:
            result.usual_mps, result.usual_sd_mps = astuple(found.usual_pace)
        return result

    @property
    def usual_pace(self) -> Pace:
        if self.usual_mps is None or self.usual_sd_mps is None:
            return ANYONES_PACE
        return Pace(self.usual_mps, self.usual_sd_mps)


class ShiftSeries(models.Model):
    """A status and a step length for each half second. Apart from the totals, which reports scan."""

    WORKER = "shift__worker"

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
        statuses, steps = (isal_zlib.compress(values.tobytes(), 1) for values in (status, planes))
        return cls(shift_id=shift.pk, site_id=shift.site_id, start=shift.start, statuses=statuses, steps=steps)

    @cached_property
    def status(self) -> np.ndarray:
        return np.frombuffer(isal_zlib.decompress(self.statuses), np.uint8)

    @property
    def step_mm(self) -> np.ndarray:
        low, high = np.frombuffer(isal_zlib.decompress(self.steps), np.uint8).reshape(2, -1)
        return low + 256 * high.astype(np.int64)

    @property
    def step_m(self) -> np.ndarray:
        return self.step_mm / 1000


class ShiftTrack(models.Model):
    """A floor and a place for every two seconds of a series, as `tracks.py` packs them."""

    WORKER = "shift__worker"

    shift = models.OneToOneField(Shift, models.CASCADE, primary_key=True, related_name="track")
    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"Track of shift {self.pk}"


class Pin(models.Model):
    """The model that an admin asked for a shift to be analysed with, in place of the one it had."""

    shift = models.OneToOneField(Shift, models.CASCADE, primary_key=True, related_name="pin")
    model = models.ForeignKey(Artifact, models.RESTRICT, related_name="+", db_index=False)
    phone_model = models.ForeignKey(Artifact, models.SET_NULL, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return f"Model of shift {self.pk}"
