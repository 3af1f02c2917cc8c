"""The network that predicts from a rhythm whether these are steps, how fast they come, and where the phone is."""

from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from mlcore.pdr.rhythm import FEATURES
from mlcore.pdr.stride import Carry

WIDTH = 112
DILATIONS = (1, 1, 2, 4, 8)
REACH_STEPS = sum(DILATIONS)


class GaitPrediction(NamedTuple):
    on_foot: Tensor  # a logit
    log_cadence: Tensor
    correction: Tensor  # the logarithm of how much longer than `stride` says such steps were in the training data
    carry: Tensor  # logits, along the last axis


class GaitNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Linear(FEATURES, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH))
        self.blocks = nn.ModuleList(
            nn.Conv2d(WIDTH, WIDTH, (1, 3), padding=(0, each), dilation=(1, each)) for each in DILATIONS
        )
        self.head = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 3 + len(Carry)))

    def forward(self, features: Tensor) -> GaitPrediction:
        """`features` is (batch, steps, FEATURES)."""
        x = self.stem(features)[:, None].permute(0, 3, 1, 2)
        for block in self.blocks:
            x = x + block(x).relu_()
        out = self.head(x.permute(0, 2, 3, 1)[:, 0])
        return GaitPrediction(out[..., 0] * 3, out[..., 1] * 0.2 + np.log(1.8), out[..., 2] * 0.1, out[..., 3:])
