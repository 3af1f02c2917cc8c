"""The list of a site's changes to zones, aisles and locations."""

from datetime import datetime

from django.contrib import messages
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from warehouse.floors.models import LayoutChange
from warehouse.jobs.locations import location_history
from warehouse.layouts.undoing import undo_change
from warehouse.periods import from_ms
from warehouse.sites.access import Viewer
from warehouse.web.paging import sorted_page_of

CHANGES_PER_PAGE = 30
COLUMNS = {"made": "made_at", "of": "kind", "change": "summary"}


def layout_changes(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    page = sorted_page_of(request, viewer.sees(LayoutChange), CHANGES_PER_PAGE, **COLUMNS)
    starts = _starts(viewer, list(page))
    for change in page:
        change.start = starts.get(change.pk)
    return render(request, "floors/changes.html", {"page": page})


def _starts(viewer: Viewer, changes: list[LayoutChange]) -> dict[int, datetime]:
    """From when all that each change brought holds. A file of which nothing holds is left out."""
    site = viewer.site
    starts = {
        change.pk: change.validity.start(change.made_at, used=True) for change in changes if change.upload_id is None
    }
    for rows in site.zone_versions, site.aisles:
        starts |= dict(rows.ever().filter(change__in=changes).order_by().values_list("change").annotate(Max("since")))
    sheets = dict(site.location_sheets.filter(change__in=changes).values_list("pk", "change"))
    latest = location_history(site).select("sheet", "since_ms").group_by("sheet").max()
    return starts | {sheets[sheet]: from_ms(since_ms) for sheet, since_ms in latest.iter_rows() if sheet in sheets}


@require_POST
def undo_layout_change(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    """Of an edit. A file is undone on its own page."""
    change = get_object_or_404(viewer.sees(LayoutChange), pk=pk, upload=None)
    undo_change(change)
    messages.success(request, f"Undone: {change}.")
    return redirect("layout_changes", viewer.site.code)
