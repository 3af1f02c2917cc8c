"""kNN-S and SVM-S: scikit-learn classifiers on the paper's features of a segment.

A model file holds the training features, and the classifier is fitted when it is loaded. That takes
a fraction of a second, and needs no pickle.
"""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from mlcore.labelled import Truth
from mlcore.methods import Weights
from mlcore.methods.segments import SegmentMethod, segments_of, tuned_smoothing
from mlcore.methods.smoothing import positions
from mlcore.statuses import STEP_S

MAX_SEGMENTS = 5000


def features(hops_m: np.ndarray) -> np.ndarray:
    """The range and variance of the coordinates, and the mean and variance of the speed.

    As logarithms, since they span centimetres to tens of metres; and the larger axis first.
    """
    at_m, speed_mps = positions(hops_m), np.abs(hops_m) / STEP_S
    axes_m = np.stack([at_m.real, at_m.imag], axis=1)
    columns = (
        np.sort(np.ptp(axes_m, axis=2)),
        np.sort(axes_m.var(axis=2)),
        speed_mps.mean(axis=1),
        speed_mps.var(axis=1),
    )
    return np.log(np.column_stack(columns) + 1e-4).astype(np.float32)


class FeatureClassifier(SegmentMethod):
    candidates: Sequence[float]

    @staticmethod
    @abstractmethod
    def classifier(setting: float) -> ClassifierMixin: ...

    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        self.pipeline = make_pipeline(StandardScaler(), self.classifier(weights["setting"][0]))
        self.pipeline.fit(weights["features"], weights["classes"])

    def classify(self, hops_m: np.ndarray) -> np.ndarray:
        return self.pipeline.predict(features(hops_m))

    @classmethod
    def fit(cls, truths: Sequence[Truth]) -> dict[str, np.ndarray]:
        segments = segments_of(truths)
        rows = np.unique(np.linspace(0, len(segments.classes) - 1, MAX_SEGMENTS).astype(int))
        x, y = features(segments.hops_m[rows]), segments.classes[rows].astype(np.uint8)
        setting = max(
            cls.candidates,
            key=lambda each: cross_val_score(make_pipeline(StandardScaler(), cls.classifier(each)), x, y, cv=3).mean(),
        )
        return tuned_smoothing(segments) | {"features": x, "classes": y, "setting": np.array([setting], float)}


class NearestNeighbours(FeatureClassifier):
    candidates = (3, 7, 15, 31)

    @staticmethod
    def classifier(setting: float) -> ClassifierMixin:
        return KNeighborsClassifier(int(setting))


class SupportVectors(FeatureClassifier):
    candidates = (1, 10, 100)

    @staticmethod
    def classifier(setting: float) -> ClassifierMixin:
        return SVC(C=setting)
