"""Overtime to accept and tags to claim, many at a time."""

from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.template.loader import render_to_string
from django.utils import timezone

from warehouse.accounts.models import User
from warehouse.periods import to_ms, total_s
from warehouse.sites.access import Viewer
from warehouse.web.forms import DateField, reporting
from warehouse.web.usual_periods import usual_periods
from warehouse.workforce import reviewing
from warehouse.workforce.consequences import intend
from warehouse.workforce.models import Dismissal, Worker
from warehouse.workforce.naming import without_stand_ins, worker_named
from warehouse.workforce.reviewing import Claim, ClaimsRefused
from warehouse.workforce.shift_log import logged_transaction
from warehouse.workforce.uncounted import Uncounted, days_to_review, uncounted

SHOWN = 300  # of each kind, which keeps a form within Django's limit on fields


class DatesForm(forms.Form):
    first = DateField(required=False)
    last = DateField(required=False)


@dataclass
class ReviewRow:
    """A stretch of uncounted time, with what the user entered beside it."""

    key: str
    time: Uncounted
    ticked: bool
    wearer: str
    problem: str = ""


def _key(viewer: Viewer, row: Uncounted) -> str:
    whose = f"shift{viewer.site.public_id('shift', row.shift.pk)}" if row.shift else row.tag and row.tag.pk
    return f"{whose}-{to_ms(row.period.start)}"


def _days(request: HttpRequest, viewer: Viewer) -> tuple[date, date]:
    dates = DatesForm({"first": request.GET.get("from"), "last": request.GET.get("to")})
    dates.is_valid()
    return days_to_review(viewer, dates.cleaned_data.get("first"), dates.cleaned_data.get("last"))


def _rows(request: HttpRequest, viewer: Viewer, days: tuple[date, date], *, dismissed: bool = False) -> list[ReviewRow]:
    rows, ticked = [], set(request.POST.getlist("rows"))
    for each in uncounted(viewer, *days, dismissed=dismissed):
        key = _key(viewer, each)
        wearer = request.POST.get(f"worker-{key}", each.likely.shown_code if each.likely else "")
        rows.append(ReviewRow(key, each, key in ticked, wearer.replace("\0", "").strip()))
    return rows


def _listed(days: tuple[date, date], rows: list[ReviewRow]) -> dict[str, Any]:
    context: dict[str, Any] = {"first": days[0], "last": days[1], "found": bool(rows), "shown": SHOWN}
    for name, is_overtime in ("overtime", True), ("unclaimed", False):
        own = [row for row in rows if bool(row.time.shift) == is_overtime]
        context |= {name: own[:SHOWN], f"{name}_count": len(own), f"{name}_s": total_s(row.time.period for row in own)}
    return context


def review(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    days = _days(request, viewer)
    rows, dismissed = _rows(request, viewer, days), _rows(request, viewer, days, dismissed=True)
    if request.method == "POST":
        ticked = [row for row in (dismissed if "restore" in request.POST else rows) if row.ticked]
        with reporting(request, ""):
            messages.success(request, _act(request, viewer, ticked))
            return redirect(request.get_full_path())
    days_start = viewer.site.days(*days).start
    today = viewer.site.local_date(timezone.now())
    context = {
        "periods": usual_periods(today, today),
        "workers": viewer.site.in_public_order(
            without_stand_ins(viewer.sees(Worker)).filter(works_until__gt=days_start)
        ),
        "dismissed": dismissed[:SHOWN],
        "dismissed_count": len(dismissed),
    }
    return render(request, "workforce/review.html", _listed(days, rows) | context)


@logged_transaction()
def _act(request: HttpRequest, viewer: Viewer, ticked: list[ReviewRow]) -> str:
    """Returns what was done, in words."""
    if len(ticked) < len(set(request.POST.getlist("rows"))):
        raise ValidationError("Some of those rows have changed or were dealt with meanwhile. Nothing was saved.")
    if not ticked:
        raise ValidationError("Tick at least one row.")
    user, count = cast(User, request.user), f"{len(ticked)} row{pluralize(ticked)}"
    if "claim" in request.POST:
        _name_wearers(viewer, ticked, user)
        return f"Saved {count}. The figures follow."
    if "accept" in request.POST:
        overtime = [(row.time.shift, row.time.period) for row in ticked if row.time.shift]
        intend(shift for shift, _ in overtime)
        for shift, period in overtime:
            reviewing.accept_overtime(shift, period, user)
        return f"Accepted {count}. The figures follow."
    if "restore" in request.POST:
        for row in ticked:
            reviewing.restore(row.time.tag, row.time.shift, row.time.period)
        return f"Put {count} back for review."
    if "dismiss" in request.POST:
        for row in ticked:
            reviewing.dismiss(row.time.tag, row.time.shift, row.time.period)
        return f"Dismissed {count}. To take that back, see Dismissed below."
    raise ValidationError("Press one of the buttons below the rows.")


def _name_wearers(viewer: Viewer, ticked: list[ReviewRow], user: User) -> None:
    """If any row is refused, each that is wrong gets its `problem`, and none is saved."""
    claims = {}
    for row in ticked:
        try:
            if row.time.shift or not row.time.tag:
                raise ValidationError("This is overtime.")
            claims[Claim(worker_named(viewer, row.wearer), row.time.tag, row.time.period)] = row
        except ValidationError as error:
            row.problem = " ".join(error.messages)
    try:
        if len(claims) == len(ticked):
            return reviewing.name_wearers(viewer.site, list(claims), user)
        reasons = reviewing.objections(viewer.site, list(claims))
    except ClaimsRefused as refusal:
        reasons = refusal.reasons
    for claim, reason in reasons.items():
        claims[claim].problem = reason
    raise ValidationError("Nothing was saved. Correct or untick the marked rows.")


def review_notice(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Fetched after the overview, which should not wait for it. All that can change it has a run, or is a dismissal."""
    site, dismissals = viewer.site, Dismissal.objects.filter(site=viewer.site).aggregate(Max("id"), Count("id"))
    state = site.created_at, list(site.runs.values_list("pk", "state")[:3]), dismissals
    key = sha256(repr((state, viewer.team_ids, viewer.sees_tags, request.get_full_path())).encode()).hexdigest()

    def notice() -> str:
        days = _days(request, viewer)
        return render_to_string("workforce/review_notice.html", _listed(days, _rows(request, viewer, days)), request)

    return HttpResponse(cache.get_or_set(key, notice))
