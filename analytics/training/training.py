"""The run that trains a model for a site. It never activates one."""

from dataclasses import asdict, replace

from django.core.exceptions import ValidationError
from django.utils import timezone

from analytics.trained.models import Artifact, Choice
from mlcore.training.calibration import MIN_LENGTH_M, UnfitPaths, require_enough
from warehouse.labels.models import in_force
from warehouse.runs.execution import Outcome
from warehouse.runs.lease import Lease
from warehouse.runs.models import ACTIVE, Run
from warehouse.runs.queue import enqueue
from warehouse.sites.models import Site


def request_training(site: Site, reason: str) -> Run:
    try:
        require_enough(in_force(site.labelled_paths.all()).filter(length_m__gte=MIN_LENGTH_M).count())
    except UnfitPaths as error:
        raise ValidationError(str(error)) from error
    return site.runs.filter(kind=Run.Kind.TRAINING, state__in=ACTIVE).first() or enqueue(
        site, Run.Kind.TRAINING, reason
    )


def run_training(lease: Lease) -> Outcome:
    from mlcore.training.site import train

    site = lease.run.site
    paths = [record.read() for record in in_force(site.labelled_paths.all()).iterator(100)]
    try:
        trained = train(paths, current=Choice.current(site).model().read(), watch=lease.report)
    except UnfitPaths as error:
        return Outcome(errors=[str(error)])
    made = {"site": site.code, "trained_at": timezone.now().isoformat(timespec="seconds")}
    model = replace(trained.model, provenance=trained.model.provenance | made)
    with lease.writing():
        artifact = Artifact.keep(site, model.to_bytes(), Artifact.Origin.TRAINED)
        artifact.scores = [{"title": title, **asdict(score)} for title, score in trained.scores]
        artifact.save()
    (_, new), (_, current), *_ = trained.scores
    return Outcome(
        f"{artifact} is {new.mean_error:.2%} off on held-out walks, and the current model {current.mean_error:.2%}"
    )
