import calendar
from typing import Any

from django import forms

from warehouse.sites.access import Viewer
from warehouse.web.forms import DateField, DateTimeInput, TimeInput
from warehouse.workforce.models import ShiftPattern, Worker


class WorkerForm(forms.ModelForm):
    team_name = forms.CharField(label="Team", max_length=100, required=False, widget=forms.TextInput({"list": "teams"}))

    class Meta:
        model = Worker
        fields = ["code", "name"]


class WorkerField(forms.ModelChoiceField):
    """Offers nobody until `offer_workers` is called."""

    def __init__(self, **options: Any) -> None:
        super().__init__(Worker.objects.none(), empty_label="", **options)

    def label_from_instance(self, worker: Any) -> str:
        return f"{worker} ({worker.code})" if worker.name else str(worker)


def offer_workers(form: forms.BaseForm, viewer: Viewer) -> None:
    for field in form.fields.values():
        if isinstance(field, WorkerField):
            field.queryset = viewer.sees(Worker).exclude(origin=Worker.Origin.STAND_IN)


class AssignmentForm(forms.Form):
    worker = WorkerField()
    tag = forms.CharField(max_length=100, widget=forms.TextInput({"list": "tags"}))
    start = forms.DateTimeField(label="From", required=False, widget=DateTimeInput, help_text="Empty: all of its past.")
    end = forms.DateTimeField(
        label="Until", required=False, widget=DateTimeInput, help_text="Empty: until it is handed on."
    )


class DatesForm(forms.Form):
    first = DateField(required=False)
    last = DateField(required=False)


class PatternForm(forms.ModelForm):
    weekdays = forms.MultipleChoiceField(
        label="Starts on",
        choices=[(str(number), name) for number, name in enumerate(calendar.day_abbr, 1)],
        widget=forms.CheckboxSelectMultiple,
    )

    class Meta:
        model = ShiftPattern
        fields = ["name", "starts_at", "ends_at", "weekdays"]
        widgets = {"starts_at": TimeInput, "ends_at": TimeInput}

    def clean_weekdays(self) -> str:
        return "".join(self.cleaned_data["weekdays"])
