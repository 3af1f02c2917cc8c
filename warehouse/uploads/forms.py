"""What can be said about a file, on a page, over REST and on the command line alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.formats import date_format
from django.utils.timezone import localtime

from warehouse.readers.options import DATE_ORDERS, DECIMALS, FLIPS, MAX_HEADER_ROW, METRES_PER_UNIT, Options, origin_of
from warehouse.sites.models import Site, time_zones
from warehouse.uploads.models import Upload
from warehouse.uploads.previews import KINDS, Preview
from warehouse.uploads.remembering import REMEMBERED
from warehouse.web.forms import cleaned
from warehouse.web.validity import ValidityForm

FROM_FILE = ("", "As the file shows")
MAX_PLACE_M = 1e8
ONLY_FOR_TRACES = ("source", "origin", "flip", "rotation_deg", "offset_x_m", "offset_y_m", "tag_height_m")
UNUSED = "\N{EN DASH}"


def _number_field(
    label: str, about: str = "", minimum: float = -MAX_PLACE_M, maximum: float = MAX_PLACE_M
) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, min_value=minimum, max_value=maximum, help_text=about)


class SourceOptions(forms.Form):
    """What holds for all that one positioning system sends."""

    unit = forms.ChoiceField(required=False, choices=[FROM_FILE, *((unit, unit) for unit in METRES_PER_UNIT)])
    timezone = forms.ChoiceField(
        label="Time zone",
        required=False,
        choices=lambda: [("", "The site's"), *((zone, zone) for zone in time_zones())],
        help_text="Of times without an offset.",
    )
    date_order = forms.ChoiceField(required=False, choices=[FROM_FILE, *DATE_ORDERS.items()])
    decimal = forms.ChoiceField(label="Decimal mark", required=False, choices=[FROM_FILE, *DECIMALS.items()])
    floor = forms.CharField(required=False, max_length=100, help_text="Without a floor column.")
    origin = forms.CharField(
        required=False, help_text="For positions in degrees: the floor's 0, 0, as longitude,latitude."
    )
    flip = forms.ChoiceField(required=False, choices=[("", "No"), *FLIPS.items()], help_text="Which comes first.")
    rotation_deg = _number_field("Rotation (°)", "Anticlockwise about 0, 0, before the offset.", -360, 360)
    offset_x_m = _number_field("Offset, x (m)")
    offset_y_m = _number_field("Offset, y (m)")
    tag_height_m = _number_field("Tag height (m)", "For ranges and arrival times. By default, 1.2.", -100, 1000)
    columns = forms.JSONField(required=False, widget=forms.HiddenInput, help_text='Such as {"x": "East", "z": ""}.')

    def clean_origin(self) -> str:
        try:
            return self.cleaned_data["origin"] and ",".join(map(str, origin_of(self.cleaned_data["origin"])))
        except ValueError as error:
            raise ValidationError(str(error)) from None

    def clean_columns(self) -> dict[str, str] | None:
        columns = self.cleaned_data["columns"] or {}
        texts = [*columns, *columns.values()] if isinstance(columns, dict) else [None]
        if len(texts) > 100 or not all(
            isinstance(each, str) and "\0" not in each and each.encode(errors="ignore").decode() == each
            for each in texts
        ):
            raise ValidationError('Give each field\'s header, as in {"x": "East"}.')
        return columns or None

    @property
    def options(self) -> Options:
        return {
            name: self.cleaned_data[name]
            for name in self.fields
            if name in self.data and name in OptionsForm.base_fields
        }


class OptionsForm(SourceOptions, ValidityForm):
    source = forms.CharField(required=False, max_length=100, help_text="One of the site's, whose settings then apply.")
    header_row = forms.IntegerField(
        required=False, min_value=1, max_value=MAX_HEADER_ROW, help_text="The row that names the columns."
    )
    tag = forms.CharField(required=False, max_length=100, help_text="Without a tag column. Else the file's name.")
    worker = forms.CharField(required=False, max_length=100, help_text="Without a worker column.")
    plan_width_m = _number_field("Plan width (m)", "What the whole image covers.", 0.1, 100_000)
    plan_left_m = _number_field("Left edge, x (m)")
    plan_bottom_m = _number_field("Lower edge, y (m)")
    remember = forms.BooleanField(label="Read the next file with these columns the same way", required=False)
    afresh = forms.BooleanField(required=False, widget=forms.HiddenInput, help_text="Ignore what was remembered.")

    def __init__(self, *args: Any, site: Site, **options: Any) -> None:
        super().__init__(*args, **options)
        self.sources = list(site.sources.values_list("name", flat=True))
        self.fields["source"].widget = forms.Select(choices=[("", "None"), *((name, name) for name in self.sources)])

    def clean_source(self) -> str:
        if (name := self.cleaned_data["source"]) and name not in self.sources:
            raise ValidationError(f"There is no source named “{name}”.")
        return name


def checked_options(site: Site, given: Mapping[str, object]) -> Options:
    cleaned(form := OptionsForm(given, site=site))
    return form.options


class MappingForm(OptionsForm):
    """The options of a previewed file, with menus for its header row and for each field's column."""

    others = forms.MultipleChoiceField(
        label="Also waiting, with the same columns",
        required=False,
        widget=forms.CheckboxSelectMultiple({"form": "reading"}),
        error_messages={"invalid_choice": "One of the ticked files is no longer waiting. Check the list."},
    )

    def __init__(self, *args: Any, preview: Preview, alike: Sequence[Upload], **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["others"].choices = [  # type: ignore[attr-defined]
            (each.pk, f"{each.name} ({date_format(localtime(each.created_at), 'j M, H:i')})") for each in alike
        ]
        self._offer_rows(preview)
        self._offer_columns(preview)
        if asked := self.fields.get(preview.asks_for.replace("columns.", "column_")):
            asked.widget.attrs |= {"aria-invalid": "true", "autofocus": True}

    def _offer_rows(self, preview: Preview) -> None:
        automatic = "As recognised" if self.initial.get("header_row") else f"Row {preview.header_row} (recognised)"
        rows = [(row, f"Row {row}: {text}") for row, text in preview.top_rows.items()]
        self.fields["header_row"].widget = forms.Select(choices=[("", automatic), *rows])

    def _offer_columns(self, preview: Preview) -> None:
        headers, found = preview.headers, preview.columns
        chosen, self.menus = self.initial.get("columns") or {}, []
        for name in preview.fields if headers else ():
            automatic = (
                "As recognised" if name in chosen else f"{found[name]} (recognised)" if name in found else "Not found"
            )
            self.fields[f"column_{name}"] = forms.ChoiceField(
                label=f"Column for {name}",
                required=False,
                choices=[("", automatic), *((header, header) for header in headers), (UNUSED, "None")],
                initial=(chosen[name] or UNUSED) if name in chosen else "",
            )
            self.menus.append(self[f"column_{name}"])

    @property
    def options(self) -> Options:
        chosen = {menu.name.removeprefix("column_"): self.cleaned_data[menu.name] for menu in self.menus}
        columns = {name: "" if header == UNUSED else header for name, header in chosen.items() if header}
        return super().options | {"columns": columns or None, "remember": self.cleaned_data["remember"], "afresh": True}

    @property
    def options_for_others(self) -> Options:
        """Without what is true of this file alone, such as its tag."""
        return {name: value for name, value in self.options.items() if name in REMEMBERED} | {"afresh": True}


class SeveralFiles(forms.FileField):
    class Input(forms.FileInput):
        allow_multiple_selected = True

    widget = Input

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [forms.FileField.clean(self, each, initial) for each in data or [None]]


class UploadForm(OptionsForm):
    kind = forms.ChoiceField(
        choices=[choice for choice in Upload.Kind.choices if choice[0] in KINDS],
        initial=Upload.Kind.TRACES,
        widget=forms.RadioSelect({"data-kinds": ""}),
    )
    file = SeveralFiles(label="Files", help_text="CSV, Excel, Parquet or JSON, also zipped.")
    plan = forms.FileField(label="Floor plan", required=False, help_text="Optional. PNG, JPEG or WebP.")

    @property
    def options(self) -> Options:
        """Without those that were filled in for traces, and hidden when another kind was chosen."""
        hidden = () if self.cleaned_data["kind"] == Upload.Kind.TRACES else ONLY_FOR_TRACES
        return {name: value for name, value in super().options.items() if name not in hidden}
