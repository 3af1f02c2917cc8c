"""Which model a site uses. Nothing here happens unless an admin asks."""

from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File
from django.utils import timezone

from analytics.trained.models import SITE_METHODS, Artifact, Choice
from mlcore import ModelError
from mlcore.model_file import MAX_BYTES, check_like_shipped, read_model
from warehouse.sites.models import Site


def activate(site: Site, name: str, user: Any = None) -> Choice:
    """`name` is the version of one of the site's models, or a method for its shipped model."""
    artifact = None if name in SITE_METHODS else site.artifacts.filter(version=name).first()
    if artifact is None and name not in SITE_METHODS:
        raise ValidationError(f"This site has no model “{name}”. Give a version, or one of: {', '.join(SITE_METHODS)}.")
    method, current = artifact.method if artifact else name, Choice.current(site)
    if (current.method, current.artifact) == (method, artifact):
        return current
    return site.choices.create(method=method, artifact=artifact, user=user)


def previous(site: Site) -> Choice | None:
    choices = list(site.choices.filter(rolled_back_at=None).select_related("artifact")[:2])
    return [*choices, Choice(site=site)][1] if choices else None


def roll_back(site: Site) -> Choice:
    """Each call goes one choice further back."""
    if (before := previous(site)) is None:
        raise ValidationError("There is no earlier model to go back to.")
    site.choices.filter(pk=Choice.current(site).pk).update(rolled_back_at=timezone.now())
    return before


def add_model(site: Site, file: File) -> Artifact:
    """Keeps a downloaded model, without activating it."""
    if file.size > MAX_BYTES:
        raise ValidationError({"file": f"This is no Footwork model: none is over {MAX_BYTES >> 20} MB."})
    data = file.read()
    try:
        model = read_model(data)
        if model.method not in SITE_METHODS:
            raise ModelError(
                f"The method “{model.method}” is for comparison only. A site can use: {', '.join(SITE_METHODS)}."
            )
        check_like_shipped(model)
    except ModelError as error:
        raise ValidationError({"file": str(error)}) from error
    return Artifact.keep(site, data, Artifact.Origin.UPLOADED)
