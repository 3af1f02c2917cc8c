"""Trains the shipped model, on simulation alone: `python -m mlcore.status.pretrain`."""

from collections.abc import Callable, Iterator
from pathlib import Path

import click
import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress

from mlcore.status.examples import simulated_examples
from mlcore.status.model_file import SHIPPED_MODEL, Model
from mlcore.status.network import Network
from mlcore.status.training import BATCH, CROP_STEPS, crops, fit

UPDATES = 40_000
LEARNING_RATE = 0.004
USES_PER_STEP = 12  # simulating a step costs more than learning from it
UPDATES_PER_PART = 200
PARTS_IN_POOL = 25


def pretrain(seed: int, updates: int, progress: Callable[[float], None] = lambda loss: None) -> Model:
    torch.manual_seed(seed)
    network = Network()
    fit(network, _batches(np.random.default_rng(seed), updates).__next__, updates, LEARNING_RATE, progress)
    weights = {name: values.contiguous().numpy() for name, values in network.state_dict().items()}
    return Model("adaptive", weights, {"data": "simulated", "seed": seed, "updates": updates})


def _batches(rng: np.random.Generator, updates: int) -> Iterator[np.ndarray]:
    """From a pool of examples whose oldest part is replaced again and again."""
    part_steps = UPDATES_PER_PART * BATCH * CROP_STEPS // USES_PER_STEP
    pool = simulated_examples(rng, part_steps * min(PARTS_IN_POOL, updates // UPDATES_PER_PART + 1))
    while True:
        for start in range(0, pool.shape[1], part_steps):
            for _ in range(UPDATES_PER_PART):
                yield crops(rng, pool)
            pool[:, start : start + part_steps] = simulated_examples(rng, part_steps)


@click.command(help=__doc__)
@click.option("--seed", default=0, show_default=True)
@click.option("--updates", default=UPDATES, show_default=True, type=click.IntRange(50))
@click.option("--out", default=SHIPPED_MODEL, type=click.Path(dir_okay=False, path_type=Path))
def main(seed: int, updates: int, out: Path) -> None:
    torch.set_num_threads(1)  # so that the seed alone decides the result
    with Progress(console=Console(stderr=True)) as bar:
        task = bar.add_task("Training", total=updates)
        model = pretrain(seed, updates, lambda loss: bar.advance(task))
    out.write_bytes(model.to_bytes())
    click.echo(f"Wrote {model.version} to {out}", err=True)


if __name__ == "__main__":
    main()
