"""Finding a worker by what a person or a program calls them."""

from django.core.exceptions import ValidationError

from warehouse.sites.access import Viewer
from warehouse.workforce.models import Worker


def worker_named(viewer: Viewer, code: str | None) -> Worker:
    """Without an id, a worker's own login means that worker."""
    people = viewer.sees(Worker).exclude(origin=Worker.Origin.STAND_IN).select_related("site")
    if not code and not viewer.worker_id:
        raise ValidationError({"worker": "Say whose it is, by the worker's id."})
    if worker := (people.filter(code=code) if code else people).first():
        return worker
    raise ValidationError({"worker": f"There is no worker with the id “{code}”."})
