"""Slotting: which bins' goods to swap, and what that will save in the next four weeks."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.optimize import isotonic_regression

from mlcore.savings.jobs import Jobs
from mlcore.savings.layout import Layout
from mlcore.savings.progress import Watch, part_of, unwatched
from mlcore.savings.replay import BEST_ORDER, Habit, after_swaps, replay, saving
from mlcore.savings.swap_search import LOCKED, choose_swaps

MAX_SWAPS = 5000
MIN_JOBS = 2
MOST_LINES_REPLAYED, POINTS_REPLAYED = 40_000, 12
# How far one period's saving may lie from the next one's as demand drifts, as a share of the saving.
DRIFT = 0.15


@dataclass(frozen=True)
class Slotting:
    """`swaps` are pairs of locations in the order to do them. No location occurs twice, so any may be left out.

    `saving` is the share of route length that the swaps up to each are forecast to save, within `low` and `high`. It is
    what as many `trial_swaps`, chosen in the same way without the `held_out` jobs, saved on those.
    """

    swaps: np.ndarray
    saving: np.ndarray
    low: np.ndarray
    high: np.ndarray
    trial_swaps: np.ndarray
    held_out: Jobs

    @property
    def tested(self) -> bool:
        """False if there were too few jobs to hold any out. Then nothing is proposed."""
        return len(self.held_out) > 0


def plan_swaps(
    layout: Layout,
    jobs: Jobs,
    swaps: int,
    *,
    classes: np.ndarray | None = None,
    locked: np.ndarray | None = None,
    habit: Habit = BEST_ORDER,
    held_from_s: float = -np.inf,
    watch: Watch = unwatched,
) -> Slotting:
    """At most that many swaps, each within a class and of no locked bin. Fewer if no more would shorten the routes.

    The forecast is for trips that are walked as the `habit` is, and rests on none from before `held_from_s`.
    """
    if not 0 <= swaps <= MAX_SWAPS:
        raise ValueError(f"Ask for at most {MAX_SWAPS:,} swaps.")
    if len(jobs) < MIN_JOBS:
        none = np.zeros((0, 2), int)
        return Slotting(none, np.zeros(0), np.zeros(0), np.zeros(0), none, jobs.take(slice(0)))
    kinds = np.zeros(len(layout.place_of), int) if classes is None else np.unique(classes, return_inverse=True)[1]
    kinds = kinds if locked is None else np.where(locked, LOCKED, kinds)
    earlier, held_out = jobs.split(held_from_s)
    trial = choose_swaps(layout, earlier, swaps, kinds, part_of(watch, 0, 0.35))
    chosen = choose_swaps(layout, jobs, swaps, kinds, part_of(watch, 0.35, 0.85))
    tested = held_out.sample(MOST_LINES_REPLAYED)
    share, margin = _forecast(layout, tested, habit, trial, len(chosen), part_of(watch, 0.85, 1))
    return Slotting(chosen, share, share - margin, np.minimum(share + margin, 1), trial, held_out)


def _forecast(
    layout: Layout, jobs: Jobs, habit: Habit, trial: np.ndarray, swaps: int, watch: Watch
) -> tuple[np.ndarray, np.ndarray]:
    """The trial's saving after each number of swaps, and the half-width of its range.

    The ups and downs of single trial swaps say nothing of the chosen ones, so the curve is smoothed to rise.
    """
    counts = np.unique(np.rint(np.linspace(0, 1, POINTS_REPLAYED) ** 2 * max(len(trial), 1)).astype(int))
    before_m, found = replay(layout, jobs, habit=habit), []
    after_m, where = before_m.copy(), np.arange(len(layout.place_of))
    for done, count in enumerate(counts):
        before, where = where, after_swaps(trial[:count], len(where))
        changed = np.unique(jobs.job_of_line[(where != before)[jobs.locations]])
        after_m[changed] = replay(layout, jobs.take(changed), swaps=trial[:count], habit=habit)
        found.append(saving(jobs, before_m, after_m))
        watch((done + 1) / len(counts))
    shares = np.r_[0, isotonic_regression([each.share for each in found[1:]]).x]
    # Both the weeks that were held out and those to come are samples.
    margins = np.hypot(np.sqrt(2) * np.array([each.share - each.low for each in found]), DRIFT * shares)
    asked = np.arange(1, swaps + 1).clip(max=counts[-1])
    return PchipInterpolator(counts, shares)(asked), np.interp(asked, counts, margins)
