from collections.abc import Mapping
from typing import Any

from django import template
from django.db.models import F

from analytics.floor.summarising import has_outdated_zones
from warehouse.sites.models import Site

register = template.Library()


@register.filter
def is_being_redone(site: Site, chosen: Mapping[str, Any]) -> bool:
    """Whether figures of the chosen dates still rest on a layout, or on jobs, that have since changed."""
    if not chosen.get("to"):
        return False
    shifts = site.shifts.filter(date__range=(chosen["from"], chosen["to"]), frozen=False, series__isnull=False)
    has_outdated_jobs = shifts.filter(work__jobs_revision__lt=F("jobs_revision")).exists()
    return has_outdated_jobs or has_outdated_zones(site, chosen["from"], chosen["to"])
