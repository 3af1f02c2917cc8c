from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from warehouse.audit.models import Entry
from warehouse.sites.access import Viewer
from warehouse.web.forms import searched

PER_PAGE = 100


def access_log(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    entries, search = viewer.sees(Entry).select_related("worker"), searched(request)
    if search:
        entries = entries.filter(
            Q(who__icontains=search)
            | Q(act=search.lower())
            | Q(what__icontains=search)
            | Q(address__icontains=search)
            | Q(worker__shown_code=search)
        )
    return render(
        request,
        "audit/log.html",
        {"page": Paginator(entries, PER_PAGE).get_page(request.GET.get("page")), "search": search},
    )
