"""The BI feeds of jobs and of lines, as a client that follows the docs copies them."""

import base64
import csv
import io
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from analytics.privacy.one_worker import erase
from analytics.undoing.uploads import undo
from tests.clients import HEADER, JOBS, pick_for_clients
from warehouse.accounts.models import Token, User
from warehouse.jobs.clock import WmsClock
from warehouse.jobs.models import DeletedJob, Job
from warehouse.jobs.retiming import set_clock
from warehouse.members.roles import add_member
from warehouse.sites.models import FormerIds
from warehouse.workforce.changes import save_site
from warehouse.workforce.models import DeletedShift, Shift

API = "/api/v1/sites/north"
FEEDS = ("job-feed", "line-feed", "shift-feed")


def read(client, feed, **filters):
    text = client.get(f"{API}/{feed}/", filters).getvalue().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def figures(rows):
    return {row["id"]: {**row, "updated_at": None} for row in rows}


def let_hours_pass():
    """So that an update has only what changes from now on, even under pseudonyms."""
    for table in Job, Shift, DeletedJob, DeletedShift, FormerIds:
        table.objects.update(changed_at=F("changed_at") - timedelta(hours=2))


class Copies:
    """A copy of each feed, which is kept up to date with `updated_since`."""

    def __init__(self, client):
        self.client, self.rows = client, {feed: figures(read(client, feed)) for feed in FEEDS}

    def follow(self, change):
        let_hours_pass()
        stamps = [
            stamp for table in (Job, Shift, FormerIds) for stamp in table.objects.values_list("changed_at", flat=True)
        ]
        since = (max(stamps) + timedelta(hours=1)).isoformat()
        change()
        for feed, rows in self.rows.items():
            changed = figures(update := read(self.client, feed, updated_since=since))
            assert len({(row["id"], row["deleted"]) for row in update}) == len(changed), "an id both went and came"
            self.rows[feed] = {key: row for key, row in (rows | changed).items() if row["deleted"] == "0"}
            assert self.rows[feed] == figures(read(self.client, feed)), feed


def configure(depot, **settings):
    depot.site.refresh_from_db()
    vars(depot.site).update(settings)
    save_site(depot.site)


def test_rows_are_flat_and_add_up(depot, admin):
    pick_for_clients(depot, f"{JOBS}\nJ4,,L9,,,=Evil,1")
    jobs, lines = ({row["id"]: row for row in read(admin, feed)} for feed in FEEDS[:2])
    by_code = {row["job"]: row for row in jobs.values()}
    shares = {row["job"]: row for row in admin.get(f"{API}/job-shares/").json()["results"]}
    names = "state", "worker", "team", "date", "client", "lines", "weight_kg", "measured_jobs"
    assert [by_code["J1"][name] for name in names] == ["done", "A", "Team A", "2026-03-02", "", "2", "12.5", "1"]
    assert [by_code["J4"][name] for name in names] == ["open", "", "", "", "'=Evil", "1", "1.0", "0"]
    assert (by_code["J2"]["weight_kg"], by_code["J2"]["weighed_lines"]) == ("", "0")
    assert float(by_code["J1"]["distance_m"]) == shares["J1"]["distance_m"] > 50
    assert by_code["J1"]["shift_id"] == str(shares["J1"]["shift"])
    first, second = (lines[f"{by_code['J1']['id']}-L{number}"] for number in (1, 2))
    assert (first["time"], first["location"], first["client"]) == ("2026-03-02T07:58:30+01:00", "L1", "Acme")
    assert round(float(first["distance_m"]) + float(second["distance_m"]), 3) == shares["J1"]["distance_m"]
    assert len(read(admin, "line-feed", **{"from": "2026-03-02", "to": "2026-03-02"})) == 4
    assert read(admin, "job-feed", to="2026-03-01") == []


def test_update_has_only_what_changed(depot, admin):
    pick_for_clients(depot)
    let_hours_pass()
    depot.add("jobs", f"{HEADER}\nJ9,,L9,,,,")
    since = max(row["updated_at"] for row in read(admin, "line-feed"))
    assert [row["job"] for row in read(admin, "line-feed", updated_since=since)] == ["J9"]


