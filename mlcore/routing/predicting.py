"""A job's metres and seconds, predicted from its route, its lines and its type."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

MIN_JOBS, MIN_OF_A_TYPE = 25, 15
HELD_OUT_SHARE = 0.2
# Until a site has a history.
GUESSED_M_PER_LINE, GUESSED_S_PER_LINE, GUESSED_MPS = 15.0, 20.0, 1.1


@dataclass(frozen=True)
class JobFeatures:
    type: str
    lines: int
    quantity: float  # of the lines that state one
    loop_m: float  # round its stops; NaN where it cannot be routed
    route_m: float  # the same, by way of where jobs usually end
    lines_without_quantity: int = 0


@dataclass(frozen=True)
class JobForecast:
    """`errors` is the mean absolute error over the mean, of metres and of seconds, on the history's latest fifth."""

    sizes: np.ndarray
    errors: tuple[float, float] | None
    held_out: int


def forecast_jobs(jobs: Sequence[JobFeatures], history: Sequence[JobFeatures], measured: np.ndarray) -> JobForecast:
    """`history` is in time order, and `measured` has its metres and seconds."""
    if len(history) < MIN_JOBS:
        lines, route_m = np.array([(job.lines, job.route_m) for job in jobs]).reshape(-1, 2).T
        metres = np.where(route_m > 0, route_m, lines * GUESSED_M_PER_LINE)
        return JobForecast(np.c_[metres, metres / GUESSED_MPS + lines * GUESSED_S_PER_LINE], None, 0)
    cut = round(len(history) * (1 - HELD_OUT_SHARE))
    absolute_errors = np.abs(_predicted(history[cut:], history[:cut], measured[:cut]) - measured[cut:])
    metres_error, seconds_error = (absolute_errors.sum(0) / np.maximum(measured[cut:].sum(0), 1e-9)).tolist()
    return JobForecast(_predicted(jobs, history, measured), (metres_error, seconds_error), len(history) - cut)


def _features(jobs: Sequence[JobFeatures], usual_quantity: float) -> np.ndarray:
    """A row for each job. A line whose quantity is unknown counts with the usual one."""
    rows = [
        (1, job.lines, job.quantity + job.lines_without_quantity * usual_quantity, job.loop_m, job.route_m)
        for job in jobs
    ]
    return np.array(rows).reshape(-1, 5)


def _predicted(jobs: Sequence[JobFeatures], history: Sequence[JobFeatures], measured: np.ndarray) -> np.ndarray:
    """Least squares without negative weights: of the job's type where there are enough, and with its route if any."""
    stated_lines = sum(job.lines - job.lines_without_quantity for job in history)
    usual_quantity = sum(job.quantity for job in history) / max(stated_lines, 1)
    train_rows, job_rows = _features(history, usual_quantity), _features(jobs, usual_quantity)
    train_types, job_types = (np.array([job.type for job in each], object) for each in (history, jobs))
    common = [name for name, count in Counter(train_types).items() if count >= MIN_OF_A_TYPE]
    sizes = np.ones((len(jobs), 2))
    # Each fit overwrites the less specific ones before it.
    for columns in 3, 5:
        for name in None, *common:
            trains, applies = (
                ~np.isnan(rows[:, :columns]).any(1) & ((types == name) | (name is None))
                for rows, types in ((train_rows, train_types), (job_rows, job_types))
            )
            if trains.sum() >= MIN_OF_A_TYPE and applies.any():
                weights = [nnls(train_rows[trains, :columns], each)[0] for each in measured[trains].T]
                sizes[applies] = job_rows[applies, :columns] @ np.transpose(weights)
    return sizes.clip(1)
