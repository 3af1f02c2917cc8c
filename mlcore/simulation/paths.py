"""Simulated labelled paths."""

import numpy as np
from numpy.random import Generator

from mlcore.labelled import LabelledPath, nearest_values
from mlcore.simulation import motion
from mlcore.simulation.motion import HZ, Journey, direction, log_uniform
from mlcore.simulation.radio import Radio, observe
from mlcore.simulation.variety import any_walk
from mlcore.statuses import MOVEMENTS, STEP_S, Status


def simulated_path(
    rng: Generator, name: str, radio: Radio, bout_s: tuple[float, float], seconds: float
) -> LabelledPath:
    """Bouts of every status in turn, each lasting between the two `bout_s`."""
    journey, speed_mps = Journey(50 + 50j), rng.uniform(0.7, 1.6)
    while journey.seconds < seconds:
        for status in rng.permutation(MOVEMENTS):
            length_s = rng.uniform(*bout_s)
            if status == Status.LONG_RANGE:
                journey.add(status, any_walk(rng, length_s, speed_mps))
            elif status == Status.SHORT_RANGE:
                journey.add(status, motion.work_at_shelf(rng, length_s, direction(rng), rng.uniform(0.8, 2), 0.4))
            elif status == Status.UNINTENTIONAL:
                journey.add(status, motion.shift_on_the_spot(rng, length_s))
            else:
                journey.add(status, motion.stand(length_s))
    true_m, statuses = journey.sampled()
    true_s = np.arange(len(true_m)) / HZ
    t_s, at_m = observe(rng, true_m, radio)
    truth_m = np.interp(t_s, true_s, true_m)
    length_m = np.abs(np.diff(np.interp(np.r_[np.arange(t_s[0], t_s[-1], STEP_S), t_s[-1]], true_s, true_m))).sum()
    xy_m, true_xy_m = np.c_[at_m.real, at_m.imag], np.c_[truth_m.real, truth_m.imag]
    return LabelledPath(name, t_s, xy_m, float(length_m), nearest_values(t_s, true_s, statuses), true_xy_m)


def ordinary_radio(rng: Generator) -> Radio:
    """UWB installations from good to poor, without the oddities of `any_radio`."""
    jitter_m = log_uniform(rng, 0.04, 0.35)
    return Radio(
        hz=rng.choice([2, 2, 5, 10]),
        jitter_m=jitter_m,
        drift_m=jitter_m * rng.uniform(0.1, 0.9),
        drift_s=log_uniform(rng, 2, 30),
        outlier_share=log_uniform(rng, 0.001, 0.03),
        outlier_m=jitter_m * 6,
    )
