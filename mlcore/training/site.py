"""A model for one site, from its labelled paths: fine-tuned, calibrated, and scored on paths that were held out."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count

import numpy as np
import torch

from mlcore.estimator import Estimate, estimate
from mlcore.labelled import UNKNOWN, LabelledPath, Truth, truth_of
from mlcore.methods import DEFAULT_METHOD, METHODS, method_title
from mlcore.methods.adaptive import Adaptive
from mlcore.methods.unet import weights_of
from mlcore.model_file import Model, model_bytes, read_model, shipped_model
from mlcore.scores import Score, score
from mlcore.statuses import MOVEMENTS, STEP_S, Status
from mlcore.training.calibration import MIN_PATHS, has_usable_length, mislabelled, scale_of, with_error_range
from mlcore.training.descent import BATCH, fit, random_crops
from mlcore.training.examples import labelled_examples, simulated_examples
from mlcore.training.replay import replayed

HELD_OUT_SHARE = 0.25
MIN_ROUTES_TO_SPLIT = 4
MIN_STEPS_TO_FINE_TUNE = 1200
MIN_STATUS_S = 120
# These bound the time, however much was uploaded.
MAX_STEPS = 500_000
MAX_COMPARED_STEPS = 30_000
MAX_UPDATES = 2400
STEPS_PER_UPDATE = 40
LEARNING_RATE = 0.002
STATUS_WEIGHT = 5.0  # step lengths carry over from simulation better than where a site draws the line between statuses
EXAMPLE_STEPS = 3_000_000
SIMULATED_STEPS = 600_000

OnProgress = Callable[[float], None]


@dataclass(frozen=True)
class Trained:
    """`scores` are on the same held-out paths: the new model's, the current one's, then the other methods'."""

    model: Model
    scores: list[tuple[str, Score]]


def train(
    paths: Sequence[LabelledPath],
    *,
    current: bytes | None = None,
    seed: int = 0,
    watch: OnProgress = lambda share: None,
) -> Trained:
    """Always starts from the shipped model, so the same paths give the same result."""
    torch.set_num_threads(1)
    model, paths = read_model(model_bytes(shipped_model())), _thinned(_distinct(paths), MAX_STEPS)
    base_estimates = dict(zip(paths, _estimates(paths, model.to_bytes()), strict=True))
    left_out = mislabelled(list(base_estimates.items()))
    paths = [path for path in paths if path not in left_out]
    training, held_out = _split(paths, [path for path in paths if has_usable_length(path, base_estimates[path])])
    scale = scale_of([(path, base_estimates[path]) for path in training])
    watch(0.05)

    training = _with_usable_statuses(training)
    # The network learns in the installation's own metres. Their scale is the calibration's business.
    truths = [replace(truth, hops_m=truth.hops_m / scale) for truth in map(truth_of, training)]
    labelled = sum(int(((truth.classes != UNKNOWN) | ~np.isnan(truth.hops_m)).sum()) for truth in truths)
    if fine_tuned := labelled >= MIN_STEPS_TO_FINE_TUNE:
        weights = _fine_tune(model, training, truths, labelled, seed, lambda share: watch(0.05 + 0.8 * share))
        model = Model(model.method, weights, {})

    data = model.to_bytes()
    on_training, on_held_out = (list(zip(part, _estimates(part, data), strict=True)) for part in (training, held_out))
    model = model.calibrated(with_error_range(on_training, on_held_out, data, fine_tuned=fine_tuned))
    watch(0.9)

    compared = _thinned(
        sorted(held_out, key=lambda path: not has_usable_length(path, base_estimates[path])), MAX_COMPARED_STEPS
    )
    others = {method_title(name): model_bytes(shipped_model(name)) for name in METHODS}
    present = current or others[method_title(DEFAULT_METHOD)]
    models = {"New model": model.to_bytes(), "Current model": present}
    models |= {title: other for title, other in others.items() if other != present}
    scores = [
        (title, score(list(zip(compared, _estimates(compared, each), strict=True)))) for title, each in models.items()
    ]
    provenance = {
        "data": "labelled paths",
        "base": base_estimates[paths[0]].model,
        "seed": seed,
        "fine_tuned": fine_tuned,
        "training_paths": len(training),
        "held_out_paths": len(held_out),
        "left_out": ", ".join(path.name for path in left_out),
        "held_out_score": asdict(scores[0][1]),
    }
    return Trained(replace(model, provenance=provenance), scores)


def _with_usable_statuses(paths: list[LabelledPath]) -> list[LabelledPath]:
    """Walks that show only walking and standing would teach that nobody here does anything else."""
    seconds = np.zeros(len(Status))
    for path in paths:
        if path.status is not None:
            seconds += np.bincount(path.status, minlength=len(Status)) * np.ptp(path.t_s) / len(path.t_s)
    return paths if seconds[list(MOVEMENTS)].min() >= MIN_STATUS_S else [replace(path, status=None) for path in paths]


def _estimates(paths: Sequence[LabelledPath], model: bytes) -> list[Estimate]:
    return [estimate(path.t_s, path.xy_m, model=model) for path in paths]


def _distinct(paths: Sequence[LabelledPath]) -> list[LabelledPath]:
    """In an order that their fixes decide. A walk that is given twice must not be both learnt and held out."""
    by_fixes = {hashlib.sha256(np.rint(path.xy_m * 1000).astype("<i8").tobytes()).digest(): path for path in paths}
    return [path for _, path in sorted(by_fixes.items())]


def _thinned(paths: list[LabelledPath], most_steps: int) -> list[LabelledPath]:
    steps = np.cumsum([np.ptp(path.t_s) / STEP_S for path in paths])
    return paths[: max(MIN_PATHS * 2, int(np.searchsorted(steps, most_steps)))]


def _split(paths: list[LabelledPath], measured: list[LabelledPath]) -> tuple[list[LabelledPath], list[LabelledPath]]:
    """Whole routes if there are enough. The choice goes by hashes, so it mostly stays as paths are added."""
    routes = sorted({path.route for path in measured}, key=lambda route: hashlib.sha256(route.encode()).digest())
    if len(routes) >= MIN_ROUTES_TO_SPLIT and all(routes):
        chosen = routes[: round(len(routes) * HELD_OUT_SHARE)]
        held_out = [path for path in paths if path.route in chosen]
    else:
        held_out = measured[: round(len(measured) * HELD_OUT_SHARE)]
    return [path for path in paths if path not in held_out], held_out


def _fine_tune(
    base: Model, paths: list[LabelledPath], truths: list[Truth], labelled: int, seed: int, watch: OnProgress
) -> dict[str, np.ndarray]:
    """Simulated traces stay in every batch, so that the model keeps up with what the test walks lack."""
    rng, updates = np.random.default_rng(seed), min(MAX_UPDATES, labelled // STEPS_PER_UPDATE)
    share = updates / MAX_UPDATES
    own = labelled_examples(rng, [*truths, *map(truth_of, replayed(rng, paths, int(EXAMPLE_STEPS * share)))])
    simulated = simulated_examples(rng, max(int(SIMULATED_STEPS * share), 100_000))
    own_crops = round(BATCH * (0.35 + 0.5 * share))

    def batches() -> Iterator[np.ndarray]:
        for done in count():
            watch(done / updates)
            yield np.concatenate([random_crops(rng, own, own_crops), random_crops(rng, simulated, BATCH - own_crops)])

    network = Adaptive(base.weights).network
    fit(network, batches().__next__, updates, LEARNING_RATE * (0.2 + 0.8 * share), lambda: None, STATUS_WEIGHT)
    return weights_of(network)
