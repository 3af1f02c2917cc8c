"""The daily or weekly summary. It is made as its recipient, with the rights that they have when it is sent."""

import logging
from datetime import date, datetime, time, timedelta

from django.conf import settings
from django.core.mail import EmailMessage
from django.http import Http404
from django.template.loader import render_to_string
from django.urls import reverse

from analytics.mailing.models import Subscription
from analytics.workload import exports
from analytics.workload.overload import overloaded
from analytics.workload.team_totals import report_for
from warehouse.audit.models import Entry
from warehouse.runs.models import Run
from warehouse.runs.queue import figures_are_coming
from warehouse.sites.access import MANAGERS, MEMBERS, Viewer, viewer_for
from warehouse.web.tables import XLSX

logger = logging.getLogger(__name__)

AT_THE_LATEST, AFTER_LAST_SHIFT = time(12), timedelta(hours=1)
OVERLOADED = 15


def dates_due(every: str, today: date) -> tuple[date, date]:
    last = today - timedelta(days=1 if every == Subscription.Every.DAY else today.isoweekday())
    return last - timedelta(days=0 if every == Subscription.Every.DAY else 6), last


def send_due_reports(now: datetime) -> None:
    for each in Subscription.objects.select_related("site", "user") if settings.EMAIL_URL else ():
        first, last = dates_due(each.every, each.site.local_date(now))
        if (each.sent_until or date.min) >= last or not _is_ready(each, last, now):
            continue
        try:
            viewer = viewer_for(each.user, each.site.code)
        except Http404:
            viewer = None
        if not (viewer and viewer.may(MEMBERS) and each.user.is_active):
            each.delete()
        elif (
            (own := Subscription.objects.filter(pk=each.pk)).filter(sent_until=each.sent_until).update(sent_until=last)
        ):
            try:
                send_report(viewer, each, first, last, if_empty=False)
            except OSError:
                logger.exception("A report could not be sent, and is tried again")
                own.update(sent_until=each.sent_until)
                return


def _is_ready(each: Subscription, last: date, now: datetime) -> bool:
    """Once the night's analysis is done and the last night shift is in."""
    site, day = each.site, last + timedelta(days=1)
    if now >= datetime.combine(day, max(AT_THE_LATEST, site.nightly_at), site.zone):
        return True
    analysed = site.runs.filter(night=day, state__in=(Run.State.DONE, Run.State.FAILED)).exists()
    return (
        analysed
        and not figures_are_coming(site)
        and not site.shifts.filter(date=last, end__gt=now - AFTER_LAST_SHIFT).exists()
    )


def send_report(viewer: Viewer, to: Subscription, first: date, last: date, *, if_empty: bool) -> None:
    site, dates = viewer.site, {"from": first, "to": last}
    teams = report_for(viewer, dates, "team")
    if not (total := teams.total())["shifts"] and not if_empty:
        return
    over = overloaded(viewer, teams.ledger, first, last) if viewer.may(MANAGERS) else []
    link = (
        settings.FOOTWORK_URL
        and f"{settings.FOOTWORK_URL}{reverse('overview', args=[site.code])}?from={first}&to={last}"
    )
    context = {"site": site, "total": total, "teams": [] if viewer.worker_id else list(teams), "link": link}
    context |= {"overloaded": over[:OVERLOADED], "more": len(over[OVERLOADED:]), "totals_only": viewer.totals_only}
    when = f"{first} to {last}" if first != last else str(last)
    subject = " ".join(f"{site.name}{' (simulated)' * site.simulated}: workload, {when}".split())
    message = EmailMessage(subject, render_to_string("mailing/report.txt", context), to=[to.address])
    workbook = b"".join(exports.as_xlsx(report_for(viewer, dates, None)))
    message.attach(f"{site.code}-workload-{last}.xlsx", workbook, XLSX)
    message.send()
    site.log.create(
        who=str(to.user), act=Entry.Act.EXPORTED, what="report by email", address=f"{when}, to {to.address}"
    )
