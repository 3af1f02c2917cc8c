from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils import timezone

from analytics.mailing.models import Subscription
from analytics.mailing.reports import dates_due, send_report
from warehouse.accounts.mail import MailError
from warehouse.sites.access import Viewer
from warehouse.web.editing import EditForm
from warehouse.web.forms import posted


class SubscriptionForm(EditForm, forms.Form):
    every = forms.ChoiceField(label="Send", required=False, choices=[("", "Never"), *Subscription.Every.choices])
    address = forms.EmailField(label="To", max_length=254, required=False)

    def __init__(self, viewer: Viewer, subscription: Subscription, data: QueryDict | None) -> None:
        super().__init__(data, initial={"every": subscription.every, "address": subscription.recipient(viewer)})
        self.subscription = subscription
        self.fields["address"].disabled = not viewer.is_admin

    def clean(self) -> None:
        if self.cleaned_data.get("every") and self.cleaned_data.get("address") == "":
            is_fixed = self.fields["address"].disabled
            self.add_error("address", "Ask an admin to give your login an address." if is_fixed else "Give an address.")

    def save(self) -> None:
        own, every, address = self.subscription, self.cleaned_data["every"], self.cleaned_data["address"]
        if not every:
            Subscription.objects.filter(site=own.site, user=own.user).delete()
            return
        # The login's own address is not copied, so that reports follow when it changes.
        values = {"every": every, "address": "" if address.lower() == own.user.email.lower() else address}
        values |= {"problem": "", "retry_at": None}
        if every != own.every:
            _, values["sent_until"] = dates_due(every, own.site.local_date(timezone.now()))
        self.subscription, _ = own.site.subscriptions.update_or_create(user=own.user, defaults=values)


def email_reports(request: Any, viewer: Viewer) -> HttpResponse:
    stored = viewer.site.subscriptions.filter(user=request.user).first()
    subscription = stored or Subscription(site=viewer.site, user=request.user)
    form = SubscriptionForm(viewer, subscription, posted(request))
    if form.is_valid():
        form.save()
        if "now" in request.POST and settings.EMAIL_URL and form.cleaned_data["every"]:
            _send_latest(request, viewer, form.subscription)
        else:
            messages.success(request, "Saved.")
        return redirect(request.path)
    context = {"form": form, "can_mail": bool(settings.EMAIL_URL), "problem": subscription.problem}
    return render(request, "mailing/subscribe.html", context)


def _send_latest(request: HttpRequest, viewer: Viewer, subscription: Subscription) -> None:
    first, last = dates_due(subscription.every, viewer.site.local_date(timezone.now()))
    try:
        send_report(viewer, subscription, first, last, if_empty=True)
    except MailError as error:
        messages.error(request, f"Saved, but not sent. {error}")
    else:
        Subscription.objects.filter(pk=subscription.pk).update(sent_until=last)
        messages.success(request, f"Saved, and sent to {subscription.recipient(viewer)}.")