@pytest.mark.parametrize("shows", ["names", "pseudonyms"])
def test_copies_follow_uploads_edits_and_their_undoing(depot, admin, shows):
    first = pick_for_clients(depot, f"{JOBS}\nJ4,,L9,,,,\nJ5,scanner7,L1,,2026-03-02 08:01:30,,")
    configure(depot, shows=shows)
    copies, site, worker = Copies(admin), depot.site, depot.site.workers.get(code="A")
    for change in (
        lambda: depot.add("jobs", f"{HEADER}\nJ4,B,L9,,2026-03-02 08:00:30,Acme,7"),
        depot.analyse,
        lambda: depot.add("jobs", JOBS.replace("ACME,", "ACME,3")),
        lambda: admin.patch(f"{API}/workers/{worker.pk}/", {"name": "Ann"}, "application/json"),
        lambda: admin.patch(f"{API}/teams/{worker.team_id}/", {"name": "Pickers"}, "application/json"),
        lambda: admin.post(f"{API}/aliases/", {"worker": "B", "kind": "wms", "value": "scanner7"}),
        depot.analyse,
        lambda: set_clock(site, WmsClock([(0, 20_000)])),
        depot.analyse,
        lambda: undo(site.uploads.get(kind="roster")),
        lambda: undo(first),
        depot.analyse,
    ):
        copies.follow(change)


@pytest.mark.parametrize("shows", ["names", "pseudonyms"])
def test_copies_lose_what_is_erased_and_what_expires(depot, admin, shows):
    pick_for_clients(depot)
    configure(depot, shows=shows)
    copies = Copies(admin)
    copies.follow(lambda: erase(depot.site.workers.get(code="A")))
    assert [row["job"] for row in copies.rows["line-feed"].values()] == ["J3"]
    configure(depot, keep_fixes_days=2, keep_timelines_days=2)
    copies.follow(depot.analyse)
    assert not copies.rows["job-feed"] and not copies.rows["line-feed"] and copies.rows["shift-feed"]


def test_copies_follow_switches_to_pseudonyms_and_back(depot, admin):
    upload = pick_for_clients(depot, f"{JOBS}\nJ5,stranger,L1,,2026-03-02 12:00,,")
    extra, copies = depot.add("jobs", f"{HEADER}\nJ6,,L9,,,,"), Copies(admin)
    by_name = set(copies.rows["line-feed"])
    copies.follow(lambda: (undo(extra), configure(depot, shows="pseudonyms")))
    assert not by_name & set(copies.rows["line-feed"])
    assert not any(secret in str(copies.rows) for secret in ("Name A", "'A'", "stranger"))
    copies.follow(lambda: (configure(depot, shows="names"), configure(depot, shows="pseudonyms")))
    copies.follow(lambda: configure(depot, shows="names"))
    assert set(copies.rows["line-feed"]) < by_name
    copies.follow(lambda: (configure(depot, shows="pseudonyms"), undo(upload), configure(depot, shows="names")))


def test_copy_of_one_team_loses_a_shift_that_moves_to_another(depot, client):
    pick_for_clients(depot)
    add_member(depot.site, "mo", "manager", teams=[depot.site.teams.get(name="Team B")])
    client.force_login(depot.site.memberships.get().user)
    copies = Copies(client)
    assert [row["job"] for row in copies.rows["job-feed"].values()] == ["J3"]
    copies.follow(lambda: depot.roster("B,2026-03-02 07:58,2026-03-02 08:02,TB,Name B,Team A"))
    assert not any(copies.rows.values())


def test_token_works_as_a_password_and_the_export_is_logged(depot, admin):
    secret = Token.issue(User.objects.get(username="ada"), "BI", scope="read")
    basic = {"Authorization": "Basic " + base64.b64encode(f"bi:{secret}".encode()).decode()}
    assert read(Client(headers=basic), "line-feed") == []
    assert depot.site.log.filter(act="exported", what="line feed").exists()
