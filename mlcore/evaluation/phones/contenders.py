"""Each method as a function of a trial, on base models that were trained without the trial's person."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from torch import nn

from mlcore import pdr
from mlcore.evaluation.phones.trials import DistanceFunction, Trial, TrialMethod
from mlcore.model_file import Model, model_bytes, read_model, shipped_model
from mlcore.pdr import weinberg
from mlcore.pdr.gait import Gait, Strides
from mlcore.pdr.published import AlexNet, MultiscaleCrnn, Transfer, predicted_speeds
from mlcore.statuses import STEP_S
from mlcore.training.phones import personal, transfer
from mlcore.training.phones.gait import UPDATES
from mlcore.training.phones.public import TRAINING_SETS, Sample, folds_of
from mlcore.training.phones.shipped import pretrain

FOLDS = 3
QUICK_UPDATES, QUICK_EPOCHS = 60, 1
GAIT, WEINBERG = "Gait, personalised (the default)", "Weinberg, calibrated"


class Contenders:
    def __init__(self, samples: Sequence[Sample], *, quick: bool) -> None:
        self.samples, self.quick = samples, quick
        self.epochs = QUICK_EPOCHS if quick else transfer.EPOCHS
        self.folds = folds_of([each for each in samples if each.source in TRAINING_SETS], FOLDS)
        self.trained, self._gait = cache(self._trained), cache(self._loaded)
        self._strides, self._network = cache(self._strides_of), cache(self._personal_network)

    def _trained(self, method: str, fold: int | None) -> Model:
        """Trains a base model without one fold. With no fold, returns the shipped model, which never saw tyrex."""
        if fold is None:
            return read_model(model_bytes(shipped_model(method)))
        rest = [each for each, own in self.folds.items() if own != fold]
        return pretrain(method, rest, QUICK_UPDATES if self.quick else UPDATES)

    def base(self, method: str, sample: Sample) -> Model:
        return self.trained(method, self.folds.get(sample))

    def _loaded(self, base: Model) -> Gait:
        return Gait(base.weights)

    def _strides_of(self, base: Model, recording: pdr.Recording) -> Strides:
        return self._gait(base).strides(recording)

    def personal_model(self, trial: Trial, transform: Callable[[Sample], pdr.Recording]) -> Model:
        base = self.base("pdr-gait", trial.train[0])
        train = [(transform(each), self._strides(base, transform(each))) for each in trial.train]
        return replace(base, weights=base.weights | personal.fit_and_score(train, self._gait(base))[0])

    def gait(
        self, *, personalised: bool, transform: Callable[[Sample], pdr.Recording] = lambda each: each.recording
    ) -> TrialMethod:
        def method(trial: Trial) -> DistanceFunction:
            base = self.base("pdr-gait", trial.test[0])
            person = (self.personal_model(trial, transform) if personalised else base).weights
            return lambda each: float(self._strides(base, transform(each)).speed_mps(person).sum() * STEP_S)

        return method

    def weinberg(self, *, personalised: bool, by_position: bool = False) -> TrialMethod:
        def method(trial: Trial) -> DistanceFunction:
            @cache
            def formula(placement: str) -> weinberg.Weinberg:
                alike = [each for each in trial.train if each.placement == placement] or trial.train
                base = self.base("pdr-weinberg", trial.test[0]).weights
                return weinberg.Weinberg(
                    weinberg.calibrated([each.recording for each in alike]) if personalised else base
                )

            return lambda each: (
                formula(each.placement if by_position else "").paces(each.recording).speed_mps.sum() * STEP_S
            )

        return method

    def _personal_network(self, kind: str, train: tuple[Sample, ...]) -> nn.Module:
        windows = transfer.labelled_windows([each.recording for each in train])
        if kind == "crnn":
            return transfer.from_scratch(MultiscaleCrnn, windows, augment=False, epochs=self.epochs)
        base: AlexNet = Transfer(self.base("pdr-transfer", train[0]).weights).network
        if kind == "pretrained":
            return base
        return transfer.fine_tuned(base, windows, augment=kind == "augmented", epochs=self.epochs)

    def network_for(self, kind: str, trial: Trial) -> nn.Module:
        """The network for this trial. `kind` is `pretrained`, `transferred`, `augmented` or `crnn`."""
        return self._network(kind, tuple(trial.train))

    def network(self, kind: str) -> TrialMethod:
        return lambda trial: lambda each: predicted_speeds(self.network_for(kind, trial), each.recording).sum() * STEP_S

    def quick_to_fit(self) -> dict[str, TrialMethod]:
        return {
            GAIT: self.gait(personalised=True),
            "Gait, not personalised": self.gait(personalised=False),
            WEINBERG: self.weinberg(personalised=True),
            "Weinberg, calibrated for each position": self.weinberg(personalised=True, by_position=True),
            "Weinberg, generic": self.weinberg(personalised=False),
            "A constant speed": constant_speed,
        }

    def published(self) -> dict[str, TrialMethod]:
        return {
            "Published: transferred, with augmentation": self.network("augmented"),
            "Published: transferred, without augmentation": self.network("transferred"),
            "Published: pretrained only": self.network("pretrained"),
            "Multiscale CNN-RNN, from scratch": self.network("crnn"),
        }


def constant_speed(trial: Trial) -> DistanceFunction:
    step_m = sum(each.true_m for each in trial.train) / sum(each.recording.steps for each in trial.train)
    return lambda each: step_m * each.recording.steps
