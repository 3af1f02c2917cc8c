import re

from django import forms

from analytics.savings.models import Assumptions, Scenario, TripPlan
from warehouse.web.editing import EditForm


class AssumptionsForm(EditForm, forms.ModelForm):
    class Meta:
        model = Assumptions
        fields = [*Assumptions.REPLAYED, *Assumptions.PRICING]


class PointsForm(forms.Form):
    corners = forms.JSONField(widget=forms.HiddenInput, error_messages={"required": "Click on the plan first."})
    typed = forms.JSONField(widget=forms.HiddenInput, required=False)  # the indexes of the corners that were typed

    def clean_typed(self) -> list[object]:
        return self.cleaned_data["typed"] if isinstance(self.cleaned_data["typed"], list) else []


class NewScenarioForm(PointsForm, forms.ModelForm):
    class Meta:
        model = Scenario
        fields = ["kind", "name", "effort_hours", "cost"]
        labels = {"kind": "What if there were"}
        widgets = {"kind": forms.RadioSelect}


class ScenarioForm(EditForm, forms.ModelForm):
    class Meta:
        model = Scenario
        fields = ["name", "effort_hours", "cost"]


class TripsForm(forms.ModelForm):
    class Meta:
        model = TripPlan
        fields = ["cart_lines", "pickers"]


class BinRulesForm(forms.Form):
    NO_CLASS = "-"

    locations = forms.CharField(help_text="Codes, with commas between them. A-14-* is all that begin so.")
    bin_class = forms.CharField(
        label="Class",
        max_length=100,
        required=False,
        help_text=f"Empty leaves it as it is, and “{NO_CLASS}” removes it.",
    )
    locked = forms.NullBooleanField(
        label="Lock",
        required=False,
        widget=forms.Select(choices=[("", "As it is"), ("true", "Locked"), ("false", "Not locked")]),
    )

    def clean_locations(self) -> list[str]:
        return [code.strip() for code in re.split("[,;]", self.cleaned_data["locations"]) if code.strip()]

    def clean_bin_class(self) -> str | None:
        typed = self.cleaned_data["bin_class"]
        return "" if typed == self.NO_CLASS else typed or None
