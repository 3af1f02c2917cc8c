"""Marking a proposal as done, which records it as a change with its forecast."""

from dataclasses import asdict

import numpy as np
from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.proof.api import RecordedChange
from analytics.proof.forecasts import ProposedSwaps
from analytics.proof.models import Change
from analytics.proof.pages import change_form
from analytics.proof.recording import save_change
from analytics.savings.models import SLOTTING, Forecast, Study
from analytics.savings.proposals import Savings
from warehouse.sites.access import STAFF, Viewer
from warehouse.web.forms import DateField, cleaned, refuse
from warehouse.web.site_api import SiteRecord, SiteViewSet
from warehouse.workforce.models import Team


def change_for(viewer: Viewer, key: str, swaps: int | None) -> Change:
    """Unsaved, and from today. It copies the forecast, since the study is renewed. `swaps` keeps only the first."""
    savings = Savings(viewer)
    found = savings.first_swaps(swaps) if key == SLOTTING and swaps else savings.find(key)
    if found is None or found.share is None:
        raise ValidationError({"proposal": "There is no such proposal with a forecast now. Choose it under Savings."})
    today = viewer.site.local_date(timezone.now())
    change = Change(site=viewer.site, name=found.name[:200], date=today, proposal=found.key[:200])
    shares = [found.share, found.share_low or 0, found.share_high or 0]
    if listed := savings.swaps()[: found.swap_count]:
        proposed = ProposedSwaps(
            pairs=[[each.location, each.with_location] for each in listed],
            gains=np.diff([each.share for each in listed], prepend=0).round(5).tolist(),
            with_none=viewer.sees(Forecast).get(key=key).without_swaps or [0, 0, 0],
            with_all=shares,
        )
        change.proposed_swaps, change.swaps = asdict(proposed), proposed.pairs[:swaps]
        shares = proposed.forecast(change.swaps)
    change.set_forecast(shares)
    return change


def _refuse_outdated_link(viewer: Viewer, made_at_s: int | None) -> None:
    """The first ten swaps of a renewed list are not the ten that the page showed."""
    made_at = viewer.sees(Study).values_list("made_at", flat=True).first()
    if made_at_s and made_at and int(made_at.timestamp()) != made_at_s:
        raise ValidationError(
            "The savings were renewed after that page was opened. Look under Changes for what is recorded already."
        )


class ChosenProposal(forms.Form):
    proposal = forms.CharField()
    swaps = forms.IntegerField(required=False, min_value=1)
    study = forms.IntegerField(required=False)


def record_change(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    try:
        chosen = cleaned(ChosenProposal(request.GET))
        if request.method == "GET":  # a form that is filled in has its own swaps
            _refuse_outdated_link(viewer, chosen["study"])
        change = change_for(viewer, chosen["proposal"], chosen["swaps"])
    except ValidationError as error:
        refuse(request, " ".join(error.messages))
        return redirect("savings", viewer.site.code)
    return change_form(request, viewer, change)


class DoneProposal(serializers.Serializer):
    proposal = serializers.CharField(help_text="Its key.")
    date = serializers.DateField(validators=DateField.default_validators, help_text="The first on which it held.")
    swaps = serializers.IntegerField(required=False, min_value=1, help_text="How many of its first swaps were done.")
    team = SiteRecord("name", queryset=Team.objects.all(), required=False)


class DoneProposals(SiteViewSet):
    model, serializer_class, readers, writers = Change, RecordedChange, STAFF, STAFF

    @extend_schema(request=DoneProposal, responses={201: RecordedChange})
    def create(self, request: Request, code: str) -> Response:
        """Records a proposal as a change, with its swaps and its forecast."""
        given = self.given(DoneProposal)
        change = change_for(self.viewer, given["proposal"], given.get("swaps"))
        change.date, change.team = given["date"], given.get("team")
        save_change(self.viewer, change)
        return self.answer(change, 201)
