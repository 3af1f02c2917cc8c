"""The phone methods' part of the evaluation's page."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from mlcore.evaluation.page import Page
from mlcore.evaluation.phones import default, lookalikes, paper
from mlcore.evaluation.phones.contenders import FOLDS, Contenders
from mlcore.evaluation.phones.trials import people
from mlcore.model_file import model_bytes, read_model, shipped_model
from mlcore.training.phones import public

QUICK_STEPS = 5000  # of each person; enough for one trial
INTRODUCTION = (
    f"The people of the four training sets are dealt into {FOLDS} folds, and each is scored by base models that were "
    "trained without that fold. tyrex is scored by the shipped models, which never saw it. In ilc20 a “person” is a "
    "site and day, so one surveyor may be on both sides. None of these people is a warehouse worker, and "
    "docs/phones.md credits the sets."
)


def write_phones(page: Page, folder: Path, watch: Callable[[float], None], *, quick: bool = False) -> None:
    samples = public.samples(folder)
    contenders = Contenders(_few(samples) if quick else samples, quick=quick)
    version = read_model(model_bytes(shipped_model("pdr-gait"))).version
    page.heading("Distance from phones", f"{INTRODUCTION} The shipped default is {version}.", level=2)
    writers = (
        paper.write_methods,
        default.write_personal,
        default.write_unpersonalised,
        default.write_in_place,
        default.write_invariances,
        default.write_simulated,
        lookalikes.write_lookalikes,
        paper.write_minutes,
        paper.write_classes,
        paper.write_sweep,
    )
    work: list[Callable[[], object]] = [partial(contenders.trained, "pdr-gait", fold) for fold in range(FOLDS)]
    work += [partial(write, page, contenders) for write in writers]
    for done, step in enumerate(work):
        watch(done / len(work))
        step()


def _few(samples: list[public.Sample]) -> list[public.Sample]:
    """Three people of each set."""
    kept = []
    for source in public.SETS:
        for own in sorted(people(samples, source), key=len)[-FOLDS:]:
            every = max(1, sum(each.recording.steps for each in own) // QUICK_STEPS)
            kept += own[::every]
    return kept
