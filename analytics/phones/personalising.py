"""The run that makes a worker's own model, and activates it if it beats the base model beyond chance."""

from dataclasses import replace

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, OuterRef, QuerySet, Subquery, Sum, Value
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone

from analytics.personal.models import TagLesson
from analytics.trained import choosing
from analytics.trained.models import Artifact
from mlcore import pdr
from mlcore.training.phones.suitability import GOAL_S, UnfitRecording
from warehouse.phones.models import Recording
from warehouse.runs.execution import Outcome
from warehouse.runs.lease import Lease
from warehouse.runs.models import ACTIVE, Run
from warehouse.runs.queue import enqueue
from warehouse.sites.access import Viewer
from warehouse.traces.blocks import DamagedBlock
from warehouse.workforce.models import Worker

MIN_TAUGHT_S = 120
# The newest recordings up to these bounds, which keep the run short.
MAX_TAUGHT_S, MAX_RECORDED_S, MAX_RECORDINGS = 2 * 3600, 48 * 3600, 200


def with_training_seconds(recordings: QuerySet[Recording]) -> QuerySet[Recording]:
    """Annotates `by_tag_s`, and `taught_s`: the seconds of walking that each gives for training."""
    by_tag = TagLesson.objects.filter(recording=OuterRef("pk")).values("recording").annotate(total=Sum("seconds"))
    recordings = recordings.defer("data").annotate(by_tag_s=Coalesce(Subquery(by_tag.values("total")), Value(0.0)))
    return recordings.annotate(taught_s=Greatest(F("labelled_s"), F("by_tag_s")))


def taught_s(worker: Worker) -> float:
    return with_training_seconds(worker.recordings.all()).aggregate(total=Sum("taught_s", default=0))["total"]


def shown_taught_s(viewer: Viewer, seconds: float) -> float:
    """Where figures are not shown by name, only the progress towards a model. More would say how much they walk."""
    return seconds if viewer.sees_figures_by_name else min(seconds, GOAL_S)


@transaction.atomic
def request_personalising(worker: Worker, reason: str) -> Run:
    if (seconds := taught_s(worker)) < MIN_TAUGHT_S:
        raise ValidationError(
            f"A personal model needs at least {MIN_TAUGHT_S // 60} minutes of walking of known speed or length, and "
            f"there are {seconds / 60:.1f}. Add a walk with GPS, a walk of known length, or a shift with a tag."
        )
    waiting = worker.runs.filter(kind=Run.Kind.PERSONALISING, state=Run.State.QUEUED).first()
    return waiting or enqueue(worker.site, Run.Kind.PERSONALISING, reason, worker=worker)


def is_busy(worker: Worker) -> bool:
    return worker.runs.filter(state__in=ACTIVE).exists()


def run_personalising(lease: Lease) -> Outcome:
    import torch

    from mlcore.training.phones.personal import personalise

    torch.set_num_threads(1)
    worker = lease.run.worker
    assert worker
    try:
        model = personalise(_training_recordings(worker), lease.report)
    except (UnfitRecording, DamagedBlock) as error:
        return Outcome(errors=[str(error)])
    about = model.provenance | {"trained_at": timezone.now().isoformat(timespec="seconds")}
    if not about["held_out_walks"]:
        return Outcome(errors=["One walk of known length cannot also test the model. Add a second walk."])
    with lease.writing():
        artifact = Artifact.keep(
            worker.site, replace(model, provenance=about).to_bytes(), Artifact.Origin.TRAINED, worker
        )
        if not artifact.is_worse:
            choosing.activate(worker.site, artifact.version, worker=worker)
    verdict = "That is no better beyond chance, so it is not in use" if artifact.is_worse else "It is now in use"
    return Outcome(
        f"{artifact} is {about['held_out_error']:.1%} off on held-out walks, and the base model "
        f"{about['base_error']:.1%}. {verdict}"
    )


def _training_recordings(worker: Worker) -> list[pdr.Recording]:
    chosen, seconds, recorded_s = [], 0.0, 0.0
    records: list = list(with_training_seconds(worker.recordings.all()).filter(taught_s__gt=0)[:MAX_RECORDINGS])  # type: ignore[misc]
    for record in records:
        if seconds >= MAX_TAUGHT_S or recorded_s >= MAX_RECORDED_S:
            break
        recording = record.read()
        if record.by_tag_s > record.labelled_s and not recording.length_m:
            speed_mps = np.fmax.reduce([each.speed_mps for each in record.tag_lessons.all()])
            recording = replace(recording, speed_mps=speed_mps)
        chosen.append(recording)
        seconds, recorded_s = seconds + record.taught_s, recorded_s + record.seconds
    return chosen
