"""Emailing each alert to a site's admins, once."""

import logging
from datetime import datetime

from django.conf import settings
from django.core.mail import EmailMessage
from django.db.models import Q

from warehouse.accounts.mail import MailError, MailRefused, send
from warehouse.accounts.models import User
from warehouse.health.alerts import alerts_of
from warehouse.sites.models import Role, Site

logger = logging.getLogger(__name__)


def send_alerts(now: datetime) -> None:
    for site in Site.objects.all():
        alerts = {alert.key: alert.text for alert in alerts_of(site, now)}
        sent = set(site.sent_alerts.values_list("key", flat=True))
        if sent - alerts.keys():
            site.sent_alerts.exclude(key__in=alerts).delete()
        for key in alerts.keys() - sent:
            if site.sent_alerts.get_or_create(key=key)[1]:
                logger.warning("Site %s has an alert: %s", site.code, key.split()[0])
                _mail(site, key, alerts[key])


def _mail(site: Site, key: str, text: str) -> None:
    admins = User.objects.filter(
        Q(is_superuser=True) | Q(memberships__site=site, memberships__role=Role.ADMIN), is_active=True
    )
    addresses = set(admins.values_list("email", flat=True))
    addresses |= set(site.subscriptions.filter(user__in=admins.filter(email="")).values_list("address", flat=True))
    addresses.discard("")
    if not (settings.EMAIL_URL and addresses):
        return
    subject = " ".join(f"{site.name}: Footwork needs attention".split())
    try:
        send(EmailMessage(subject, f"{text}\n\n{settings.FOOTWORK_URL}", to=sorted(addresses)))
    except MailError as error:
        logger.warning("An alert could not be sent. %s", error)
        if not (isinstance(error, MailRefused) and error.is_permanent):
            site.sent_alerts.filter(key=key).delete()  # so that the next tick tries again
