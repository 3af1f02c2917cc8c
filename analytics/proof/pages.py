import csv

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from analytics.proof import charts
from analytics.proof.models import DAYS_TO_CLAIM, Caveat, Change
from analytics.proof.recording import changes_seen_by, delete_change, may_edit, save_change
from analytics.proof.rows import day_rows, effect_row, results_of
from warehouse.runs.queue import figures_are_coming
from warehouse.sites.access import STAFF, Viewer
from warehouse.web.editing import EditForm, edit_page
from warehouse.web.forms import DateField, accepted, posted, reporting
from warehouse.web.paging import page_of
from warehouse.workforce.models import Team

PER_PAGE = 50


class SwapsField(forms.CharField):
    """Two locations a line, as a spreadsheet copies them or separated by a comma."""

    widget = forms.Textarea({"rows": 4, "placeholder": "A-01-03, C-12-01"})

    def prepare_value(self, value: str | list[list[str]] | None) -> str | None:
        if not isinstance(value, list):
            return value
        return "\n".join(", ".join(_quoted(code) for code in pair) for pair in value)

    def clean(self, value: str | None) -> list[list[str]]:
        lines = [line for line in super().clean(value).splitlines() if line.strip()]
        try:
            rows = [
                line.split("\t") if "\t" in line else next(csv.reader([line], skipinitialspace=True)) for line in lines
            ]
        except csv.Error:
            raise ValidationError("A line is far too long for two locations.") from None
        pairs = [[code.strip() for code in row if code.strip()] for row in rows]
        for number, pair in enumerate(pairs, 1):
            if len(pair) != 2:
                raise ValidationError(f"Line {number} needs two locations, with a comma between them.")
        return pairs


def _quoted(code: str) -> str:
    return '"{}"'.format(code.replace('"', '""')) if {",", '"'} & set(code) else code


class ChangeForm(EditForm, forms.ModelForm):
    swaps = SwapsField(
        label="Bins whose goods were swapped",
        required=False,
        help_text="Two locations a line. Not needed if your jobs name SKUs.",
    )

    class Meta:
        model = Change
        fields = ["name", "date", "team", "forecast_percent", "swaps", "notes"]
        field_classes = {"date": DateField}
        widgets = {"notes": forms.Textarea({"rows": 4})}
        help_texts = {"forecast_percent": "Optional: of the walking, to set beside the result."}

    def __init__(self, request: HttpRequest, viewer: Viewer, change: Change) -> None:
        super().__init__(posted(request), instance=change)
        team = self.fields["team"]
        assert isinstance(team, forms.ModelChoiceField)
        team.queryset, team.empty_label = viewer.sees(Team), "Everyone" if viewer.team_ids is None else None
        if change.proposal:
            del self.fields["forecast_percent"]
        if change.proposed_swaps:
            self.fields["swaps"].help_text = "Two locations a line. The forecast follows what is listed here."


def changes(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    recorded = list(changes_seen_by(viewer))
    results = results_of(viewer, recorded)
    shown = [(change, next(iter(results[change.pk]), None)) for change in recorded]
    rows = [(change, result, result and effect_row(viewer, result)) for change, result in shown]
    context = {
        "page": page_of(request, rows, PER_PAGE),
        "may_record": viewer.may(STAFF),
        "is_working": not all(change.inputs for change in recorded) and figures_are_coming(viewer.site),
    }
    return render(request, "proof/changes.html", context)


def change(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    record = get_object_or_404(changes_seen_by(viewer), pk=pk)
    results = results_of(viewer, [record])[pk]
    rows = [(each, effect_row(viewer, each)) for each in results]
    asked = (pair for pair in rows if pair[1].team == request.GET.get("team"))
    result, effect = next(asked, rows[0] if rows else (None, None))
    context: dict[str, object] = {
        "change": record,
        "result": result,
        "effect": effect,
        "has_figures": effect and (effect.walking_change is not None or effect.time_change is not None),
        "teams": rows if len(rows) > (1 if viewer.team_ids else 2) else [],
        "may_edit": may_edit(viewer, record),
        "is_working": not result and figures_are_coming(viewer.site),
        "days_to_claim": DAYS_TO_CLAIM,
    }
    if result:
        context |= {"caveats": [Caveat(each) for each in result.caveats], "days": (days := day_rows(viewer, result))}
        context["time_label"] = "Travel time" if Caveat.NO_JOBS in result.caveats else "Time in jobs"
        if any(day.expected_m for day in days):
            context["walking"] = charts.walking(viewer.site, days, record.date)
        if any(day.expected_s for day in days):
            context["time"] = charts.time(days, record.date)
    return render(request, "proof/change.html", context)


def change_form(request: HttpRequest, viewer: Viewer, record: Change) -> HttpResponse:
    """The page for a stored change, or for a new one with what is known of it."""
    form, is_new = ChangeForm(request, viewer, record), record.pk is None
    if accepted(form, lambda: save_change(viewer, record)):
        messages.success(request, "The change was recorded." if is_new else "The change was saved.")
        return redirect("change", viewer.site.code, record.pk)
    return render(request, "proof/form.html", {"form": form, "change": record})


def new_change(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return change_form(request, viewer, Change(site=viewer.site, date=viewer.site.local_date(timezone.now())))


@edit_page
def edit_change(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    record = get_object_or_404(changes_seen_by(viewer), pk=pk)
    if not may_edit(viewer, record):
        raise PermissionDenied
    return change_form(request, viewer, record)


@require_POST
def remove_change(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, "The change was deleted."):
        delete_change(viewer, get_object_or_404(changes_seen_by(viewer), pk=pk))
    return redirect("changes", viewer.site.code)
