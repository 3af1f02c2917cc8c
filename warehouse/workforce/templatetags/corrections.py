"""A worker's corrected shifts, which several pages list."""

from django import template
from django.db.models import QuerySet

from warehouse.sites.access import Viewer
from warehouse.workforce.models import Correction, Worker

register = template.Library()
LISTED = 20


@register.simple_tag
def latest_corrections(viewer: Viewer, worker: Worker) -> QuerySet[Correction]:
    return viewer.sees(Correction).filter(worker=worker).select_related("user")[:LISTED]
