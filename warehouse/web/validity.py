"""The two fields that date a change to the set-up, for forms and for the API. `Validity.given` reads them."""

from datetime import datetime

from django import forms
from django.core.exceptions import ValidationError
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers

from warehouse.periods import ALWAYS
from warehouse.validity import Validity
from warehouse.web.forms import DateTimeInput
from warehouse.web.site_api import SiteViewSet, valid

SINCE_HELP = "Empty: from now, or for the past too where nothing was known or measured."
CORRECT_PAST_HELP = "It was always like this, or since the given date. Measured shifts are worked out again."
VALIDITY_PARAMETERS = [
    OpenApiParameter("since", description="The date or time from which it is gone. By default, now."),
    OpenApiParameter("correct_past", bool, description="It was never there, or not since the given date."),
]


def validate_since(text: str) -> None:
    try:
        is_possible = ALWAYS.start.year < datetime.fromisoformat(text).year < ALWAYS.end.year
    except ValueError:
        is_possible = False
    if not is_possible:
        raise ValidationError("Give it as 2026-03-02 or 2026-03-02T06:00.")


class ValidityForm(forms.Form):
    since = forms.CharField(
        label="Valid from", required=False, widget=DateTimeInput, validators=[validate_since], help_text=SINCE_HELP
    )
    correct_past = forms.BooleanField(label="Correct the past", required=False, help_text=CORRECT_PAST_HELP)


class ValiditySerializer(serializers.Serializer):
    since = serializers.CharField(
        required=False,
        allow_blank=True,
        write_only=True,
        validators=[validate_since],
        help_text=f"The date or time from which it holds. {SINCE_HELP}",
    )
    correct_past = serializers.BooleanField(required=False, write_only=True, help_text=CORRECT_PAST_HELP)


def validity_in_address(view: SiteViewSet) -> Validity:
    """For a DELETE, which has no body."""
    return Validity.given(view.viewer.site, valid(ValiditySerializer, view.request.query_params))
