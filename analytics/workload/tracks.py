"""Where a worker was every two seconds of a shift. Summaries of the floor and of jobs read this, and no fixes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from django.db.models import F, QuerySet
from isal import isal_zlib

from analytics.workload.models import ShiftSeries, ShiftTrack
from mlcore.distance.trucks import StepPositions
from mlcore.statuses import BY_PHONE, STEP_S, UNOBSERVED, Status
from warehouse.workforce.models import Shift

EVERY_STEPS = 4
EVERY_S = EVERY_STEPS * STEP_S
PER_M = 10
BYTE_VALUES = 256 ** np.arange(4, dtype=np.uint32)
NOWHERE = (*UNOBSERVED, *BY_PHONE, Status.OFF_DUTY)  # where someone spends their break is their business


@dataclass(frozen=True)
class Track:
    """`floor` is 0 where the place is not known."""

    floor: np.ndarray
    at_m: np.ndarray

    @classmethod
    def of(cls, places: StepPositions, status: np.ndarray) -> "Track":
        """Samples the positions. A standing worker stays where they stopped, even while their tag sleeps."""
        at_m, status = places.at_m[::EVERY_STEPS], status[::EVERY_STEPS]
        standing, seen = status == Status.STATIONARY, ~np.isnan(at_m)
        samples = np.arange(len(at_m))
        held = standing & np.r_[False, (standing & seen)[:-1]] & np.r_[False, np.abs(np.diff(at_m)) < 1]
        latest = np.maximum.accumulate(np.where(seen & ~held, samples, 0))
        known = (seen | standing) & seen[latest] & ~np.isin(status, NOWHERE)
        return cls(np.where(known, places.floor[::EVERY_STEPS][latest], 0), np.where(known, at_m[latest], 0))

    def stored(self, shift: Shift) -> ShiftTrack:
        columns = np.rint([self.floor, self.at_m.real * PER_M, self.at_m.imag * PER_M]).astype(np.int64)
        planes = np.diff(columns, prepend=0).astype("<i4").view(np.uint8).reshape(3, -1, 4).transpose(0, 2, 1)
        return ShiftTrack(shift_id=shift.pk, site_id=shift.site_id, data=isal_zlib.compress(planes.tobytes(), 1))

    @classmethod
    def read(cls, data: bytes | memoryview | None, steps: int, samples: np.ndarray | None = None) -> "Track":
        """Unpacks a stored track, or only these rising `samples` of it. Without `data`, the place is never known."""
        if not data:
            nowhere = np.zeros(-(-steps // EVERY_STEPS) if samples is None else len(samples), int)
            return cls(nowhere, nowhere.astype(complex))
        planes = np.frombuffer(isal_zlib.decompress(data), np.uint8).reshape(3, 4, -1)
        first, end = (0, None) if samples is None else (samples[0], samples[-1] + 1)
        # What comes before is only needed as a sum, which is quicker byte by byte.
        before = (planes[..., :first].sum(2, np.uint32) @ BYTE_VALUES).view(np.int32)
        differences = np.stack(list(planes[..., first:end].swapaxes(0, 1)), -1).view("<i4")[..., 0]
        columns = differences.cumsum(1, np.int32) + before[:, None]
        floor, x, y = columns if samples is None else columns[:, samples - first]
        return cls(floor, (np.column_stack([x, y]) / PER_M).view(complex)[:, 0])

    def at(self, seconds: float) -> tuple[int, float, float] | None:
        sample = min(max(round(seconds / EVERY_S), 0), len(self.floor) - 1)
        return (int(self.floor[sample]), self.at_m[sample].real, self.at_m[sample].imag) if self.floor[sample] else None


def with_tracks(shifts: QuerySet[Shift]) -> Iterator[tuple[Shift, ShiftSeries, Track]]:
    """Yields each analysed shift with its series and its track."""
    for shift in (
        shifts.filter(series__isnull=False).select_related("series").annotate(packed=F("track__data")).iterator(20)
    ):
        yield shift, shift.series, Track.read(shift.packed, len(shift.series.status))
