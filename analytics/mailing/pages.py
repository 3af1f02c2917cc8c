from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from analytics.mailing.models import Subscription
from analytics.mailing.reports import dates_due, send_report
from warehouse.sites.access import Viewer
from warehouse.web.forms import accepted, posted


class SubscriptionForm(forms.Form):
    every = forms.ChoiceField(label="Send", required=False, choices=[("", "Never"), *Subscription.Every.choices])
    address = forms.EmailField(label="To", max_length=254)


def email_reports(request: Any, viewer: Viewer) -> HttpResponse:
    own = viewer.site.subscriptions.filter(user=request.user)
    form = SubscriptionForm(
        posted(request), initial=dict(own.values("every", "address").first() or {"address": request.user.email})
    )

    if not viewer.is_admin:  # so that nobody has reports sent out of the company
        form.fields["address"].disabled, form.initial["address"] = True, request.user.email
        form.fields["address"].error_messages["required"] = "Ask an admin to give your login an email address."

    def save() -> None:
        if not form.cleaned_data["every"]:
            own.delete()
            return
        first, last = dates_due(form.cleaned_data["every"], viewer.site.local_date(timezone.now()))
        saved, _ = viewer.site.subscriptions.update_or_create(
            user=request.user, defaults=form.cleaned_data | {"sent_until": last}
        )
        if "now" in request.POST and settings.EMAIL_URL:
            try:
                send_report(viewer, saved, first, last, if_empty=True)
            except OSError as error:
                raise ValidationError(
                    f"It was saved, but the mail server did not take the report: {type(error).__name__}."
                ) from error

    if accepted(form, save):
        messages.success(
            request, "Saved, and sent." if "now" in request.POST and form.cleaned_data["every"] else "Saved."
        )
        return redirect(request.path)
    return render(request, "mailing/subscribe.html", {"form": form, "can_mail": bool(settings.EMAIL_URL)})
