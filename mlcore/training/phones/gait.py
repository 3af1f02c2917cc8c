"""Fitting the gait network."""

from collections.abc import Callable, Sequence
from itertools import count

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mlcore.methods.unet import weights_of
from mlcore.pdr.network import GaitNetwork, GaitPrediction
from mlcore.training.descent import optimise
from mlcore.training.phones.examples import CARRY, CORRECTION, LOG_CADENCE, ON_FOOT, SCENE_STEPS, examples
from mlcore.training.phones.public import Sample

UPDATES = 12_000
BATCH_SCENES = 12
USES_PER_EXAMPLE = 6
LEARNING_RATE = 0.003
# Seeing steps where there are none costs all day long, since most of a shift is spent in place.
IN_PLACE_WEIGHT = 2.0


def fit_gait(
    samples: Sequence[Sample], updates: int = UPDATES, watch: Callable[[float], None] = lambda share: None
) -> dict[str, np.ndarray]:
    rng, done = np.random.default_rng(0), count(1)
    torch.manual_seed(0)
    pool, network = examples(rng, samples, updates * BATCH_SCENES * SCENE_STEPS // USES_PER_EXAMPLE), GaitNetwork()

    def loss(device: str) -> Tensor:
        batch = torch.from_numpy(pool[rng.integers(len(pool), size=BATCH_SCENES)]).to(device).float()
        return _loss(network(batch[..., :ON_FOOT]), batch)

    optimise(
        network,
        [{"params": network.parameters(), "lr": LEARNING_RATE, "weight_decay": 0.1}],
        loss,
        updates,
        lambda: watch(next(done) / updates),
    )
    return weights_of(network)


def _loss(prediction: GaitPrediction, batch: Tensor) -> Tensor:
    def masked_mean(column: int, cost: Callable[[Tensor], Tensor]) -> Tensor:
        return (cost(batch[..., column].nan_to_num()) * ~batch[..., column].isnan()).mean()

    def on_foot(truth: Tensor) -> Tensor:
        weight = IN_PLACE_WEIGHT + (1 - IN_PLACE_WEIGHT) * truth
        smoothed_label = truth.clamp(0.001, 0.995)  # or the network grows confident beyond what a threshold can undo
        return functional.binary_cross_entropy_with_logits(prediction.on_foot, smoothed_label, weight, reduction="none")

    def carry(truth: Tensor) -> Tensor:
        return functional.cross_entropy(prediction.carry.mT, truth.long(), reduction="none", label_smoothing=0.05)

    return (
        2 * masked_mean(ON_FOOT, on_foot)
        + 10 * masked_mean(LOG_CADENCE, lambda truth: (prediction.log_cadence - truth).abs())
        + masked_mean(
            CORRECTION,
            lambda truth: 4 * functional.smooth_l1_loss(prediction.correction, truth, reduction="none", beta=0.1),
        )
        + 0.3 * masked_mean(CARRY, carry)
    )
