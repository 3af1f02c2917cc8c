"""What a change did to walking or to time, at equal work.

A shift's outcome is modelled as

    outcome = (work · costs) * exp(effect * after + elasticity * log(the day's volume) + the worker's own factor)

and fitted to the shifts before and after the change together. Shifts of one day share its luck, so the interval comes
from a jackknife over days. It is widened where neighbouring days resemble each other, and where the mix of the work has
changed, since no model of the work is exact.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, sparse, special

CONFIDENCE = 0.9
MIN_DAYS = 3  # on each side of the change
# Prior standard deviations. They decide only where the data cannot, such as after the whole crew has changed.
EFFECT_SD, WORKER_SD, ELASTICITY_SD = 0.5, 0.15, 0.15
MIN_NOISE_VARIANCE = 1e-6  # so that the priors count in data without noise too
DAY_CORRELATION = (0.33, 0.8)  # a few weeks are too few to show that days are independent
MIX_ERROR = 0.2  # the standard error of an adjustment for another mix, as a share of it
MIN_EXPECTED = 0.05  # of the mean outcome, so that no shift gets all the weight
STEPS = 4


@dataclass(frozen=True)
class Effect:
    """`change`, `low` and `high` are shares: -0.05 is 5 % less for the same work."""

    change: float
    low: float
    high: float
    actual: float  # the sum of the outcomes after the change
    days_before: int
    days_after: int

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out "no effect"."""
        return self.low > 0 or self.high < 0

    @property
    def expected(self) -> float:
        """What the work after the change would have taken without it."""
        return self.actual / (1 + self.change)


def effect_at_equal_work(
    outcome: ArrayLike, work: ArrayLike, volume: ArrayLike, worker: ArrayLike, day: ArrayLike, after: ArrayLike
) -> Effect | None:
    """Each argument has a row per shift. Returns None while either side has fewer than MIN_DAYS days.

    `work` has a column for each amount that takes effort and that the change leaves alone: hours, jobs, lines in each
    of a few regions of the hall, and the length of the jobs' routes. The last two must be with the goods and aisles as
    they were before. `volume` is the amount whose sum says how busy a day was, such as lines. `day` must sort by date.
    """
    shifts = _Shifts(outcome, work, volume, worker, day, after)
    if min(shifts.days) < MIN_DAYS:
        return None
    fit = shifts.fit()
    margin = shifts.margin(fit)
    change, low, high = np.expm1(fit.coefficients[0] + np.array([0, -margin, margin])).tolist()
    return Effect(change, low, high, float(shifts.outcome[shifts.after].sum()), *shifts.days)


@dataclass(frozen=True)
class Comparison:
    """`change` is as an effect's. `costs` are in proportion to what one unit of each amount of work takes."""

    change: float
    is_clear: bool
    costs: np.ndarray


def compare_at_equal_work(
    outcome: ArrayLike, work: ArrayLike, volume: ArrayLike, worker: ArrayLike, day: ArrayLike, after: ArrayLike
) -> Comparison | None:
    """As above, from one day on each side. With fewer than MIN_DAYS there is no interval, so nothing is clear."""
    shifts = _Shifts(outcome, work, volume, worker, day, after)
    if not min(shifts.days):
        return None
    fit = shifts.fit()
    effect, costs = fit.coefficients[0], np.zeros(len(shifts.work_means))
    used = shifts.work_means > 0
    costs[used] = fit.coefficients[-used.sum() :] / shifts.work_means[used]
    is_clear = min(shifts.days) >= MIN_DAYS and abs(effect) > shifts.margin(fit)
    return Comparison(float(np.expm1(effect)), bool(is_clear), costs)


def expected_without_change(
    outcome: ArrayLike, work: ArrayLike, volume: ArrayLike, worker: ArrayLike, day: ArrayLike, after: ArrayLike
) -> np.ndarray:
    """What each shift's work would have taken its worker before the change. The arguments are as above.

    It is NaN for a shift without an outcome or without work, and for all unless both sides have a shift.
    """
    shifts = _Shifts(outcome, work, volume, worker, day, after)
    expected = np.full(len(shifts.counts), np.nan)
    if shifts.after.any() and not shifts.after.all():
        factors = shifts.factors()
        exponents, costs = np.split(shifts.fit().coefficients, [factors.shape[1]])
        unchanged = np.exp(factors @ exponents - exponents[0] * shifts.after)
        expected[shifts.counts] = (shifts.work @ costs).clip(MIN_EXPECTED) * unchanged * shifts.outcome.mean()
    return expected


