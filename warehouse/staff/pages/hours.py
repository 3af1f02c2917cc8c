"""Pages for shift patterns, and for correcting one shift."""

import calendar

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from warehouse.periods import ALWAYS, Period
from warehouse.sites.access import Viewer
from warehouse.staff.forms import TeamRoleForm, suggestions
from warehouse.validity import Validity, start_in_words
from warehouse.web.editing import EditForm, edit_page
from warehouse.web.forms import DateTimeInput, TimeInput, accepted, cleaned, posted, reporting
from warehouse.web.validity import ValidityForm
from warehouse.workforce import breaks, corrections
from warehouse.workforce.consequences import intend
from warehouse.workforce.models import Correction, Shift, ShiftPattern, Worker, present_patterns
from warehouse.workforce.naming import without_stand_ins
from warehouse.workforce.patterns import remove_pattern, save_pattern


class PatternForm(EditForm, ValidityForm, forms.ModelForm):
    not_stored = ["since", "correct_past"]
    weekdays = forms.MultipleChoiceField(
        label="Starts on",
        choices=[(str(number), name) for number, name in enumerate(calendar.day_abbr, 1)],
        widget=forms.CheckboxSelectMultiple,
    )

    class Meta:
        model = ShiftPattern
        fields = ["name", "starts_at", "ends_at", "breaks", "weekdays"]
        widgets = {"starts_at": TimeInput, "ends_at": TimeInput}

    def clean_weekdays(self) -> str:
        return "".join(self.cleaned_data["weekdays"])


class HoursForm(EditForm, TeamRoleForm):
    start = forms.DateTimeField(widget=DateTimeInput)
    end = forms.DateTimeField(widget=DateTimeInput)
    breaks = forms.CharField(required=False, max_length=200, help_text=breaks.HELP)
    field_order = ["start", "end", "breaks"]


@edit_page
def patterns(request: HttpRequest, viewer: Viewer, pk: int | None = None) -> HttpResponse:
    site, present = viewer.site, present_patterns(viewer.sees(ShiftPattern))
    edited = get_object_or_404(present, pk=pk) if pk else ShiftPattern(site=site)
    form = PatternForm(posted(request), instance=edited, initial={"weekdays": list(edited.weekdays)})

    def save() -> None:
        start = save_pattern(form.instance, Validity.given(site, form.cleaned_data))
        messages.success(request, f"The shift “{form.instance}” was saved. {start_in_words(site, start)}")

    if accepted(form, save):
        return redirect("patterns", site.code)
    earlier = viewer.sees(ShiftPattern).exclude(pk__in=present).order_by("-until", "starts_at")
    context = {"form": form, "patterns": present, "earlier": earlier, "edited": pk, "always": ALWAYS}
    return render(request, "workforce/patterns.html", context | {"removal": ValidityForm(auto_id="removal_%s")})


@require_POST
def delete_pattern(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    pattern = get_object_or_404(present_patterns(viewer.sees(ShiftPattern)), pk=pk)
    with reporting(request, ""):
        start = remove_pattern(pattern, Validity.given(viewer.site, cleaned(ValidityForm(request.POST))))
        messages.success(request, f"The shift “{pattern}” was removed. {start_in_words(viewer.site, start)}")
    return redirect("patterns", viewer.site.code)


@edit_page
def correct_shift(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    shift = get_object_or_404(viewer.sees(Shift), pk=pk)
    intend([shift])
    if "cancel" in request.POST:
        with reporting(request, "The shift was cancelled."):
            corrections.cancel(shift, request.user)
        return _to_shifts(viewer, shift.worker_id, shift.period)
    return _hours_page(request, viewer, shift.worker, shift)


def add_shift(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    return _hours_page(request, viewer, get_object_or_404(without_stand_ins(viewer.sees(Worker)), pk=pk), None)


def _hours_page(request: HttpRequest, viewer: Viewer, worker: Worker, shift: Shift | None) -> HttpResponse:
    site, shown = viewer.site, {}
    if shift:
        shown = TeamRoleForm.showing(shift) | {
            "start": shift.start,
            "end": shift.end,
            "breaks": breaks.as_text(breaks.restored(shift.breaks), site.zone),
        }
    form = HoursForm(posted(request), initial=shown)

    @transaction.atomic
    def save() -> None:
        period = Period.between(form.cleaned_data["start"], form.cleaned_data["end"])
        pauses = breaks.within(form.cleaned_data["breaks"], period, site.zone, strict=True) if period else []
        if shift:
            corrections.amend(viewer, shift, period, pauses, request.user, **form.place(site))
        else:
            corrections.add(viewer, worker, period, pauses, request.user, **form.place(site))

    if accepted(form, save):
        messages.success(request, "The shift was saved, and its figures follow.")
        return _to_shifts(viewer, worker.pk, Period.between(form.cleaned_data["start"], form.cleaned_data["end"]))
    context = {"form": form, "worker": worker, "shift": shift}
    return render(request, "workforce/shift.html", context | suggestions(viewer))


@require_POST
def withdraw_correction(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    correction = get_object_or_404(viewer.sees(Correction), pk=pk)
    intend(correction.worker.shifts.filter(start=correction.start, end=correction.end))
    with reporting(request, "The correction was withdrawn."):
        corrections.withdraw(correction)
    return _to_shifts(viewer, correction.worker_id, correction.period)


def _to_shifts(viewer: Viewer, worker_id: int, period: Period) -> HttpResponse:
    if not viewer.sees(Worker).filter(pk=worker_id).exists():  # that was their only shift in the viewer's teams
        return redirect("overview", viewer.site.code)
    address = reverse("worker", args=[viewer.site.code, viewer.site.public_id("worker", worker_id)])
    return redirect(f"{address}?to={viewer.site.local_date(period.start)}")
