"""Trains the shipped models, on simulation alone: `python -m mlcore.training.pretrain`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress

from mlcore.methods import DEFAULT_METHOD, METHODS
from mlcore.methods.unet import Network, weights_of
from mlcore.model_file import Model, shipped_model
from mlcore.simulation.paths import ordinary_radio, simulated_path
from mlcore.training.baselines import fit_baseline
from mlcore.training.descent import BATCH, CROP_STEPS, fit, random_crops
from mlcore.training.examples import simulated_examples

UPDATES = 160_000
LEARNING_RATE = 0.004
USES_PER_STEP = 12  # simulating a step costs more than learning from it
UPDATES_PER_PART = 200
PARTS_IN_POOL = 25
BASELINE_WALKS = 360


def pretrain(seed: int, updates: int, advance: Callable[[], None] = lambda: None) -> Model:
    torch.manual_seed(seed)
    network = Network()
    fit(network, _batches(np.random.default_rng(seed), updates).__next__, updates, LEARNING_RATE, advance)
    return Model("adaptive", weights_of(network), {"data": "simulated", "seed": seed, "updates": updates})


def _batches(rng: np.random.Generator, updates: int) -> Iterator[np.ndarray]:
    """From a pool of examples whose oldest part is replaced again and again."""
    part_steps = UPDATES_PER_PART * BATCH * CROP_STEPS // USES_PER_STEP
    pool = simulated_examples(rng, part_steps * min(PARTS_IN_POOL, updates // UPDATES_PER_PART + 1))
    while True:
        for start in range(0, pool.shape[1], part_steps):
            for _ in range(UPDATES_PER_PART):
                yield random_crops(rng, pool)
            pool[:, start : start + part_steps] = simulated_examples(rng, part_steps)


def pretrain_baseline(method: str, seed: int) -> Model:
    """On long bouts under ordinary noise, which is what these methods were made for."""
    rng = np.random.default_rng(seed)
    paths = [simulated_path(rng, str(number), ordinary_radio(rng), (25, 90), 350) for number in range(BASELINE_WALKS)]
    return fit_baseline(method, paths, {"data": "simulated", "seed": seed, "walks": BASELINE_WALKS})


@click.command(help=__doc__)
@click.option("--method", "methods", type=click.Choice(METHODS), multiple=True, help="[default: all]")
@click.option("--seed", default=0, show_default=True)
@click.option("--updates", default=UPDATES, show_default=True, type=click.IntRange(50), help="Of adaptive.")
@click.option("--out", default=shipped_model().parent, type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(methods: tuple[str, ...], seed: int, updates: int, out: Path) -> None:
    torch.set_num_threads(1)  # so that the seed alone decides the result
    for method in methods or METHODS:
        with Progress(console=Console(stderr=True), transient=True) as bar:
            if method == DEFAULT_METHOD:
                model = pretrain(seed, updates, partial(bar.advance, bar.add_task(method, total=updates)))
            else:
                bar.add_task(method, total=None)
                model = pretrain_baseline(method, seed)
        (out / shipped_model(method).name).write_bytes(model.to_bytes())
        click.echo(f"Wrote {model.version} to {out}", err=True)


if __name__ == "__main__":
    main()
