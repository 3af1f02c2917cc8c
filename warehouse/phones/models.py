import hashlib
from datetime import datetime, timedelta

from django.db import models

from mlcore import STEP_S, pdr
from warehouse.periods import Period
from warehouse.phones import stored
from warehouse.sites.models import Site
from warehouse.traces.blocks import DamagedBlock


class Purpose(models.TextChoices):
    WALK = "walk", "A walk to learn from"
    SHIFT = "shift", "A shift at work"


class Recording(models.Model):
    """A phone's accelerometer log. Any with a date fills its worker's shifts, but only that of a shift makes one."""

    WORKER = "worker"

    class Label(models.TextChoices):
        GPS = "gps", "GPS"
        SPEED = "speed", "Its speed column"
        LENGTH = "length", "Its length"

    site = models.ForeignKey(Site, models.CASCADE, related_name="+", db_index=False)
    worker = models.ForeignKey("workforce.Worker", models.CASCADE, related_name="recordings", db_index=False)
    upload = models.OneToOneField("uploads.Upload", models.CASCADE, related_name="recording")
    purpose = models.CharField(max_length=10, choices=Purpose)
    start = models.DateTimeField(null=True, blank=True, help_text="By the phone's clock.")
    end = models.DateTimeField(null=True, blank=True)
    seconds = models.FloatField()
    walking_s = models.FloatField()
    label = models.CharField(max_length=10, choices=Label, blank=True)
    labelled_s = models.FloatField(help_text="Of walking whose speed or length the recording itself gives.")
    length_m = models.FloatField(null=True, blank=True)
    rate_hz = models.FloatField()
    has_gravity = models.BooleanField()
    fingerprint = models.CharField(max_length=64, help_text="Of the accelerations alone.")
    model_version = models.CharField(max_length=60, blank=True, help_text="Of the model that measured it.")
    version = models.PositiveSmallIntegerField(default=stored.VERSION)
    sha256 = models.CharField(max_length=64)
    data = models.BinaryField()

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["worker", "end", "start", "purpose"], name="recording_by_worker")]
        constraints = [
            models.UniqueConstraint(fields=["worker", "fingerprint"], name="worker_has_a_recording_once"),
            models.CheckConstraint(
                condition=models.Q(purpose="walk") | models.Q(start__isnull=False, end__gt=models.F("start")),
                name="shift_recording_is_dated",
            ),
        ]

    def __str__(self) -> str:
        return f"Recording {self.pk}"

    @property
    def period(self) -> Period | None:
        return Period(self.start, self.start + timedelta(seconds=self.seconds)) if self.start else None

    def hold(self, recording: pdr.Recording, data: bytes, start: datetime | None) -> None:
        """Sets the fields that follow from a recording and its stored form."""
        self.start, self.seconds, self.length_m = start, recording.steps * STEP_S, recording.length_m
        self.end = self.period.end if self.period else None
        self.rate_hz, self.has_gravity = recording.rate_hz, recording.has_gravity
        self.fingerprint = hashlib.sha256(recording.acceleration_mps2.tobytes()).hexdigest()
        self.data, self.sha256 = data, hashlib.sha256(data).hexdigest()

    def read(self) -> pdr.Recording:
        if self.version != stored.VERSION:
            raise DamagedBlock(f"{self} has format {self.version}, which needs a newer Footwork.")
        if hashlib.sha256(self.data).hexdigest() != self.sha256:
            raise DamagedBlock(f"{self} is damaged. Upload {self.upload} again.")
        return stored.decode(bytes(self.data))
