"""Fitting the network to examples."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mlcore.labelled import UNKNOWN
from mlcore.methods.unet import Network, Prediction
from mlcore.training.examples import CLASS, STEP, WEIGHT

CROP_STEPS = 512
BATCH = 24
SUM_STEPS = 32
STATUS_WEIGHT = 1.5


def fit(
    network: Network,
    batch: Callable[[], np.ndarray],
    updates: int,
    learning_rate: float,
    advance: Callable[[], None],
    status_weight: float = STATUS_WEIGHT,
) -> None:
    def loss(device: str) -> Tensor:
        examples = torch.from_numpy(batch()).to(device)
        return _loss(network(examples[:, :CLASS]), examples, status_weight)

    others = [weights for weights in network.parameters() if weights is not network.filters]
    groups = [
        {"params": others, "lr": learning_rate},
        {"params": [network.filters], "lr": learning_rate / 20, "weight_decay": 0},
    ]
    optimise(network, groups, loss, updates, advance)


def optimise(
    network: nn.Module, groups: list[dict], loss: Callable[[str], Tensor], updates: int, advance: Callable[[], None]
) -> None:
    """Each group has `params` and their peak `lr`. `loss` gets the device, which is a GPU where there is one."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [group["lr"] for group in groups], updates, pct_start=0.04, cycle_momentum=False
    )
    for _ in range(updates):
        optimiser.zero_grad()
        loss(device).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        schedule.step()
        advance()
    network.cpu().eval()


def random_crops(rng: np.random.Generator, examples: np.ndarray, count: int = BATCH) -> np.ndarray:
    starts = rng.integers(0, examples.shape[1] - CROP_STEPS, count)
    return np.stack([examples[:, start : start + CROP_STEPS] for start in starts])


def _loss(prediction: Prediction, examples: Tensor, status_weight: float) -> Tensor:
    """Status, plus the error of single steps and of sums of them, plus how well that error was predicted.

    The errors of sums keep the distance unbiased. Each squared error is divided by the spread that the
    network expects there, so that hopeless traces do not drown out the last per cent on good ones.
    """
    classes, known = examples[:, CLASS].long(), examples[:, WEIGHT] * (examples[:, STEP] != UNKNOWN)
    status = functional.cross_entropy(prediction.logits, classes, reduction="none", ignore_index=UNKNOWN)
    status = (status * examples[:, WEIGHT]).mean()
    error_m = (prediction.step_m - examples[:, STEP]) * known

    def sums(values: Tensor, steps: int) -> Tensor:
        return values.unflatten(1, (-1, steps)).sum(2)

    loss = status_weight * status
    for steps, floor_m2, weight in (1, 0.0004, 2.0), (SUM_STEPS, 0.004, 1.0), (8 * SUM_STEPS, 0.04, 0.25):
        spread_m = (sums(prediction.variance_m2.detach() * known, steps) + floor_m2).sqrt()
        huber = functional.huber_loss(sums(error_m, steps) / spread_m, torch.zeros_like(spread_m), "none", delta=3.0)
        loss = loss + weight * (huber * spread_m).mean()
    variance_m2 = sums(prediction.variance_m2 * known, SUM_STEPS) + 1e-4
    log_residuals = torch.log1p(sums(error_m.detach(), SUM_STEPS) ** 2 / variance_m2 / 5)
    return loss + 0.1 * (3 * log_residuals + 0.5 * variance_m2.log()).mean()  # Student's t, five degrees of freedom
