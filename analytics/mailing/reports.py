"""The daily or weekly briefing. It is made as its recipient, with the rights that they have when it is sent."""

import logging
from datetime import date, datetime, time, timedelta

from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.http import Http404
from django.template.loader import render_to_string
from django.urls import reverse

from analytics.briefing.briefing import Briefing
from analytics.briefing.charts import email_bars
from analytics.mailing.models import Subscription
from analytics.workload import exports
from analytics.workload.team_totals import report_for
from warehouse.accounts.mail import MailError, MailRefused, MailServerError, send
from warehouse.audit.models import Entry
from warehouse.audit.recording import write
from warehouse.runs.models import Run
from warehouse.runs.queue import figures_are_coming
from warehouse.sites.access import MEMBERS, Viewer, viewer_for
from warehouse.web.tables import XLSX

logger = logging.getLogger(__name__)

AT_THE_LATEST, AFTER_LAST_SHIFT = time(12), timedelta(hours=1)
OVERLOADED = 10
RETRY_AFTER = timedelta(hours=1)  # for a failure that will not pass by itself
NOT_MADE = "It could not be made. The server's log says why."


def dates_due(every: str, today: date) -> tuple[date, date]:
    last = today - timedelta(days=1 if every == Subscription.Every.DAY else today.isoweekday())
    return last - timedelta(days=0 if every == Subscription.Every.DAY else 6), last


def send_due_reports(now: datetime) -> None:
    """A report that fails keeps its reason for the admins' alert, is tried again, and holds up no other."""
    if not settings.EMAIL_URL:
        return
    outage = ""  # once the server is out of reach, waiting for it for each subscriber would hold up the tick
    for each in Subscription.objects.select_related("site", "user").order_by("pk"):
        first, last = dates_due(each.every, each.site.local_date(now))
        if (each.sent_until or date.min) >= last or (each.retry_at or now) > now or not _is_ready(each, last, now):
            continue
        if not (viewer := _viewer_of(each)):
            each.delete()
            continue
        row = Subscription.objects.filter(pk=each.pk)
        if outage:
            row.update(problem=outage)
        elif row.filter(sent_until=each.sent_until).update(sent_until=last):  # so no other process sends it too
            try:
                send_report(viewer, each, first, last, if_empty=False)
            except MailError as error:
                is_permanent = isinstance(error, MailRefused) and error.is_permanent
                retry_at = now + RETRY_AFTER if is_permanent else None
                row.update(sent_until=each.sent_until, problem=str(error), retry_at=retry_at)
                if isinstance(error, MailServerError):
                    outage = str(error)
            except Exception:
                logger.exception("A report could not be made")
                row.update(sent_until=each.sent_until, problem=NOT_MADE, retry_at=now + RETRY_AFTER)
            else:
                row.update(problem="", retry_at=None)


def _viewer_of(subscription: Subscription) -> Viewer | None:
    """The subscriber's rights, unless they may no longer read reports."""
    try:
        viewer = viewer_for(subscription.user, subscription.site.code)
    except Http404:
        return None
    return viewer if viewer.may(MEMBERS) and subscription.user.is_active else None


def _is_ready(each: Subscription, last: date, now: datetime) -> bool:
    """Whether the night's analysis is done and the last night shift is in."""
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
    briefing = Briefing(viewer, (first, last))
    if not (briefing.total["shifts"] or briefing.has_figures or if_empty):
        return
    if not (address := to.recipient(viewer)):
        raise MailRefused("The login has no email address.")
    overloaded = briefing.overloaded
    context = {
        "site": site,
        "briefing": briefing,
        "bars": email_bars(briefing.parts),
        "overloaded": overloaded[:OVERLOADED],
        "more": len(overloaded[OVERLOADED:]),
        "server": settings.FOOTWORK_URL,
        "overview": reverse("overview", args=[site.code], query=dates),
    }
    when = f"{first} to {last}" if first != last else str(last)
    subject = " ".join(f"{site.name}{' (simulated)' if site.simulated else ''}: workload, {when}".split())
    message = EmailMultiAlternatives(subject, render_to_string("mailing/report.txt", context), to=[address])
    message.attach_alternative(render_to_string("mailing/report.html", context), "text/html")
    workbook = b"".join(exports.as_xlsx(report_for(viewer, dates, None)))
    message.attach(f"{site.code}-workload-{last}.xlsx", workbook, XLSX)
    send(message)
    write(site, Entry.Act.EXPORTED, "report by email", f"{when}, to {address}", by=to.user)
