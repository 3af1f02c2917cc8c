"""A one-dimensional encoder-decoder (U-Net) over a whole track.

Hops enter only through a bank of linear filters, applied alike to x and y, of whose outputs the network
sees just the lengths. So turning or mirroring a walk cannot change what it concludes. A step's length is
a weighted sum of the first few of those lengths, from the raw hop to a heavily smoothed one: the network
chooses how much to smooth, and can leave a clean feed alone.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mlcore.statuses import MOVEMENTS
from mlcore.traces.track import CHANNELS

FILTER_RADIUS = 16
TAPS = 2 * FILTER_RADIUS + 1
SMOOTHING_STEPS = (0.6, 1.0, 1.8, 3.2, 6.0)
CANDIDATES = 1 + len(SMOOTHING_STEPS)
FILTERS = 16
WIDTHS = (48, 48, 64, 64)  # at one position per 2, 4, 16 and 64 steps
STRIDES = (2, 4, 4)
OUTPUTS = (len(MOVEMENTS), CANDIDATES, 1)
COARSEST_STEPS = 64
FLOOR_M = 0.004


class Prediction(NamedTuple):
    logits: Tensor
    step_m: Tensor
    variance_m2: Tensor  # adds up to that of a sum of steps


def _add(target: Tensor, other: Tensor) -> Tensor:
    """Adds in place, unless autograd needs `target` unchanged."""
    return target + other if target.requires_grad else target.add_(other)


def _pointwise(inputs: int, outputs: int) -> nn.Conv2d:
    """A 1 x 1 convolution. The dilation changes no result, but makes torch use its fast kernel on one thread too."""
    return nn.Conv2d(inputs, outputs, 1, dilation=2)


class Block(nn.Module):
    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(width, width, (1, 3), padding=(0, dilation), dilation=(1, dilation))

    def forward(self, x: Tensor) -> Tensor:
        return _add(self.conv(x).relu_(), x)


class Network(nn.Module):
    """Time is the width of a one-row image, because torch's channels-last kernels are much faster on a CPU."""

    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Parameter(_initial_filters())
        self.stem = nn.Conv2d(FILTERS + CANDIDATES + len(CHANNELS) - 2, WIDTHS[0], (1, 4), (1, 2), (0, 1))
        levels = list(zip(WIDTHS, WIDTHS[1:], STRIDES, strict=False))
        self.downs = nn.ModuleList(nn.Conv2d(fine, coarse, (1, by), (1, by)) for fine, coarse, by in levels)
        self.ups = nn.ModuleList(_pointwise(coarse, fine) for fine, coarse, _ in levels)
        self.encoders = nn.ModuleList(Block(width) for width in WIDTHS)
        self.decoders = nn.ModuleList(Block(width, dilation=2 if level else 1) for level, width in enumerate(WIDTHS))
        self.head = _pointwise(WIDTHS[0], 2 * sum(OUTPUTS))

    def forward(self, channels: Tensor) -> Prediction:
        """`channels` is (batch, CHANNELS, steps), with a multiple of COARSEST_STEPS."""
        squares = self._squared_lengths(channels[:, :2])
        lengths_m = (squares[..., :CANDIDATES] + 1e-12).sqrt()
        logs = (squares + FLOOR_M**2).log_().mul_(0.35).add_(1.7)
        x = torch.cat([logs, lengths_m.clamp(max=2), channels[:, 2:].mT], 2)
        x = self.stem(x[:, None].permute(0, 3, 1, 2)).relu_()
        skips = []
        for encoder, down in zip(self.encoders, self.downs, strict=False):
            skips.append(x := encoder(x))
            x = down(x).relu_()
        x = self.decoders[-1](self.encoders[-1](x))
        for level in reversed(range(len(skips))):
            fine = skips[level].unflatten(3, (-1, STRIDES[level]))
            x = self.decoders[level](_add(fine, self.ups[level](x)[..., None]).flatten(3))
        outputs = self.head(x).permute(0, 2, 3, 1).reshape(len(x), -1, sum(OUTPUTS))
        logits, weights, log_variance = outputs.mT.contiguous().split(OUTPUTS, 1)
        step_m = ((weights - 2.5).sigmoid_() * lengths_m.mT).sum(1) * 2
        return Prediction(logits, step_m, (log_variance[:, 0] - 6).clamp(-14, 2).exp())

    def _squared_lengths(self, hops_m: Tensor) -> Tensor:
        """The filters run over blocks of FILTER_RADIUS steps, as one convolution from a block's hops to its outputs.

        That spares a copy of each step's window.
        """
        taps = torch.arange(3 * FILTER_RADIUS, device=hops_m.device)
        bank = functional.pad(
            torch.cat([(taps[None, :TAPS] == FILTER_RADIUS).float(), self.filters]), (FILTER_RADIUS, FILTER_RADIUS)
        )
        shifted = bank[
            :, FILTER_RADIUS + taps - taps[:FILTER_RADIUS, None]
        ]  # filter, step of the block, hop of three blocks
        kernel = shifted.transpose(0, 1).reshape(-1, 1, 3, FILTER_RADIUS).permute(0, 3, 1, 2)
        blocks = hops_m.reshape(2 * len(hops_m), 1, -1, FILTER_RADIUS).permute(0, 3, 1, 2)
        outputs = functional.conv2d(blocks, kernel, padding=(0, 1)).permute(0, 2, 3, 1)
        x, y = outputs.reshape(*hops_m.shape, FILTERS).unbind(1)
        return (x * x).addcmul_(y, y)


def weights_of(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: values.contiguous().numpy() for name, values in network.state_dict().items()}


def _initial_filters() -> Tensor:
    """Gaussian smoothers; then what each takes away from the one before, and their slopes."""
    offsets = torch.arange(TAPS) - FILTER_RADIUS
    gaussians = torch.stack([torch.exp(-0.5 * (offsets / width) ** 2) for width in (0.01, *SMOOTHING_STEPS)])
    gaussians /= gaussians.sum(1, keepdim=True)
    slopes = gaussians[1:] * offsets / torch.tensor(SMOOTHING_STEPS)[:, None]
    return torch.cat([gaussians[1:], gaussians[:-1] - gaussians[1:], slopes])
