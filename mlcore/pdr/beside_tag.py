"""A phone and a tag on one person at one time: aligning their clocks, and filling in one from the other."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from mlcore.distance.errors import Errors
from mlcore.distance.series import Series
from mlcore.estimator import Estimate
from mlcore.pdr.estimator import PhoneEstimate, phone_errors
from mlcore.runs import covered, true_runs
from mlcore.statuses import STEP_S, UNOBSERVED, Status

MAX_CLOCK_ERROR_S = 900
MIN_SHARED_S = 45
MIN_CORRELATION = 0.5
# Any other alignment must fit this much worse, or the walk is too regular to tell.
MIN_PEAK_MARGIN, SAME_PEAK_S = 0.06, 8
MIN_WALK_STEPS, EDGE_STEPS = 10, 2


@dataclass(frozen=True, eq=False)
class Combined(Series):
    """A tag's series, with phones' where the tag observed nothing. A step's status says which measured it."""

    tag: Estimate
    phone_error: np.ndarray  # for each step, as a share of it
    unexplained: np.ndarray  # as in `PhoneEstimate`
    reliable: bool

    @property
    def observed_errors(self) -> Errors:
        tag = replace(self.tag, status=self.status, step_mm=self.step_mm).observed_errors
        phone = phone_errors(self.status, self.step_mm * self.phone_error, self.unexplained)
        both = np.hypot([tag.shared_m, tag.independent_m], [phone.shared_m, phone.independent_m])
        return Errors(float(both[0]), float(both[1]), phone.unobserved_m + self.status_metres[Status.UNCERTAIN.key])


def combined(tag: Estimate, phones: Iterable[tuple[PhoneEstimate, int]]) -> Combined:
    """Fills the tag's gaps from phones, each given with the tag's step at which it starts. Earlier phones win."""
    status, step_mm, error, reliable = tag.status.copy(), tag.step_mm.copy(), np.zeros(len(tag.status)), tag.reliable
    unexplained = np.zeros(len(status), bool)
    for phone, first in phones:
        own = shifted(phone.status, first, len(status), Status.NO_SIGNAL)
        taken = np.isin(status, UNOBSERVED) & (own != Status.NO_SIGNAL)
        status[taken], step_mm[taken], error[taken] = (
            own[taken],
            shifted(phone.step_mm, first, len(status))[taken],
            phone.error,
        )
        unexplained[taken] = shifted(phone.unexplained, first, len(status))[taken]
        reliable &= phone.reliable or not taken.any()
    return Combined(status, step_mm, tag, error, unexplained, reliable)


def clock_offset(tag: Series, phone: Series, first: int) -> int | None:
    """How many steps later than its own clock says the phone's series lies on the tag's. None if nothing shows it.

    By its own clock, the phone's first step is the tag's step `first`. Both see the same starts and stops, so this
    is the peak of the correlation of their speeds, over the time that both observed.
    """
    from scipy.signal import correlate

    max_lag = int(MAX_CLOCK_ERROR_S / STEP_S)
    seen = ~np.isin(tag.status, UNOBSERVED)
    on_foot = np.isin(tag.status, (Status.SHORT_RANGE, Status.LONG_RANGE))
    near = [
        shifted(each, -first + max_lag, len(phone.status) + 2 * max_lag)
        for each in (seen.astype(float), np.where(on_foot, tag.step_mm, 0) / 1e3)
    ]
    own = [(phone.status != Status.NO_SIGNAL).astype(float), phone.step_mm / 1e3]

    def sums(tag_power: int, phone_power: int) -> np.ndarray:
        return correlate(near[0] * near[1] ** tag_power, own[0] * own[1] ** phone_power, "valid", "fft")

    shared = np.maximum(np.rint(sums(0, 0)), 1)
    tag_mean, phone_mean = sums(1, 0) / shared, sums(0, 1) / shared
    variances = (sums(2, 0) / shared - tag_mean**2).clip(0.002) * (sums(0, 2) / shared - phone_mean**2).clip(0.002)
    correlation = (sums(1, 1) / shared - tag_mean * phone_mean) / np.sqrt(variances)
    # A brief overlap agrees by chance too easily.
    correlation *= np.sqrt(np.minimum(1, shared / (0.8 * shared.max())))
    correlation[shared * STEP_S < MIN_SHARED_S] = 0
    best = int(correlation.argmax())
    elsewhere = np.abs(np.arange(len(correlation)) - best) * STEP_S > SAME_PEAK_S
    peaks = np.r_[False, (correlation[1:-1] > correlation[:-2]) & (correlation[1:-1] >= correlation[2:]), False]
    if correlation[best] < max(MIN_CORRELATION, correlation[elsewhere & peaks].max(initial=0) + MIN_PEAK_MARGIN):
        return None
    return best - max_lag


def shifted(values: np.ndarray, first: int, length: int, fill: float = 0) -> np.ndarray:
    """Places the values in a new series of that length from index `first`, which may lie outside it."""
    out = np.full(length, fill, values.dtype)
    start, end = np.clip([first, first + len(values)], 0, length)
    out[start:end] = values[start - first : end - first]
    return out


def tag_speeds(tag: Series, first: int, steps: int) -> np.ndarray:
    """For a recording from the tag's step `first`: the speed within the tag's walks, and NaN elsewhere."""
    starts, ends = true_runs(tag.status == Status.LONG_RANGE)
    long = ends - starts >= MIN_WALK_STEPS
    walking = covered(len(tag.status), starts[long] + EDGE_STEPS, ends[long] - EDGE_STEPS)
    return shifted(np.where(walking, tag.step_mm / 1000 / STEP_S, np.nan), -first, steps, np.nan)
