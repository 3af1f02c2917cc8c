"""Methods that predict statuses and step lengths. All get the same cleaned track, and keep their
parameters in a model file. A method's module, and so its library, is imported when it is first used."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Protocol

import numpy as np

from mlcore.traces.track import ResampledTrack

Weights = Mapping[str, np.ndarray]

METHODS = {
    "adaptive": ("adaptive:Adaptive", "Adaptive"),
    "fixed": ("segment_networks:EncoderDecoder", "Fixed segments (published method)"),
    "cnn-s": ("segment_networks:PlainCnn", "CNN-S"),
    "knn-s": ("segment_features:NearestNeighbours", "kNN-S"),
    "svm-s": ("segment_features:SupportVectors", "SVM-S"),
    "ed": ("filters:SumOfHops", "Sum of hops (ED)"),
    "kf": ("filters:KalmanFilter", "Kalman filter (KF)"),
    "lsf": ("filters:Polynomials", "Least-squares fit (LSF)"),
    "kalman-smoother": ("filters:KalmanSmoother", "Kalman smoother"),
    "savitzky-golay": ("filters:SavitzkyGolay", "Savitzky-Golay"),
    "min-hop": ("filters:MinimumHop", "Minimum hop"),
}
DEFAULT_METHOD = "adaptive"
# Those of `mlcore.pdr`, whose models are files of the same format.
PHONE_METHODS = {
    "pdr-gait": ("gait:Gait", "Gait"),
    "pdr-transfer": ("published:Transfer", "Speed classes by transfer learning (published method)"),
    "pdr-weinberg": ("weinberg:Weinberg", "Weinberg's formula"),
}


@dataclass(frozen=True)
class Steps:
    """A method's prediction for each step of a track. `variance_m2` is zero where it gives none."""

    status: np.ndarray
    step_m: np.ndarray
    variance_m2: np.ndarray


class Method(Protocol):
    def __init__(self, weights: Weights) -> None: ...

    def steps(self, track: ResampledTrack) -> Steps: ...


def method_class(name: str) -> type[Method]:
    return resolve_name(f"{__name__}.{METHODS[name][0]}")


def method_title(name: str) -> str:
    return METHODS[name][1]
