"""Journeys and radios drawn from as wide a range as a model should cope with."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mlcore.simulation import motion
from mlcore.simulation.motion import HZ, Journey, direction, log_uniform, smooth_noise
from mlcore.simulation.radio import Radio
from mlcore.statuses import MOVEMENTS, Status


def any_journey(rng: Generator, seconds: float) -> Journey:
    journey = Journey(100 * direction(rng))
    shares = rng.dirichlet([2, 1.2, 2, 3])
    if (kind := rng.random()) < 0.3:
        shares = np.array([1, 0, 0, 0] if kind < 0.13 else [0.25, 0, 0, 0.75])
    usual_s = rng.choice([6, 15, 40, 60]) * (2 if kind < 0.3 else 1)
    speed_mps = rng.uniform(0.7, 1.8) if rng.random() < 0.75 else log_uniform(rng, 0.1, 2.6)
    while journey.seconds < seconds:
        status = MOVEMENTS[rng.choice(4, p=shares)]
        bout_s = max(3.0, usual_s * rng.lognormal(0, 0.45))
        if status == Status.STATIONARY:
            offsets_m = motion.stand(bout_s)
        elif status == Status.UNINTENTIONAL:
            offsets_m = motion.shift_on_the_spot(rng, bout_s)
        elif status == Status.SHORT_RANGE:
            reach_m = rng.uniform(0.6, 2.2)
            offsets_m = motion.work_at_shelf(rng, bout_s, direction(rng), reach_m, rng.uniform(0.1, 0.7))
        else:
            on_truck = rng.random() < 0.04
            offsets_m = any_walk(rng, bout_s, rng.uniform(2.5, 5) if on_truck else speed_mps * rng.uniform(0.85, 1.15))
        journey.add(status, offsets_m)
    return journey


def any_walk(rng: Generator, seconds: float, speed_mps: float) -> np.ndarray:
    length_m = max(seconds * speed_mps, 2.5)
    shape = rng.random()
    if shape < 0.6:  # aisles
        leg_m = log_uniform(rng, 1.5, 30) * max(1, speed_mps / 1.5)
        legs_m = rng.uniform(0.4, 1.6, int(length_m / leg_m) + 1)
        legs_m *= length_m / legs_m.sum()
        turns = rng.choice([-1, 1, 2], len(legs_m), p=rng.dirichlet([0.9, 0.9, 0.3])) * np.pi / 2
        headings = np.cumsum(turns if shape < 0.42 else rng.normal(0, 1.1, len(legs_m)))
    else:
        legs_m = np.full(int(length_m / 0.1), 0.1)
        if shape < 0.8:  # loops
            radius_m = log_uniform(rng, 0.35, 4) * max(1, speed_mps / 1.4) * rng.choice([-1, 1])
            bends = 1 + rng.choice([0, 0.2, 0.5]) * smooth_noise(rng, len(legs_m), 10).real
            headings = np.cumsum(bends) * 0.1 / radius_m
        else:
            bend_m = log_uniform(rng, 0.8, 8) * max(0.5, speed_mps)
            headings = smooth_noise(rng, len(legs_m), bend_m / 0.1).real * rng.uniform(0.3, 2)
    waypoints = np.r_[0, np.cumsum(legs_m * np.exp(1j * headings))] * direction(rng)
    rounding_s = log_uniform(rng, 0.2, 1.5) * max(1, speed_mps - 1.5)
    path = motion.follow(rng, waypoints, speed_mps, rounding_s)
    if rng.random() < 0.5:  # nobody walks on a line, and the body sways with each stride
        sway = smooth_noise(rng, len(path), log_uniform(rng, 0.3, 2) * HZ) * rng.uniform(0, 0.035) * min(speed_mps, 1)
        path = path + sway - sway[0]
    return path


def any_radio(rng: Generator, *, at_rest: bool) -> Radio:
    """A tag at rest can stay in a spot where two solutions compete, so it flips more often."""

    def sometimes(share: float, low: float, high: float) -> float:
        return log_uniform(rng, low, high) if rng.random() < share else 0.0

    hz = rng.choice(
        [2, 1, 10, 5, log_uniform(rng, 0.2, 1), log_uniform(rng, 1, 30)], p=[0.4, 0.1, 0.17, 0.05, 0.1, 0.18]
    )
    jitter_m = log_uniform(rng, 0.02, 0.45) if rng.random() < 0.88 else log_uniform(rng, 0.3, 1.2)
    radio = Radio(
        hz=hz,
        clock_jitter=sometimes(0.4, 0.02, 0.9),
        jitter_m=jitter_m,
        jitter_memory_s=sometimes(0.33, 0.05, 1.0),
        tail=rng.uniform(0, 0.8) * (rng.random() < 0.7),
        unevenness=rng.uniform(0, 0.7) * (rng.random() < 0.6),
        flatness=1.0 if rng.random() < 0.5 else log_uniform(rng, 0.08, 1),
        drift_m=min(0.35, jitter_m * sometimes(0.8, 0.25, 2.5)),
        drift_s=log_uniform(rng, 1.5, 40),
        place_bias_m=min(0.2, jitter_m * sometimes(0.35, 0.1, 0.8)),
        outlier_share=sometimes(0.5, 0.002, 0.15),
        outlier_m=min(4, jitter_m * log_uniform(rng, 2, 20)),
        outlier_burst_s=sometimes(0.6, 0.2, 3),
        flip_m=sometimes(0.5 if at_rest else 0.12, 0.12, 1.5),
        flip_s=log_uniform(rng, 0.6, 12),
        lost_share=sometimes(0.4, 0.005, 0.3),
        dropout_share=sometimes(0.2, 0.02, 0.3),
        dropout_s=log_uniform(rng, 1, 10),
    )
    feed = rng.random()
    if feed < 0.15:  # already clean
        quiet = replace(radio, drift_m=0, place_bias_m=0, outlier_share=0, flip_m=0, tail=0, unevenness=0)
        return replace(quiet, jitter_m=sometimes(0.7, 0.002, 0.08), smoothing_s=sometimes(0.5, 0.1, 0.5))
    if feed < 0.21:
        return replace(radio, smoothing_s=log_uniform(rng, 0.2, 1.2))
    if feed < 0.26:
        return replace(radio, hold_s=rng.choice([0.5, 1, 2, rng.uniform(0.5, 2.5)]))
    if feed < 0.31:
        return replace(radio, deadband_m=rng.choice([0.2, 0.5, 1, 1]), jitter_m=jitter_m * rng.uniform(0, 0.7))
    if feed < 0.37:
        return replace(radio, grid_m=rng.choice([0.1, 0.25, 0.5, 1, 1]), jitter_m=jitter_m * rng.uniform(0, 0.7))
    return replace(radio, grid_m=rng.choice([0, 0.01]))
