"""The paper's experiments on classifying statuses, repeated on the protocol walks."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from mlcore.evaluation.page import COLOURS, Page, percent
from mlcore.labelled import LabelledPath, Truth, truth_of
from mlcore.methods import Method, method_class, method_title
from mlcore.methods.segment_networks import EncoderDecoder, PlainCnn
from mlcore.methods.segments import SEGMENT_FIXES, SegmentMethod, Segments, segments_of
from mlcore.model_file import Model, load_model
from mlcore.scores import confusion_matrix, macro_scores, middles
from mlcore.statuses import MOVEMENTS
from mlcore.training.baselines import fit_baseline

# The paper's Tables 1 and 2: precision, recall, F1, seconds to train, and seconds a segment.
PUBLISHED = {
    "knn-s": (0.8353, 0.8269, 0.8311, None, 1.32),
    "svm-s": (0.8613, 0.8575, 0.8594, 6.3, 0.83),
    "cnn-s": (0.8805, 0.8776, 0.8790, 451, 0.0079),
    "fixed": (0.9781, 0.9778, 0.9779, 876, 0.0079),
}
SHARES = (0.1, 0.2, 0.4, 0.6, 0.8, 1.0)
SIZES = (10, 20, 30, 40, 50, 60, 80, 100)
SEEDS = (0, 1, 2)
SWEEP_SHARE_OF_EPOCHS = 0.2
LABELS = [status.key for status in MOVEMENTS]


@dataclass
class Fitted:
    model: Model
    training_s: float
    losses: list[tuple[float, float]] = field(default_factory=list)


class Classifiers:
    def __init__(self, train: Sequence[LabelledPath], test: Sequence[LabelledPath], epochs: int) -> None:
        self._paths, self._epochs = train, epochs
        self._sweep_epochs = max(1, round(epochs * SWEEP_SHARE_OF_EPOCHS))
        self._train, self._test = [truth_of(path) for path in train], [truth_of(path) for path in test]
        self._middles = _middle_segments(self._test)
        self.fitted: dict[str, Fitted] = {}

    def fit(self, method: str) -> None:
        losses: list[tuple[float, float]] = []
        options: dict[str, Any] = {}
        if issubclass(method_class(method), EncoderDecoder):
            validation = segments_of(self._test[::4])
            options = {"epochs": self._epochs, "validation": validation, "on_epoch": lambda *pair: losses.append(pair)}
        started = time.perf_counter()
        model = fit_baseline(method, self._paths, {"data": "protocol, train split"}, **options)
        self.fitted[method] = Fitted(model, time.perf_counter() - started, losses)

    def _matrix(self, method: Method, segments: Segments) -> np.ndarray:
        assert isinstance(method, SegmentMethod)
        predicted = method.classify(segments.hops_m)
        return confusion_matrix(zip(segments.classes + MOVEMENTS[0], predicted + MOVEMENTS[0], strict=True))

    def write_tables(self, page: Page) -> None:
        matrices, table_1, table_2 = {}, [], []
        for name, (*published, training_s, segment_s) in PUBLISHED.items():
            method, started = load_model(self.fitted[name].model.to_bytes()).method, time.perf_counter()
            matrix = matrices[method_title(name)] = self._matrix(method, self._middles)
            each_ms = (time.perf_counter() - started) / len(self._middles.classes) * 1000
            table_1.append([method_title(name), *map(percent, [*macro_scores(matrix), *published])])
            ours = f"{self.fitted[name].training_s:.0f} s", f"{each_ms:.3f} ms"
            table_2.append(
                [method_title(name), *ours, f"{training_s} s" if training_s else "", f"{segment_s * 1000:g} ms"]
            )
        page.heading(
            "Table 1: telling statuses",
            f"On the middle {SEGMENT_FIXES} fixes of each of the test split's {len(self._middles.classes):,} bouts, "
            f"after training on the train split ({self._epochs} epochs for the networks).",
        )
        page.table(["", "Precision", "Recall", "F1", "Paper: precision", "Paper: recall", "Paper: F1"], table_1)
        page.heading(
            "Table 2: time", "Ours is on one processor core, and training includes tuning. The paper used a GPU."
        )
        page.table(["", "Training", "One segment", "Paper: training", "Paper: one segment"], table_2)
        page.heading("Confusion matrices", "Each row is a true status, in per cent.")
        plot_confusions(page, matrices)
        page.heading("Loss curves", "The loss on test walks is only watched: it decides nothing.")
        curves = go.Figure()
        for name, colour in zip(("fixed", "cnn-s"), COLOURS, strict=False):
            for losses, part, dash in zip(
                np.transpose(self.fitted[name].losses), ("training", "test"), ("solid", "dot"), strict=True
            ):
                curves.add_scatter(y=losses, x0=1, name=f"{name}, {part}", line={"color": colour, "dash": dash})
        page.plot(curves, xaxis_title="Epoch", yaxis_title="Loss", yaxis_type="log")

    def sweeps(self) -> list[Callable[[], None]]:
        """The work that `write_sweeps` needs, in steps."""
        self._f1: dict[tuple[type[EncoderDecoder], float, int, int, str], float] = {}
        order = np.random.default_rng(0).permutation(len(self._train))

        def trial(kind: type[EncoderDecoder], share: float, size: int, seed: int) -> None:
            truths = [self._train[index] for index in order[: max(2, round(share * len(order)))]]
            method = kind(kind.fit(truths, size=size, epochs=self._sweep_epochs, seed=seed))
            for cut, segments in (
                ("middle", _middle_segments(self._test, size)),
                ("blind", segments_of(self._test, size, 0)),
            ):
                self._f1[kind, share, size, seed, cut] = macro_scores(self._matrix(method, segments))[2]

        trials = [(kind, 1.0, SEGMENT_FIXES, seed) for kind in (EncoderDecoder, PlainCnn) for seed in SEEDS]
        trials += [(EncoderDecoder, share, SEGMENT_FIXES, 0) for share in SHARES]
        trials += [(EncoderDecoder, 1.0, size, 0) for size in SIZES]
        return [partial(trial, *each) for each in dict.fromkeys(trials)]

    def write_sweeps(self, page: Page) -> None:
        f1, epochs = self._f1, f"{self._sweep_epochs} epochs each."
        page.heading("What the trajectory decoder gains", f"F1 as in Table 1, for three seeds; {epochs}")
        page.table(
            ["", *(f"Seed {seed}" for seed in SEEDS)],
            (
                [title, *(percent(f1[kind, 1.0, SEGMENT_FIXES, seed, "middle"]) for seed in SEEDS)]
                for title, kind in (("With it", EncoderDecoder), ("Without", PlainCnn))
            ),
        )
        page.heading("Share of the train split that is used", f"Always scored on the same test split; {epochs}")
        by_share = [100 * f1[EncoderDecoder, share, SEGMENT_FIXES, 0, "middle"] for share in SHARES]
        figure = go.Figure(go.Scatter(x=[100 * share for share in SHARES], y=by_share))
        page.plot(figure, xaxis_title="Share (%)", yaxis_title="F1 (%)")
        page.heading(
            "Segment size", f"Segments that are cut blindly, as in use, are labelled by their majority; {epochs}"
        )
        figure = go.Figure()
        for cut, name in ("middle", "Middles of bouts"), ("blind", "Cut blindly"):
            figure.add_scatter(x=SIZES, y=[100 * f1[EncoderDecoder, 1.0, size, 0, cut] for size in SIZES], name=name)
        page.plot(figure, xaxis_title="Fixes in a segment", yaxis_title="F1 (%)")


def _middle_segments(truths: Sequence[Truth], size: int = SEGMENT_FIXES) -> Segments:
    """Cuts one segment from the middle of each bout. For a short bout, it reaches into the neighbours."""
    rows = []
    for truth in truths:
        hops_m = truth.track.hops_m
        for middle in middles(truth.classes, size):
            first = int(np.clip((middle.start + middle.stop - size) // 2, 0, len(hops_m) - size))
            rows.append((hops_m[first : first + size], truth.hops_m[first : first + size], truth.classes[middle.start]))
    return Segments(*map(np.array, zip(*rows, strict=True)))


def plot_confusions(page: Page, matrices: dict[str, np.ndarray]) -> None:
    rows = (len(matrices) + 1) // 2
    figure = make_subplots(rows, 2, subplot_titles=list(matrices), horizontal_spacing=0.14, vertical_spacing=0.16)
    for index, matrix in enumerate(matrices.values()):
        shares = (100 * matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1))[:, :-1]
        look = {"texttemplate": "%{z:.1f}", "colorscale": "Blues", "zmin": 0, "zmax": 100, "showscale": False}
        figure.add_heatmap(z=shares, x=LABELS, y=LABELS, row=index // 2 + 1, col=index % 2 + 1, **look)
    page.plot(figure.update_yaxes(autorange="reversed"), 300 * rows)
