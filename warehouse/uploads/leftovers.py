"""Tags and floors that only an upload which is gone had named."""

from django.db.models import Exists, OuterRef

from warehouse.jobs.locations import location_history
from warehouse.sites.models import Site
from warehouse.traces.models import Tag, TraceBlock


def forget_unused(site: Site) -> None:
    blocks = TraceBlock.objects
    site.tags.filter(
        ~Exists(blocks.filter(tag=OuterRef("pk"))), assignments=None, hours=None, kind=Tag.Kind.WORN
    ).delete()
    empty = site.floors.filter(
        ~Exists(blocks.filter(floor=OuterRef("pk"))), anchors=None, zones=None, aisles=None, plans=None
    )
    empty.exclude(code__in=location_history(site)["floor"].unique().to_list()).delete()
