from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode

from warehouse.sites.access import Viewer
from warehouse.web.forms import searched
from warehouse.web.paging import page_of

PER_PAGE = 100


def access_log(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    search = searched(request)
    entries = viewer.site.log.matching(search).select_related("worker")
    page = page_of(request, entries, PER_PAGE)
    return render(request, "audit/log.html", {"page": page, "search": search, "query": urlencode({"q": search})})
