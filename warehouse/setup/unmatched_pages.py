from datetime import datetime

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from warehouse.floors.zones import MAX_COORDINATE_M
from warehouse.jobs.locations import location_map
from warehouse.jobs.unmatched import LATEST_JOBS, outside_shifts, unknown_bins, unknown_workers
from warehouse.layouts.locations import place_location
from warehouse.periods import ALWAYS
from warehouse.sites.access import Viewer
from warehouse.validity import Validity
from warehouse.web.forms import accepted, posted
from warehouse.web.validity import ValidityForm
from warehouse.workforce import people
from warehouse.workforce.models import Alias, Worker
from warehouse.workforce.naming import without_stand_ins, worker_named

SHOWN = 100


class UserForm(forms.Form):
    user = forms.CharField(max_length=100)
    worker = forms.CharField(max_length=100)


class LocationForm(ValidityForm):
    location = forms.CharField(max_length=100)
    floor = forms.CharField(max_length=100, required=False)
    x_m = forms.FloatField(min_value=-MAX_COORDINATE_M, max_value=MAX_COORDINATE_M)
    y_m = forms.FloatField(min_value=-MAX_COORDINATE_M, max_value=MAX_COORDINATE_M)


def mend_jobs(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    named, placed = UserForm(posted(request, "user")), LocationForm(posted(request, "location"))

    def give_alias() -> None:
        worker = worker_named(viewer, named.cleaned_data["worker"])
        people.give_alias(
            worker, Alias.Kind.WMS, named.cleaned_data["user"], _since_unknown(viewer, named.cleaned_data["user"])
        )

    def place() -> None:
        site, given = viewer.site, placed.cleaned_data
        place_location(site, given["location"], given["floor"], given["x_m"], given["y_m"], Validity.given(site, given))

    if accepted(named, give_alias) or accepted(placed, place):
        messages.success(request, "Saved. The figures follow in a moment.")
        return redirect(request.path)
    workers, bins = unknown_workers(viewer), unknown_bins(viewer)
    context = {
        "errors": [text for form in (named, placed) for texts in form.errors.values() for text in texts],
        "unknown_workers": workers[:SHOWN],
        "outside": outside_shifts(viewer)[:SHOWN],
        "bins": bins[:SHOWN],
        "bin_count": len(bins),
        "has_map": len(location_map(viewer.site)),
        "latest_jobs": LATEST_JOBS,
        "workers": without_stand_ins(viewer.sees(Worker)),
        "floors": viewer.site.floors.all(),
    }
    return render(request, "jobs/mend.html", context)


def _since_unknown(viewer: Viewer, user: str) -> datetime:
    """A start for the alias that takes no job from someone who held it earlier."""
    jobs = viewer.site.jobs.filter(user=user).exclude(end=None).order_by("end").values_list("end", flat=True)
    first = jobs.filter(worker=None).first()
    return first if first and jobs.filter(end__lt=first).exists() else ALWAYS.start
