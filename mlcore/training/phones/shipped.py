"""Trains each phone method's shipped model on the public recordings, and personalises the baselines."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch

from mlcore.methods.unet import weights_of
from mlcore.model_file import Model, model_bytes, read_model, shipped_model
from mlcore.pdr import weinberg
from mlcore.pdr.gait import default_person
from mlcore.pdr.published import AlexNet, Transfer
from mlcore.pdr.recording import Recording
from mlcore.training.phones import transfer
from mlcore.training.phones.gait import UPDATES, fit_gait
from mlcore.training.phones.public import Sample
from mlcore.training.phones.screen import fit_screen

GAIT_UPDATES_PER_SCREEN_UPDATE = 2


def pretrain(
    method: str, samples: Sequence[Sample], updates: int = UPDATES, watch: Callable[[float], None] = lambda share: None
) -> Model:
    torch.set_num_threads(1)  # so that the data alone decides the result
    recordings = [each.recording for each in samples]
    if method == "pdr-weinberg":
        weights = weinberg.calibrated(recordings)
    elif method == "pdr-transfer":
        epochs = max(1, transfer.EPOCHS * updates // UPDATES)
        weights = weights_of(transfer.from_scratch(AlexNet, transfer.labelled_windows(recordings), epochs=epochs))
    else:
        weights = (
            fit_gait(samples, updates, watch)
            | fit_screen(samples, updates // GAIT_UPDATES_PER_SCREEN_UPDATE)
            | default_person()
        )
    return Model(method, weights, {"data": ", ".join(dict.fromkeys(each.source for each in samples))})


def with_new_screen(samples: Sequence[Sample]) -> Model:
    """The shipped gait model with its screen trained again. The two networks learn apart, so the other can stay."""
    torch.set_num_threads(1)
    model = read_model(model_bytes(shipped_model("pdr-gait")))
    return replace(model, weights=model.weights | fit_screen(samples, UPDATES // GAIT_UPDATES_PER_SCREEN_UPDATE))


def personalise_baseline(method: str, recordings: Sequence[Recording]) -> Model:
    base = read_model(model_bytes(shipped_model(method)))
    if method == "pdr-weinberg":
        weights = weinberg.calibrated(recordings)
    else:
        weights = weights_of(transfer.fine_tuned(Transfer(base.weights).network, transfer.labelled_windows(recordings)))
    return Model(method, weights, {"data": "personal recordings", "base": base.version})
