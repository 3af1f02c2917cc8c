"""What can be said about a file, on a page, over REST and on the command line alike."""

from collections.abc import Mapping
from typing import Any

from django import forms

from warehouse.readers.options import DATE_ORDERS, METRES_PER_UNIT
from warehouse.sites.models import time_zones
from warehouse.uploads.models import Upload
from warehouse.web.forms import cleaned

FROM_FILE = ("", "As the file shows")
MAX_PLACE_M = 1e8


class OptionsForm(forms.Form):
    unit = forms.ChoiceField(required=False, choices=[FROM_FILE, *((unit, unit) for unit in METRES_PER_UNIT)])
    timezone = forms.ChoiceField(
        label="Time zone",
        required=False,
        choices=lambda: [("", "The site's"), *((zone, zone) for zone in time_zones())],
        help_text="Of times without an offset.",
    )
    date_order = forms.ChoiceField(required=False, choices=[FROM_FILE, *DATE_ORDERS.items()])
    tag = forms.CharField(required=False, max_length=100, help_text="Without a tag column. Else the file's name.")
    worker = forms.CharField(required=False, max_length=100, help_text="Without a worker column.")
    floor = forms.CharField(required=False, max_length=100, help_text="Without a floor column.")
    plan_width_m = forms.FloatField(
        label="Plan width (m)",
        required=False,
        min_value=0.1,
        max_value=100_000,
        help_text="What the whole image covers.",
    )
    plan_left_m = forms.FloatField(
        label="Left edge, x (m)", required=False, min_value=-MAX_PLACE_M, max_value=MAX_PLACE_M
    )
    plan_bottom_m = forms.FloatField(
        label="Lower edge, y (m)", required=False, min_value=-MAX_PLACE_M, max_value=MAX_PLACE_M
    )

    @property
    def options(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in OptionsForm.base_fields if name in self.data}


def checked_options(given: Mapping[str, Any]) -> dict[str, Any]:
    cleaned(form := OptionsForm(given))
    return form.options


class SeveralFiles(forms.FileField):
    class Input(forms.FileInput):
        allow_multiple_selected = True

    widget = Input

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [forms.FileField.clean(self, each, initial) for each in data or [None]]


class UploadForm(OptionsForm):
    kind = forms.ChoiceField(
        choices=[choice for choice in Upload.Kind.choices if choice[0] != Upload.Kind.RECORDINGS],
        initial=Upload.Kind.TRACES,
        widget=forms.RadioSelect({"data-kinds": ""}),
    )
    file = SeveralFiles(label="Files")
    plan = forms.FileField(label="Floor plan", required=False, help_text="Optional. PNG, JPEG or WebP.")
