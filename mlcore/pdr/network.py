"""The networks that read a rhythm."""

from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from mlcore.pdr.rhythm import FEATURES
from mlcore.pdr.screen import SCREEN_FEATURES
from mlcore.pdr.stride import Carry

GAIT_WIDTH, SCREEN_WIDTH = 112, 48
DILATIONS = (1, 1, 2, 4, 8)
REACH_STEPS = sum(DILATIONS)


class GaitPrediction(NamedTuple):
    on_foot: Tensor  # a logit
    log_cadence: Tensor
    correction: Tensor  # the logarithm of how much longer than `stride` says such steps were in the training data
    carry: Tensor  # logits, along the last axis


class RhythmNetwork(nn.Module):
    def __init__(self, inputs: int, width: int, outputs: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Linear(inputs, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.blocks = nn.ModuleList(
            nn.Conv2d(width, width, (1, 3), padding=(0, each), dilation=(1, each)) for each in DILATIONS
        )
        self.head = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, outputs))

    def outputs(self, features: Tensor) -> Tensor:
        """`features` is (batch, steps, inputs)."""
        x = self.stem(features)[:, None].permute(0, 3, 1, 2)
        for block in self.blocks:
            x = x + block(x).relu_()
        return self.head(x.permute(0, 2, 3, 1)[:, 0])


class GaitNetwork(RhythmNetwork):
    """Whether these are steps, how fast they come, and where the phone is."""

    def __init__(self) -> None:
        super().__init__(FEATURES, GAIT_WIDTH, 3 + len(Carry))

    def forward(self, features: Tensor) -> GaitPrediction:
        out = self.outputs(features)
        return GaitPrediction(out[..., 0] * 3, out[..., 1] * 0.2 + np.log(1.8), out[..., 2] * 0.1, out[..., 3:])


class ScreenNetwork(RhythmNetwork):
    """The logit that a rhythm only looks like steps: a ride, or hand work in a log without gravity."""

    def __init__(self) -> None:
        super().__init__(SCREEN_FEATURES, SCREEN_WIDTH, 1)

    def forward(self, features: Tensor) -> Tensor:
        return self.outputs(features)[..., 0] * 3
