"""Findings on pages of other subjects."""

from django import template
from django.db.models import QuerySet

from analytics.alignment.models import Finding
from warehouse.sites.access import Viewer

register = template.Library()


@register.filter
def contradictions(viewer: Viewer) -> QuerySet[Finding]:
    """Those that contradict what a person entered, the latest first. Only an admin can decide them."""
    rows = viewer.site.findings.filter(state=Finding.State.REVIEW).order_by("-start", "id")
    return rows if viewer.is_admin else rows.none()
