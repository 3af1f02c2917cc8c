"""A shift's recordings: what they add to the tag's figures, and what the tag teaches them."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.db.models import QuerySet

from analytics.personal.models import TagLesson
from mlcore import STEP_S, Estimate, Status, pdr
from mlcore.pdr.beside_tag import MAX_CLOCK_ERROR_S, Combined, clock_offset, combined, tag_speeds
from mlcore.training.phones.suitability import MIN_WALKING_S, PLAUSIBLE_SCALE
from warehouse.phones.models import Recording
from warehouse.workforce.models import Shift, overlapping


@dataclass(frozen=True)
class WithPhones:
    series: Combined
    lessons: list[TagLesson]


def recordings_of(shift: Shift) -> QuerySet[Recording]:
    """The shift's recordings, in an order that does not depend on when they were uploaded."""
    near = overlapping(shift.period.padded(timedelta(seconds=MAX_CLOCK_ERROR_S)))
    return Recording.objects.filter(near, worker=shift.worker_id).order_by("start", "fingerprint")


def with_phones(shift: Shift, by_tag: Estimate, recordings: list[Recording], model: bytes | None) -> WithPhones:
    placed, lessons = [], []
    for record in recordings:
        assert record.start
        found = pdr.estimate(record.read(), model=model)
        first = round((record.start - shift.start).total_seconds() / STEP_S)
        offset = clock_offset(by_tag, found, first) if by_tag.fixes else None
        placed.append((found, first + (offset or 0)))
        if offset is not None and by_tag.reliable:
            speed_mps = tag_speeds(by_tag, first + offset, len(found.status))
            both = (found.status == Status.ON_FOOT) & ~np.isnan(speed_mps)
            scale = speed_mps[both].sum() * STEP_S / max(found.step_mm[both].sum() / 1000, 1e-9)
            if both.sum() * STEP_S >= MIN_WALKING_S and PLAUSIBLE_SCALE[0] <= scale <= PLAUSIBLE_SCALE[1]:
                lesson = TagLesson(
                    recording=record, shift=shift, seconds=both.sum() * STEP_S, clock_error_s=-offset * STEP_S
                )
                lesson.speed_mps = np.where(both, speed_mps, np.nan)
                lessons.append(lesson)
    return WithPhones(combined(by_tag, placed), lessons)
