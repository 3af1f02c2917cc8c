"""Overtime to accept and tags to claim, many at a time."""

from datetime import date
from hashlib import sha256
from typing import Any

from django import forms
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string

from warehouse.periods import to_ms, total_s
from warehouse.sites.access import Viewer
from warehouse.web.forms import DateField, reporting
from warehouse.workforce import uncounted
from warehouse.workforce.models import Dismissal, Worker
from warehouse.workforce.naming import real, worker_named

SHOWN = 300  # of each kind, which keeps a form within Django's limit on fields


class DatesForm(forms.Form):
    first = DateField(required=False)
    last = DateField(required=False)


def _key(viewer: Viewer, row: uncounted.Uncounted) -> str:
    whose = f"shift{viewer.site.public_id('shift', row.shift.pk)}" if row.shift else row.tag and row.tag.pk
    return f"{whose}-{to_ms(row.period.start)}"


def _listed(request: HttpRequest, viewer: Viewer) -> dict[str, Any]:
    dates = DatesForm({"first": request.GET.get("from"), "last": request.GET.get("to")})
    dates.is_valid()
    days: tuple[date, date] = uncounted.looked_at(
        viewer, dates.cleaned_data.get("first"), dates.cleaned_data.get("last")
    )
    found = {_key(viewer, each): each for each in uncounted.uncounted(viewer, *days)}
    context: dict[str, Any] = {"first": days[0], "last": days[1], "found": found, "shown": SHOWN}
    for name, is_overtime in ("overtime", True), ("unclaimed", False):
        own = [(key, each) for key, each in found.items() if bool(each.shift) == is_overtime]
        context |= {name: own[:SHOWN], f"{name}_count": len(own), f"{name}_s": total_s(each.period for _, each in own)}
    return context


def review(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    context = _listed(request, viewer)
    if request.method == "POST":
        with reporting(request, "Done. The figures follow."):
            _act(request, viewer, context["found"])
        return redirect(request.get_full_path())
    workers = viewer.site.in_public_order(real(viewer.sees(Worker)).filter(left_on=None))
    return render(request, "workforce/review.html", context | {"workers": workers})


@transaction.atomic
def _act(request: HttpRequest, viewer: Viewer, found: dict[str, uncounted.Uncounted]) -> None:
    """Rows that somebody else has dealt with meanwhile are no longer among those found."""
    ticked = [found[key] for key in request.POST.getlist("rows") if key in found]
    typed = [
        (code, each)
        for key, each in found.items()
        if (code := request.POST.get(f"worker-{key}", "").replace("\0", "").strip())
    ]
    if not (typed if "claim" in request.POST else ticked):
        raise ValidationError(
            "Name a worker in at least one row." if "claim" in request.POST else "Tick at least one row."
        )
    if "claim" in request.POST:
        uncounted.claim(viewer, [(worker_named(viewer, code), str(each.tag), each.period) for code, each in typed])
        return
    for each in ticked:
        if "accept" in request.POST and each.shift:
            uncounted.accept_overtime(each.shift, each.period, request.user)
        elif "dismiss" in request.POST:
            uncounted.dismiss(each.tag, each.shift, each.period)


def review_notice(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Fetched after the overview, which should not wait for it. All that can change it has a run, or is a dismissal."""
    site, dismissals = viewer.site, Dismissal.objects.filter(site=viewer.site).aggregate(Max("id"), Count("id"))
    state = site.created_at, list(site.runs.values_list("pk", "state")[:3]), dismissals
    key = sha256(repr((state, viewer.team_ids, viewer.sees_tags, request.get_full_path())).encode()).hexdigest()
    return HttpResponse(
        cache.get_or_set(
            key, lambda: render_to_string("workforce/review_notice.html", _listed(request, viewer), request)
        )
    )
