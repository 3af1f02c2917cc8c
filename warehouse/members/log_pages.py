from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode

from warehouse.sites.access import Viewer
from warehouse.web.forms import searched
from warehouse.web.paging import sorted_page_of

PER_PAGE = 100
COLUMNS = {"when": "at", "who": "who", "action": "act", "about": "worker__shown_name", "address": "address"}


def access_log(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    search = searched(request)
    entries = viewer.site.log.matching(search).select_related("worker")
    page = sorted_page_of(request, entries, PER_PAGE, **COLUMNS)
    return render(request, "audit/log.html", {"page": page, "query": urlencode({"q": search})})
