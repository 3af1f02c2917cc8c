"""Against a real SMTP server."""

import email
import email.policy
import socket
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from aiosmtpd.controller import Controller
from django.test import Client

from analytics.mailing.alerts import send_alerts
from analytics.mailing.reports import send_due_reports
from tests.browsing import fields_of
from warehouse.accounts.logins import set_email
from warehouse.accounts.models import User
from warehouse.health.alerts import alerts_of
from warehouse.members.roles import add_member
from warehouse.traces.models import TraceBlock
from warehouse.workforce.causes import Cause

TUESDAY, NEXT_MONDAY = datetime(2026, 3, 3, 12, tzinfo=UTC), datetime(2026, 3, 9, 12, tzinfo=UTC)


class Inbox(list):
    refusing, unknown = False, ()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.refusing:
            return "451 Try later"
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture
def inbox(settings):
    with socket.create_server(("127.0.0.1", 0)) as free:
        settings.EMAIL_HOST, settings.EMAIL_PORT = free.getsockname()
    settings.EMAIL_URL, settings.EMAIL_BACKEND = "smtp://", "django.core.mail.backends.smtp.EmailBackend"
    (server := Controller(received := Inbox(), settings.EMAIL_HOST, settings.EMAIL_PORT)).start()
    yield received
    server.stop()


@pytest.fixture
def subscribe(depot):
    def add(name, role, every="day", **limits):
        add_member(depot.site, name, role, **limits)
        user = User.objects.get(username=name)
        set_email(user, f"{name}@example.com")
        depot.site.subscriptions.create(user=user, every=every)
        return user

    crew = {"A": "Picking", "B": "Picking", "C": "Picking", "D": "Loading"}
    depot.roster(*(f"{who},2026-03-02 08:00,2026-03-02 08:01,T{who},Name {who},{team}" for who, team in crew.items()))
    depot.traces(*(depot.walk(f"T{who}", "2026-03-02 08:00", minutes=1) for who in crew))
    depot.analyse()
    depot.site.min_team_size, depot.site.max_shift_km = 3, 0.01
    depot.site.save()
    return add


def test_each_gets_one_report_with_only_what_they_may_see(depot, subscribe, inbox):
    subscribe("manager", "manager")
    subscribe("leader", "manager", teams=depot.site.teams.filter(name="Loading"))
    subscribe("observer", "observer")
    subscribe("worker", "worker", worker=depot.site.workers.get(code="B"))
    subscribe("leaver", "manager")
    depot.site.memberships.filter(user__username="leaver").delete()
    for _ in range(2):
        send_due_reports(TUESDAY)
    sheets = {each["To"].split("@")[0]: pl.read_excel(next(each.iter_attachments()).get_content()) for each in inbox}
    assert {name: sheet[:, 0].to_list() for name, sheet in sheets.items()} == {
        "manager": ["A", "B", "C", "D"],
        "leader": ["D"],
        "observer": ["Picking"],
        "worker": ["B"],
    }
    assert [each["To"] for each in inbox if "Name A" in each.get_body().get_content()] == ["manager@example.com"]
    assert len(inbox) == 4


def test_weekly_report_that_the_server_refuses_is_sent_later(subscribe, inbox):
    subscribe("mo", "manager", "week")
    for now, inbox.refusing in (TUESDAY, False), (NEXT_MONDAY, True), (NEXT_MONDAY, False):
        send_due_reports(now)
    assert [each["Subject"] for each in inbox] == ["North: workload, 2026-03-02 to 2026-03-08"]


def test_subscribing_can_send_one_at_once(depot, admin, inbox):
    admin.post("/sites/north/email/", {"every": "day", "address": "ada@example.com", "now": ""})
    assert [each["To"] for each in inbox] == ["ada@example.com"]
    admin.post("/sites/north/email/", {"every": "", "address": "ada@example.com"})
    assert not depot.site.subscriptions.exists()


def test_admins_are_told_once_of_a_failed_analysis(depot, subscribe, inbox):
    subscribe("ada", "admin")
    subscribe("mo", "manager")
    TraceBlock.objects.update(sha256="0")
    depot.site.shifts.changed(Cause.FIXES)
    depot.analyse()
    for _ in range(2):
        send_alerts(TUESDAY)
    assert [(each["To"], "analysis failed" in each.get_content()) for each in inbox] == [("ada@example.com", True)]


def alerts(site):
    return [alert.text for alert in alerts_of(site, TUESDAY) if alert.key.startswith("report")]


def test_refused_subscriber_holds_up_nobody_and_admins_are_told(depot, subscribe, inbox):
    for name, role in ("gone", "manager"), ("mo", "manager"), ("ada", "admin"):
        subscribe(name, role)
    inbox.unknown = ["gone@example.com"]
    for _ in range(2):
        send_due_reports(TUESDAY)
        send_alerts(TUESDAY)
    assert [each["To"] for each in inbox if "workload" in each["Subject"]] == ["mo@example.com", "ada@example.com"]
    (told,) = (each for each in inbox if each.get_body().get_content().startswith("The report by email to gone"))
    assert told["To"] == "ada@example.com" and "refused the address (code 550)" in told.get_content()
    inbox.unknown = []
    send_due_reports(TUESDAY + timedelta(hours=1))
    assert inbox[-1]["To"] == "gone@example.com" and alerts(depot.site) == []


def test_report_that_cannot_be_made_holds_up_nobody(depot, subscribe, inbox, monkeypatch):
    subscribe("observer", "observer")
    subscribe("mo", "manager")
    subscribe("other", "observer")
    monkeypatch.setattr("analytics.briefing.happenings.overloaded_ids", lambda *arguments: 1 / 0)
    send_due_reports(TUESDAY)
    assert [each["To"] for each in inbox] == ["observer@example.com", "other@example.com"]
    assert ["to mo was not sent" in text for text in alerts(depot.site)] == [True]


def test_outage_makes_one_alert_in_plain_words(depot, subscribe, inbox, settings):
    subscribe("jo", "manager")
    (browser := Client()).force_login(subscribe("mo", "manager"))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port, settings.EMAIL_PORT = settings.EMAIL_PORT, deaf.getsockname()[1]
        send_due_reports(TUESDAY)
        assert ["to jo, mo was not sent" in text for text in alerts(depot.site)] == [True]
        page = browser.post("/sites/north/email/", {"every": "day", "now": ""}, follow=True).text
    assert "The mail server could not be reached" in page and "Error" not in page
    settings.EMAIL_PORT = port
    send_due_reports(TUESDAY)
    assert len(inbox) == 2 and alerts(depot.site) == []


@pytest.mark.parametrize(
    ("address", "role", "expected"),
    [
        ("mo@example.com", "admin", "new@example.com"),
        ("board@example.org", "admin", "board@example.org"),
        ("board@example.org", "manager", "new@example.com"),
    ],
)
def test_report_goes_to_the_address_that_the_page_shows(depot, subscribe, admin, inbox, address, role, expected):
    (browser := Client()).force_login(mo := subscribe("mo", "admin"))
    browser.post("/sites/north/email/", {"every": "day", "address": address})
    admin.post(f"/sites/north/members/{mo.memberships.get().pk}/", {"email": "new@example.com", "role": role})
    assert fields_of(page := browser.get("/sites/north/email/"), "every")["every"] == ["day"]
    assert f'value="{expected}"' in page.text
    send_due_reports(TUESDAY)
    assert [each["To"] for each in inbox] == [expected]
