"""Fitting the screen, which tells steps from what only looks like them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from mlcore.methods.unet import weights_of
from mlcore.pdr.gait import SCREEN_PREFIX
from mlcore.pdr.network import ScreenNetwork
from mlcore.pdr.recording import recording_of
from mlcore.pdr.rhythm import HORIZONTAL, VERTICAL, Rhythm, rhythm_of
from mlcore.pdr.screen import SCREEN_FEATURES, screen_features
from mlcore.pdr.stride import Carry
from mlcore.pdr.sway import PER_STEP, Sway, sway_of
from mlcore.simulation import phone, rides
from mlcore.training.descent import optimise
from mlcore.training.phones.examples import SCENE_STEPS, has_beat, scenes
from mlcore.training.phones.gait import BATCH_SCENES, LEARNING_RATE
from mlcore.training.phones.public import Sample

USES_PER_EXAMPLE = 8
RIDE_SHARE, WITHOUT_GRAVITY_SHARE = 0.25, 0.4
GENTLE_MPS2 = 0.7  # a beat under this may be someone who creeps


def fit_screen(samples: Sequence[Sample], updates: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    pool, network = _examples(rng, samples, updates * BATCH_SCENES // USES_PER_EXAMPLE), ScreenNetwork()

    def loss(device: str) -> Tensor:
        batch = torch.from_numpy(pool[rng.integers(len(pool), size=BATCH_SCENES)]).to(device).float()
        truth = batch[..., -1]
        return functional.binary_cross_entropy_with_logits(
            network(batch[..., :-1]), truth.nan_to_num().clamp(0.002, 0.998), (~truth.isnan()).float()
        )

    groups = [{"params": network.parameters(), "lr": LEARNING_RATE, "weight_decay": 0.1}]
    optimise(network, groups, loss, updates, lambda: None)
    return {SCREEN_PREFIX + name: values for name, values in weights_of(network).items()}


def _examples(rng: Generator, samples: Sequence[Sample], count: int) -> np.ndarray:
    """The last column is 1 for false steps, 0 for real ones and for what the gait network can judge, and else NaN."""
    rhythmic = [each for each in samples if each.on_foot or _is_rhythmic(sway_of(each.recording))]
    if not all(each.on_foot for each in rhythmic):  # other rests would crowd out those that look like steps
        samples = rhythmic
    rows = np.empty((count, SCENE_STEPS, SCREEN_FEATURES + 1), np.float16)
    for row, (sway, truth) in zip(rows, scenes(rng, samples, _any_walker), strict=False):
        on_foot, riding = truth[:, 0], np.zeros(SCENE_STEPS, bool)
        if rng.random() < RIDE_SHARE:
            riding = (on_foot == 0) | (rng.random() < 0.5)
            sway = _with_ride(rng, sway, np.repeat(riding, PER_STEP))
        if sway.has_gravity and rng.random() < WITHOUT_GRAVITY_SHARE:
            sway = _without_gravity(sway)
        rhythm = rhythm_of(sway)
        strong, beating = _strong_and_beating(rhythm)
        with_beat, without_beat = (np.nan, 0) if sway.has_gravity else (1, np.nan)
        in_place = np.select([~strong, beating], [0, with_beat], without_beat)
        label = np.select([riding, on_foot == 1, on_foot == 0], [1, 0, in_place], np.nan)
        row[:] = np.c_[screen_features(sway, rhythm.features()), label]
    return rows


def _strong_and_beating(rhythm: Rhythm) -> tuple[np.ndarray, np.ndarray]:
    strong = rhythm.total_variance > GENTLE_MPS2**2
    return strong, has_beat(rhythm.autocovariance[:, [VERTICAL, HORIZONTAL]].sum(1))


def _is_rhythmic(sway: Sway) -> bool:
    return bool(np.all(_strong_and_beating(rhythm_of(sway)), 0).mean() > 0.3)


def _any_walker(rng: Generator, carry: Carry) -> phone.Walker:
    walker = phone.Walker.any(rng, carry)
    if carry == Carry.RUNNING or rng.random() < 0.6:
        return walker
    if carry == Carry.SWINGING:
        return replace(walker, brisk_swing_rad=rng.uniform(0.4, 0.9))
    return replace(walker, bag_gain=rng.uniform(1, 4)) if rng.random() < 0.5 else replace(walker, pushes_cart=True)


def _with_ride(rng: Generator, sway: Sway, riding: np.ndarray) -> Sway:
    log = (rides.simulate_seat if rng.random() < 0.5 else rides.simulate_pedalling)(rng, SCENE_STEPS)
    ride = sway_of(recording_of(log.t_s, log.with_gravity if sway.has_gravity else log.without_gravity))
    own = np.pad(sway.horizontal, ((0, 0), (0, 3 - sway.horizontal.shape[1])))
    horizontal = np.where(riding[:, None], ride.horizontal, own)
    return Sway(np.where(riding, ride.vertical, sway.vertical), horizontal, sway.has_gravity)


def _without_gravity(sway: Sway) -> Sway:
    """Only lengths and dot products of the columns matter, so the vertical can be one more of them."""
    return Sway(np.zeros_like(sway.vertical), np.c_[sway.vertical, sway.horizontal], False)
