"""Which model a site uses for tags, or, given a worker, which one measures that worker's phone."""

from typing import cast

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone

from analytics.trained.models import SITE_METHODS, Artifact, Choice
from mlcore import ModelError
from mlcore.model_file import MAX_BYTES, check_like_shipped, read_model
from warehouse.accounts.models import User
from warehouse.sites.models import Site
from warehouse.workforce.models import Worker


@transaction.atomic
def activate(site: Site, name: str, user: User | None = None, worker: Worker | None = None) -> Choice:
    """`name` is the version of one of their own models, or a method for its shipped model."""
    site.lock()
    shipped = (Choice.initial(site, worker).method,) if worker else SITE_METHODS
    artifact = None if name in shipped else site.artifacts.filter(worker=worker, version=name).first()
    if artifact is None and name not in shipped:
        owner = "worker" if worker else "site"
        raise ValidationError(f"This {owner} has no model “{name}”. Give a version, or one of: {', '.join(shipped)}.")
    if worker and artifact and artifact.is_worse:
        raise ValidationError(
            "This model did no better than the base model, beyond chance. Record more walks, and make a new one."
        )
    method, current = artifact.method if artifact else name, Choice.current(site, worker)
    if (current.method, current.artifact) == (method, artifact):
        return current
    return site.choices.create(method=method, artifact=artifact, user=user, worker=worker)


def previous(site: Site, worker: Worker | None = None) -> Choice | None:
    choices = list(site.choices.filter(worker=worker, rolled_back_at=None).select_related("artifact")[:2])
    return [*choices, Choice.initial(site, worker)][1] if choices else None


@transaction.atomic
def roll_back(site: Site, worker: Worker | None = None) -> Choice:
    """Each call goes one choice further back."""
    site.lock()
    if (before := previous(site, worker)) is None:
        raise ValidationError("There is no earlier model to go back to.")
    site.choices.filter(pk=Choice.current(site, worker).pk).update(rolled_back_at=timezone.now())
    return before


@transaction.atomic
def choose_as_posted(request: HttpRequest, site: Site, worker: Worker | None = None) -> None:
    """`in_use` is the choice that the page showed. A button on a page that is out of date overrides no newer one."""
    site.lock()
    current, name = Choice.current(site, worker), request.POST.get("model", "").replace("\0", "")
    rolls_back = "roll_back" in request.POST
    if request.POST.get("in_use") not in (None, str(current.pk or "")) and (rolls_back or name != current.name):
        raise ValidationError(f"The model in use has changed since you opened the page. It is now {current}.")
    if rolls_back:
        roll_back(site, worker)
    else:
        activate(site, name, cast(User, request.user), worker)


def add_model(site: Site, file: File) -> Artifact:
    """Keeps a downloaded model, without activating it."""
    if file.size > MAX_BYTES:
        raise ValidationError({"file": f"This is no Footwork model: none is over {MAX_BYTES >> 20} MB."})
    data = file.read()
    try:
        model = read_model(data).of_tags()
        if model.method not in SITE_METHODS:
            raise ModelError(
                f"The method “{model.method}” is for comparison only. A site can use: {', '.join(SITE_METHODS)}."
            )
        check_like_shipped(model)
    except ModelError as error:
        raise ValidationError({"file": str(error)}) from error
    return Artifact.keep(site, data, Artifact.Origin.UPLOADED)


@transaction.atomic
def delete_model(artifact: Artifact) -> None:
    """A personal one. If it was in use, the choice before it holds again."""
    assert artifact.site and artifact.worker_id
    artifact.site.lock()
    Choice.objects.filter(artifact=artifact).delete()
    artifact.file.delete(save=False)
    artifact.delete()
