from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from mlcore import labelled
from warehouse.floors.models import Floor
from warehouse.labels.charts import path_figures
from warehouse.labels.making import MARKABLE, MAX_LENGTH_M, Labels, fixes_to_label, make_path, require_positions
from warehouse.labels.models import LabelledPath, in_force
from warehouse.periods import ALWAYS, Period, from_ms
from warehouse.sites.access import Viewer
from warehouse.traces.models import Tag
from warehouse.web.charts import LOOKS
from warehouse.web.forms import DateTimeInput, accepted, posted
from warehouse.web.paging import page_of
from warehouse.workforce.stand_ins import with_fixes

PER_PAGE = 100
DEFAULT_LENGTH = timedelta(minutes=10)
STATUSES = [(status.key, label, colour) for status, (label, colour) in LOOKS.items() if status in MARKABLE]


class StretchForm(forms.Form):
    tag: "forms.ModelChoiceField[Tag]" = forms.ModelChoiceField(None, empty_label=None, to_field_name="code")
    start = forms.DateTimeField(
        label="From", required=False, widget=DateTimeInput({"step": 1}), help_text="Empty: the tag's last ten minutes."
    )
    end = forms.DateTimeField(label="Until", required=False, widget=DateTimeInput({"step": 1}))

    def __init__(self, viewer: Viewer, data: Any) -> None:
        super().__init__(data)
        self.fields["tag"].queryset = with_fixes(viewer.sees(Tag))  # type: ignore[attr-defined]

    def period(self) -> Period:
        tag, start, end = (self.cleaned_data[name] for name in ("tag", "start", "end"))
        if not all(ALWAYS.start < moment < ALWAYS.end for moment in (start, end) if moment):
            raise ValidationError("The year is out of range.")
        require_positions(tag)
        if not (start or end):
            last_ms = tag.blocks.published().aggregate(last=Max("last_ms"))["last"]
            end = from_ms(last_ms // 1000 * 1000 + 1000)
        return Period.between(start or end - DEFAULT_LENGTH, end or start + DEFAULT_LENGTH)


class LabelsForm(forms.Form):
    length_m = forms.FloatField(
        label="Measured length (m)",
        required=False,
        min_value=0,
        max_value=MAX_LENGTH_M,
        help_text="On foot, over the whole time shown.",
    )
    name = forms.CharField(required=False, max_length=100)
    route = forms.CharField(
        label="Route's name", required=False, max_length=100, help_text="The same for every walk along one route."
    )
    corners = forms.JSONField(required=False, widget=forms.HiddenInput)
    marks = forms.JSONField(required=False, widget=forms.HiddenInput)

    def labels(self) -> dict[str, Any]:
        checked = Labels(data={name: value for name, value in self.cleaned_data.items() if value is not None})
        if not checked.is_valid():
            raise ValidationError(f"These could not be read: {', '.join(checked.errors)}. Clear them and try again.")
        return checked.validated_data


def labelled_paths(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    paths = in_force(viewer.sees(LabelledPath)).defer("data").select_related("upload")
    return render(request, "labels/paths.html", {"page": page_of(request, paths, PER_PAGE)})


def labelled_path(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    record = get_object_or_404(viewer.sees(LabelledPath), pk=pk)
    return render(
        request, "labels/path.html", {"path": record, "charts": path_figures(record.read()), "statuses": STATUSES}
    )


def new_labelled_path(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    stretch, form = StretchForm(viewer, request.GET or None), LabelsForm(posted(request))
    context: dict[str, Any] = {"form": form, "statuses": STATUSES}

    def show_stretch() -> None:
        tag, period = stretch.cleaned_data["tag"], stretch.period()
        heard_s = fixes_to_label(tag, period)["t_s"]
        period &= Period(*(period.start + timedelta(seconds=s) for s in (int(heard_s[0]), int(heard_s[-1]) + 1)))
        fixes = fixes_to_label(tag, period)
        floor = viewer.sees(Floor).get(code=fixes["floor"][0])
        shown = labelled.LabelledPath("", fixes["t_s"].to_numpy(), fixes.select("x", "y").to_numpy())
        context.update(tag=tag, period=period, charts=path_figures(shown, floor))

    if accepted(stretch, show_stretch):
        tag, period = context["tag"], context["period"]
        if accepted(form, lambda: make_path(tag, period, form.labels())):
            messages.success(request, "The labelled path was saved.")
            return redirect("labelled_paths", viewer.site.code)
        local = {
            name: f"{moment.astimezone(viewer.site.zone):%Y-%m-%dT%H:%M:%S}" for name, moment in vars(period).items()
        }
        stretch = StretchForm(viewer, {"tag": tag.code, **local})
        # “The last ten minutes” of a live tag move on while they are being labelled.
        context["shown"] = urlencode(
            {"tag": tag.code, "start": period.start.isoformat(), "end": period.end.isoformat()}
        )
    return render(request, "labels/new.html", context | {"stretch": stretch})


@require_POST
def delete_labelled_path(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    record = get_object_or_404(viewer.sees(LabelledPath), pk=pk)
    record.forget()
    messages.success(request, f"{record} was removed. Models that learnt from it stay as they are.")
    return redirect("labelled_paths", viewer.site.code)
