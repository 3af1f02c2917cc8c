import zlib

import numpy as np
from django.db import models

from warehouse.phones.models import Recording
from warehouse.workforce.models import Shift


class TagLesson(models.Model):
    """Speeds for a recording, from its worker's tag in one shift. The analysis of that shift makes it."""

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="tag_lessons", db_index=False)
    shift = models.ForeignKey(Shift, models.CASCADE, related_name="+")
    seconds = models.FloatField(help_text="Of walking that both saw.")
    clock_error_s = models.FloatField(help_text="How far the phone's clock was ahead of the tag's.")
    speeds = models.BinaryField(help_text="zlib of a little-endian float16 for each half second of the recording.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["recording", "shift"], name="one_lesson_a_shift")]

    def __str__(self) -> str:
        return f"Speeds of recording {self.recording_id}"

    @property
    def speed_mps(self) -> np.ndarray:
        return np.frombuffer(zlib.decompress(self.speeds), "<f2").astype(float)

    @speed_mps.setter
    def speed_mps(self, values: np.ndarray) -> None:
        self.speeds = zlib.compress(values.astype("<f2").tobytes())
