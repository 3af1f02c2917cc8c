"""What every report page shows around its charts."""

from collections.abc import Collection
from datetime import timedelta
from functools import cache, partial
from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import urlencode

from analytics.ledger.reading import Ledger
from analytics.workload import team_totals
from analytics.workload.selection import LOOKUPS, Selection
from analytics.workload.team_totals import TeamSelection
from warehouse.runs.queue import figures_are_coming
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Worker

QUICK_DAYS = (1, 7, 28)


def selected(
    request: HttpRequest,
    viewer: Viewer,
    worker: Worker | None = None,
    filters: Collection[str] = LOOKUPS.keys() - {"worker"},
) -> tuple[Ledger, dict[str, Any]]:
    """The chosen shifts, and the page's context. A filter that makes no sense is named and left out.

    What costs a query over all of the shifts is only found if the template asks for it.
    """
    kind, filters = (TeamSelection, team_totals.FILTERS) if viewer.totals_only else (Selection, filters)
    given = {name: request.GET.get(name) for name in filters} | ({"worker": worker.shown_code} if worker else {})
    selection = kind(viewer, given)
    problems = [message for messages in selection.errors.values() for message in messages]
    if problems:
        selection = kind(viewer, {name: value for name, value in given.items() if name not in selection.errors})
    everyone = selection.within_reach()
    selection.open_on_latest(everyone.filter(worker=worker) if worker else everyone)
    ledger, chosen = Ledger(viewer.site, selection.shifts()), selection.chosen()
    last = chosen.get("to")
    return ledger, {
        "menus": [] if worker else cache(partial(selection.menus, filters)),
        "chosen": chosen,
        "problems": problems,
        "query": urlencode({name: value for name, value in chosen.items() if name in filters}),
        "dates": urlencode({name: value for name, value in chosen.items() if name in ("from", "to")}),
        "export": f"{reverse('api:workload-list', args=[viewer.site.code])}?{urlencode(chosen)}",
        "quick": [(days, last - timedelta(days=days - 1)) for days in QUICK_DAYS] if last else [],
        "stale": lambda: ledger.stale,
        "working": figures_are_coming(viewer.site),
    }
