"""Training as published: window warping fused with scaling, SMOTE, pretraining, and partial fine-tuning."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import nn
from torch.nn import functional

from mlcore.pdr import weinberg
from mlcore.pdr.published import CLASSES, FASTEST_MPS, WINDOW, AlexNet, class_of, earth_frame, windows_of
from mlcore.pdr.recording import Recording
from mlcore.pdr.sway import SWAY_HZ
from mlcore.statuses import STEP_S

BATCH, LEARNING_RATE, EPOCHS = 32, 0.0001, 60
# The public sets are far fewer hours than the paper's, and a processor trains them in larger, bolder steps.
SCRATCH_BATCH, SCRATCH_LEARNING_RATE = 128, 0.001
PATIENCE = 3
VALIDATION_SHARE = 0.15
MAX_WINDOWS = 60_000
MAX_SPEED_RATIO = 2.0
WARP_BY_SPEED, SCALE_BY_SPEED = 0.5, 1.5
MIN_WALKING_MPS = 0.3
NEIGHBOURS = 5


@dataclass(frozen=True)
class Windows:
    values: np.ndarray
    speed_mps: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Windows":
        return Windows(self.values[rows], self.speed_mps[rows])

    def __len__(self) -> int:
        return len(self.speed_mps)


def labelled_windows(recordings: Sequence[Recording]) -> Windows:
    values, speeds = [], []
    for each in recordings:
        speed_mps = each.speed_mps
        if each.length_m:  # shared out in proportion to the steps
            speed_mps = weinberg.Weinberg(weinberg.calibrated([each])).paces(each).speed_mps
        if speed_mps is not None:
            seconds = speed_mps[: each.steps // 2 * 2].reshape(-1, round(1 / STEP_S)).mean(1)
            values.append(windows_of(earth_frame(each))[: len(seconds)][~np.isnan(seconds)])
            speeds.append(seconds[~np.isnan(seconds)])
    return Windows(np.concatenate(values), np.concatenate(speeds))


def augmented(rng: Generator, windows: Windows, classes: int) -> Windows:
    """Each walking window once more at another speed; then SMOTE makes the classes equally large."""
    from imblearn.over_sampling import SMOTE

    walking = windows[windows.speed_mps > MIN_WALKING_MPS]
    ratio = np.minimum(MAX_SPEED_RATIO ** rng.uniform(-1, 1, len(walking)), FASTEST_MPS / walking.speed_mps)
    # A faster walk needs more than the window holds, so the window is mirrored at its end.
    at = np.abs((np.arange(WINDOW) * ratio[:, None] ** WARP_BY_SPEED + WINDOW - 1) % (2 * WINDOW - 2) - WINDOW + 1)
    before = np.minimum(at.astype(int), WINDOW - 2)[:, None]
    left, right = (np.take_along_axis(walking.values, before + side, 2) for side in (0, 1))
    warped = (left + (right - left) * (at[:, None] - before)) * ratio[:, None, None] ** SCALE_BY_SPEED
    values = np.r_[windows.values, warped].astype(np.float32)
    labels = class_of(np.r_[windows.speed_mps, walking.speed_mps * ratio], classes)
    counts = np.bincount(labels)
    size = int(min(counts.max(), MAX_WINDOWS / np.count_nonzero(counts)))
    kept = np.concatenate([rng.permutation(np.flatnonzero(labels == each))[:size] for each in np.unique(labels)])
    values, labels = values[kept], labels[kept]
    if np.count_nonzero(counts) > 1 and (wanted := dict.fromkeys(np.flatnonzero(counts > NEIGHBOURS), size)):
        smote = SMOTE(sampling_strategy=wanted, k_neighbors=NEIGHBOURS, random_state=int(rng.integers(2**31)))
        flat, labels = smote.fit_resample(values.reshape(len(values), -1), labels)
        values = flat.reshape(-1, *values.shape[1:])
    return Windows(values, labels * FASTEST_MPS / (classes - 1))


def from_scratch(
    kind: type[nn.Module], windows: Windows, *, classes: int = CLASSES, augment: bool = True, epochs: int = EPOCHS
) -> nn.Module:
    torch.manual_seed(0)
    network = kind(classes)
    batch = SCRATCH_BATCH if len(windows) > MAX_WINDOWS / 10 else BATCH
    _fit(network, network, windows, classes, augment, batch, SCRATCH_LEARNING_RATE, epochs)
    return network


def fine_tuned(base: AlexNet, windows: Windows, *, augment: bool = True, epochs: int = EPOCHS) -> AlexNet:
    """The first two convolutions stay as they were pretrained."""
    torch.manual_seed(0)
    network = copy.deepcopy(base)
    network.early.requires_grad_(False)
    classes = network(torch.tensor(windows.values[:1])).shape[1]
    _fit(network, network.late, windows, classes, augment, BATCH, LEARNING_RATE, epochs)
    return network


def _fit(
    network: nn.Module,
    trainable: nn.Module,
    windows: Windows,
    classes: int,
    augment: bool,
    batch: int,
    rate: float,
    epochs: int,
) -> None:
    """Trains with early stopping. The validation set is runs of windows, since neighbouring windows overlap."""
    rng, run = np.random.default_rng(0), np.arange(len(windows)) // (5 * WINDOW // SWAY_HZ)
    is_validation = np.isin(run, rng.permutation(run.max() + 1)[: max(1, round(VALIDATION_SHARE * (run.max() + 1)))])
    parts = [windows[~is_validation if run.max() else is_validation], windows[is_validation]]
    parts = [
        augmented(rng, part, classes) if augment else part[rng.permutation(len(part))[:MAX_WINDOWS]] for part in parts
    ]
    (values, labels), (validation_values, validation_labels) = (
        (torch.tensor(part.values), torch.tensor(class_of(part.speed_mps, classes))) for part in parts
    )
    optimiser = torch.optim.Adam(trainable.parameters(), rate, fused=True)
    losses, best = [], copy.deepcopy(network.state_dict())
    for epoch in range(epochs):
        network.train()
        for rows in torch.randperm(len(values)).split(batch):
            optimiser.zero_grad()
            functional.cross_entropy(network(values[rows]), labels[rows]).backward()
            optimiser.step()
        with torch.no_grad():
            logits = torch.cat([network.eval()(part) for part in validation_values.split(1024)])
        losses.append(float(functional.cross_entropy(logits, validation_labels)))
        if np.argmin(losses) == epoch:
            best = copy.deepcopy(network.state_dict())
        elif epoch - np.argmin(losses) >= PATIENCE:
            break
    network.load_state_dict(best)
