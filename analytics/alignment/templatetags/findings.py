"""Findings on pages of other subjects."""

from django import template
from django.db.models import QuerySet

from analytics.alignment.decisions import sure_findings
from analytics.alignment.models import Finding
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site

register = template.Library()


@register.filter
def contradictions(viewer: Viewer) -> QuerySet[Finding]:
    """Those that contradict what a person entered, the latest first. Only an admin can decide them."""
    rows = viewer.site.findings.filter(state=Finding.State.REVIEW).order_by("-start", "id")
    return rows if viewer.is_admin else rows.none()


@register.filter
def has_sure_findings(viewer: Viewer) -> bool:
    """Whether any wait for this viewer to accept them."""
    return viewer.is_admin and sure_findings(viewer.site).exists()


@register.filter
def has_sure_links(viewer: Viewer) -> bool:
    """Whether links of tags to people wait for this viewer to accept them."""
    return viewer.is_admin and sure_findings(viewer.site).filter(kind=Finding.Kind.WEARER).exists()


@register.filter
def is_off_the_map(site: Site) -> bool:
    """Whether the traces and the location map surely have different frames, and nobody has decided about it."""
    undecided = Finding.State.OPEN, Finding.State.REVIEW
    return site.findings.filter(kind=Finding.Kind.FRAME, sure=True, state__in=undecided).exists()
