"""Against a real SMTP server."""

import email
import email.policy
import socket
from datetime import UTC, datetime

import polars as pl
import pytest
from aiosmtpd.controller import Controller

from analytics.mailing.alerts import tell_admins
from analytics.mailing.reports import send_due_reports
from warehouse.accounts.models import User
from warehouse.sites.members import add_member
from warehouse.traces.models import TraceBlock

TUESDAY, NEXT_MONDAY = datetime(2026, 3, 3, 12, tzinfo=UTC), datetime(2026, 3, 9, 12, tzinfo=UTC)


class Inbox(list):
    refusing = False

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
        depot.site.subscriptions.create(user=user, address=f"{name}@example.com", every=every)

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
    depot.site.shifts.outdate()
    depot.analyse()
    for _ in range(2):
        tell_admins(TUESDAY)
    assert [(each["To"], "analysis failed" in each.get_content()) for each in inbox] == [("ada@example.com", True)]
