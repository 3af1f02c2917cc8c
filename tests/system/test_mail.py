"""`footwork serve` and a real mail server."""

import os
import re
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from pytest import approx

from tests.system.installation import eventually
from tests.system.mail import mail_server
from tests.system.visitor import Visitor
from tests.walks import straight

pytestmark = pytest.mark.services

MEMBERS = "/sites/north/members/"
# libfaketime 0.9.10 shifts the deadline of `time.sleep` even where it leaves the monotonic clock alone.
SLEEP_BY_WAITING = "import threading, time; time.sleep = threading.Event().wait"


def admin_of_a_new_site(footwork):
    footwork("site", "add", "north", "--timezone", "Pacific/Auckland")
    _, server, password = footwork.serve()
    admin = footwork.enter_context(Visitor(server))
    admin.log_in("admin", password)
    return admin


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtp+ssl"])
def test_invitation_goes_out_over_tls_with_a_login(footwork, scheme):
    mailbox, env = footwork.enter_context(mail_server(footwork.folder, scheme))
    footwork.env |= env
    admin = admin_of_a_new_site(footwork)
    assert "was sent to mo@" in admin.submit(MEMBERS, username="mo", email="mo@example.com", role="manager").text
    (message,) = mailbox
    with Visitor(admin.server) as mo:
        link, chosen = re.search(r"/welcome/\S+", message.get_content())[0], "long enough to do"
        assert mo.submit(link, new_password1=chosen, new_password2=chosen).url.endswith("/sites/north/")


@pytest.mark.parametrize(
    ("variable", "right", "wrong", "said"),
    [
        ("EMAIL_URL", "word", "ward", "refused the username or password"),
        ("SSL_CERT_FILE", "mail.pem", "none.pem", "certificate is not trusted"),
    ],
)
def test_mail_that_fails_says_why_and_leaves_the_link(footwork, variable, right, wrong, said):
    mailbox, env = footwork.enter_context(mail_server(footwork.folder))
    footwork.env |= env | {variable: env[variable].replace(right, wrong)}
    page = admin_of_a_new_site(footwork).submit(MEMBERS, username="mo", email="mo@example.com", role="manager").text
    assert said in page and "/welcome/" in page and mailbox == []


def test_report_follows_the_sites_midnight(footwork):
    """libfaketime sets the server's clock to before midnight, and later to its last seconds, from where it runs on."""

    def set_clock(instant):
        offset_s = (instant - datetime.now(UTC)).total_seconds()
        (aside := clock.with_suffix(".new")).write_text(f"{offset_s:+.0f}")
        aside.replace(clock)

    def api(address):
        return admin.open(f"/api/v1/sites/north/{address}").json()["results"]

    zone, clock = ZoneInfo("Pacific/Auckland"), footwork.folder / "clock"
    day = datetime.now(zone).date() + timedelta(days=2)  # ahead, where the mail server's certificate is valid
    midnight = datetime.combine(day + timedelta(days=1), time(), zone)
    set_clock(midnight - timedelta(minutes=30))
    mailbox, env = footwork.enter_context(mail_server(footwork.folder))
    (library,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    footwork.env |= env | {"FOOTWORK_TICK_S": "0.5", "LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(clock)}
    footwork.env |= {"FAKETIME_CACHE_DURATION": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    (footwork.folder / "sitecustomize.py").write_text(SLEEP_BY_WAITING)
    footwork.env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(footwork.folder), os.environ.get("PYTHONPATH")]))
    admin = admin_of_a_new_site(footwork)
    patch = {"json": {"nightly_at": "00:00"}, "headers": {"X-CSRFToken": admin.cookies["csrftoken"]}}
    admin.patch(f"{admin.server}/api/v1/sites/north/", **patch).raise_for_status()
    t_s, xy_m = straight((120, 1, 1))
    evening_s = (midnight - timedelta(hours=3)).timestamp()
    pl.DataFrame({"time": evening_s + t_s, "x": xy_m[:, 0], "y": xy_m[:, 1]}).write_csv(footwork.folder / "T1.csv")
    footwork("import", "traces", "T1.csv", "--site", "north")
    eventually(lambda: [row for row in api("workload/") if row["distance_m"]])
    admin.submit("/sites/north/email/", every="day", address="lead@example.com")
    assert mailbox == []

    set_clock(midnight - timedelta(seconds=5))
    (report,) = eventually(lambda: mailbox)
    assert report["Date"].datetime.replace(tzinfo=UTC) >= midnight  # "-0000" is read without a zone
    assert (report["To"], report["Subject"]) == ("lead@example.com", f"north: workload, {day}")
    sheet = pl.read_excel(next(report.iter_attachments()).get_content())
    assert sheet["distance_m"].to_list() == approx([120], rel=0.03)
    assert [run["state"] for run in api("runs/") if run["reason"] == "Nightly"] == ["done"]
