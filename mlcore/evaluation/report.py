"""The whole evaluation, as `footwork evaluate` runs it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch

from mlcore.evaluation import reference, robustness
from mlcore.evaluation.alignment import write_alignment
from mlcore.evaluation.classifiers import Classifiers, plot_confusions
from mlcore.evaluation.distances import (
    SHIPPED,
    TRAINED,
    Result,
    result_of,
    scored,
    write_distances,
)
from mlcore.evaluation.effects import write_effects
from mlcore.evaluation.gaps import write_gaps
from mlcore.evaluation.page import Page, percent
from mlcore.evaluation.phones.report import write_phones
from mlcore.evaluation.savings import write_savings
from mlcore.methods import DEFAULT_METHOD, METHODS
from mlcore.methods.segment_networks import EPOCHS
from mlcore.model_file import load_model, model_bytes, shipped_model
from mlcore.scores import confusion_matrices, score
from mlcore.training.site import train

QUICK_EVERY, QUICK_EPOCHS = 30, 2
INTRODUCTION = (
    "The protocol walks are simulated, after the paper's description, by other code than Footwork's simulator. The "
    "paper's own data was never published, so its figures and ours are on different data. The real runs come from "
    "public sets, which docs/accuracy.md credits; none is of warehouse workers."
)


def evaluation(folder: Path, parts: Sequence[str], watch: Callable[[float], None], *, quick: bool = False) -> str:
    """HTML for the parts that `--only` can name. `quick` uses little data, and only shows that all of it works."""
    torch.set_num_threads(1)
    page = Page("Footwork's accuracy")
    page.text("This was a quick run, so its figures mean little." if quick else "")
    for done, part in enumerate(parts):

        def watch_part(share: float, done: int = done) -> None:
            watch((done + share) / len(parts))

        if part == "tags":
            _Tags(folder, quick=quick).write(page, watch_part)
        elif part == "gaps":
            write_gaps(page, folder, watch_part, quick=quick)
        elif part == "savings":
            write_savings(page, folder, watch_part, quick=quick)
        elif part == "effects":
            write_effects(page, watch_part, quick=quick)
        elif part == "alignment":
            write_alignment(page, folder, watch_part, quick=quick)
        else:
            write_phones(page, folder, watch_part, quick=quick)
    return page.html()


class _Tags:
    def __init__(self, folder: Path, *, quick: bool = False) -> None:
        every = QUICK_EVERY if quick else 1
        self._train, self._test = (reference.protocol_walks(folder, split)[::every] for split in ("train", "test"))
        self._moving, self._still = (reference.real_runs(folder, kind) for kind in ("moving", "still"))
        self._tracks = reference.clean_tracks(folder)[::every]
        self._classifiers = Classifiers(self._train, self._test, QUICK_EPOCHS if quick else EPOCHS)
        self._models: dict[tuple[str, str], bytes] = {}
        self._results: dict[tuple[str, str], Result] = {}

    def write(self, page: Page, watch: Callable[[float], None]) -> None:
        work: list[Callable[[], None]] = [partial(self._measure, name) for name in METHODS]
        work += self._classifiers.sweeps()
        for done, step in enumerate(work):
            watch(done / len(work))
            step()
        shipped = self._models[DEFAULT_METHOD, SHIPPED]
        page.text(INTRODUCTION)
        page.heading("Distance by every method", f"The shipped default is {load_model(shipped).version}.", level=2)
        write_distances(page, self._results)
        page.heading("The default method, closer up", level=2)
        self._write_ranges(page)
        page.heading(
            "Statuses, by single fixes", "On the protocol's test split. Each row is a true status, in per cent."
        )
        models = {kind: self._models[DEFAULT_METHOD, kind] for kind in (SHIPPED, TRAINED)}
        plot_confusions(
            page, {kind: confusion_matrices(scored(self._test, model))[1] for kind, model in models.items()}
        )
        robustness.write_by_status(page, shipped, self._test)
        robustness.write_clean_feeds(page, shipped, self._moving, self._tracks)
        robustness.write_invariances(page, shipped, self._moving)
        robustness.write_drift(page, shipped)
        robustness.write_conditions(page, shipped)
        page.heading("The paper's experiments", level=2)
        self._classifiers.write_tables(page)
        self._classifiers.write_sweeps(page)

    def _measure(self, method: str) -> None:
        if method == DEFAULT_METHOD:
            trained = train(self._train).model
        else:
            self._classifiers.fit(method)
            trained = self._classifiers.fitted[method].model
        for kind, model in (SHIPPED, model_bytes(shipped_model(method))), (TRAINED, trained.to_bytes()):
            self._models[method, kind] = model
            self._results[method, kind] = result_of(model, self._test, self._moving, self._still)

    def _write_ranges(self, page: Page) -> None:
        as_recorded = score(scored(self._moving, self._models[DEFAULT_METHOD, SHIPPED]))
        rows = {
            f"Protocol test split, {kind}": self._results[DEFAULT_METHOD, kind].protocol for kind in (SHIPPED, TRAINED)
        }
        rows["Real runs as recorded, as shipped"] = as_recorded
        page.heading("The 90 % error range")
        page.table(
            ["", "Walks", "Mean error", "Median half-width", "Truth in range"],
            (
                [name, found.walks, percent(found.mean_error), percent(found.half_width), percent(found.in_range, 1)]
                for name, found in rows.items()
            ),
        )