class _Shifts:
    """Those that have an outcome and work. Days and workers are numbered from 0, and each amount has a mean of 1."""

    def __init__(
        self,
        outcome: ArrayLike,
        work: ArrayLike,
        volume: ArrayLike,
        worker: ArrayLike,
        day: ArrayLike,
        after: ArrayLike,
    ) -> None:
        outcome, work, volume = (np.asarray(each, float) for each in (outcome, work, volume))
        self.counts = counts = (outcome > 0) & (volume > 0) & work.any(axis=1)
        self.outcome, self.volume, self.after = outcome[counts], volume[counts], np.asarray(after, bool)[counts]
        self.day, self.worker = (np.unique(np.asarray(each)[counts], return_inverse=True)[1] for each in (day, worker))
        self.work_means = work[counts].sum(axis=0) / max(counts.sum(), 1)
        self.work = work[counts][:, self.work_means > 0] / self.work_means[self.work_means > 0]
        self.days = len(np.unique(self.day[~self.after])), len(np.unique(self.day[self.after]))  # before and after

    def factors(self) -> sparse.csr_array:
        """The columns in the model's exponent: being after the change, how busy the day was, and each worker."""
        busyness, rows = np.log(np.bincount(self.day, self.volume))[self.day], np.arange(len(self.worker))
        workers = sparse.csr_array((np.ones(len(rows)), (rows, self.worker)))
        return sparse.hstack([np.column_stack([self.after, busyness - busyness.mean()]), workers], "csr")

    def fit(self) -> "_Fit":
        factors = self.factors()
        prior_sd = np.array([EFFECT_SD, ELASTICITY_SD, *[WORKER_SD] * (factors.shape[1] - 2)])
        return _fit(self.outcome / self.outcome.mean(), self.work, factors, prior_sd)

    def margin(self, fit: "_Fit") -> float:
        """Half the width of the interval around the fit's first coefficient."""
        day_variance = _jackknife_variance(fit, self.day) * _correlation_factor(fit, self.day)
        adjustments = _mix_adjustments(self.work, fit.coefficients[-self.work.shape[1] :], self.after)
        quantile = special.stdtrit(degrees_of_freedom(*self.days), (1 + CONFIDENCE) / 2)
        return float(quantile * np.sqrt(day_variance + MIX_ERROR**2 * (adjustments**2).max() + fit.prior_variance()))


@dataclass(frozen=True)
class _Fit:
    """A weighted ridge regression. Its first coefficient is the effect."""

    design: sparse.csr_array
    target: np.ndarray
    penalty: np.ndarray
    noise_variance: float

    @cached_property
    def gram(self) -> np.ndarray:
        return (self.design.T @ self.design).toarray() + np.diag(self.penalty)

    @cached_property
    def coefficients(self) -> np.ndarray:
        return np.linalg.solve(self.gram, self.design.T @ self.target)

    @property
    def residuals(self) -> np.ndarray:
        return self.target - self.design @ self.coefficients

    def prior_variance(self) -> float:
        """The part of the effect's variance that no choice of days reveals, since it rests on the priors."""
        sensitivity = np.linalg.solve(self.gram, np.eye(len(self.penalty))[0])
        return float(self.noise_variance * (self.penalty * sensitivity**2).sum())


def _fit(outcome: np.ndarray, work: np.ndarray, factors: sparse.csr_array, prior_sd: np.ndarray) -> _Fit:
    """Gauss-Newton steps, with a variance that grows as the expected outcome does. Returns the last one."""
    exponents, weight, noise_variance = np.zeros(factors.shape[1]), np.ones(len(outcome)), 0.0
    for step in range(STEPS):
        scaled_work = work * np.exp(factors @ exponents)[:, None]
        costs, _ = optimize.nnls(scaled_work * weight[:, None], outcome * weight)
        expected = (scaled_work @ costs).clip(MIN_EXPECTED)
        weight = 1 / np.sqrt(expected)
        if not step:
            noise_variance = float(np.mean(((outcome - expected) * weight) ** 2))
        noise_variance = max(noise_variance, MIN_NOISE_VARIANCE)
        design = sparse.hstack([factors * expected[:, None], scaled_work], "csr") * weight[:, None]
        target = (outcome + expected * (factors @ exponents)) * weight
        # The small constant keeps equal columns, and data without noise, solvable.
        penalty = np.concatenate([noise_variance / prior_sd**2, np.zeros(work.shape[1])]) + 1e-8
        fit = _Fit(sparse.csr_array(design), target, penalty, noise_variance)
        exponents, noise_variance = fit.coefficients[: len(exponents)], float(np.mean(fit.residuals**2))
    return fit


def _jackknife_variance(fit: _Fit, day: np.ndarray) -> float:
    gram, moments, effects = fit.gram, fit.design.T @ fit.target, []
    for left_out in range(day.max() + 1):
        own = np.flatnonzero(day == left_out)
        rows, target = fit.design[own].toarray(), fit.target[own]
        effects.append(np.linalg.solve(gram - rows.T @ rows, moments - rows.T @ target)[0])
    return float(np.var(effects) * (len(effects) - 1))


def _correlation_factor(fit: _Fit, day: np.ndarray) -> float:
    """By how much a first-order autoregression of the days' residuals raises the variance of their mean."""
    daily = np.bincount(day, fit.residuals) / np.sqrt(np.bincount(day))
    correlation = daily[1:] @ daily[:-1] / max(float(daily @ daily), 1e-30)
    # Fitting a mean to each side makes a short series look less correlated than it is.
    correlation = np.clip(correlation + (2 + 4 * correlation) / len(daily), *DAY_CORRELATION)
    return float((1 + correlation) / (1 - correlation))


def _mix_adjustments(work: np.ndarray, costs: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For each amount, the share of the outcome that is put down to its changing more than the others would suggest."""
    shifts = []
    for column in range(work.shape[1]):
        others = np.column_stack([after, np.delete(work, column, axis=1), np.ones(len(work))])
        shifts.append(np.linalg.lstsq(others, work[:, column])[0][0])
    return np.array(shifts) * costs


def degrees_of_freedom(days_before: int, days_after: int) -> float:
    """Welch's, for days that vary alike on both sides."""
    shares = 1 / np.array([days_before, days_after])
    return float(shares.sum() ** 2 / (shares**2 / (1 / shares - 1)).sum())
