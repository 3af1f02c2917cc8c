import csv
import io

from django.test import Client

from warehouse.accounts.models import Token, User
from warehouse.members.roles import add_member
from warehouse.sites.models import Site

API, SITE = "/api/v1/sites/north", "/sites/north"


def changes(site):
    return list(site.log.filter(act="changed").values_list("what", flat=True))


def test_refused_actions_are_not_logged_as_done(depot, admin):
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:03,T1,Ann,Picking")
    address = f"{SITE}/people/{depot.site.workers.get().pk}"
    admin.post(f"{address}/erase/", {"code": "wrong"})
    admin.post(f"{address}/delete/")
    upload = depot.add("zones", "zone,x1,y1,x2,y2\nDock,0,0,9,9")
    admin.post(f"{SITE}/uploads/{upload.pk}/", {"unit": "ft"})
    admin.post(f"{SITE}/zones/{depot.site.zones.get().pk}/delete/", {"since": "soon"})
    assert changes(depot.site) == []
    admin.post(f"{address}/erase/", {"code": "A"})
    assert depot.site.log.get().address == f"POST {SITE}/people/(erased)/erase/"


def test_token_for_all_sites_is_logged_on_each_that_it_reaches(depot, admin):
    south, east = (Site.objects.create(code=code, name=code, timezone="UTC") for code in ("south", "east"))
    add_member(south, "ada", "manager")
    admin.post("/account/", {"create_token": "", "name": "BI"})
    admin.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert changes(depot.site) == changes(south) == ["revoke token", "new token"] and changes(east) == []


def test_log_shows_every_retention_period(depot, admin):
    admin.patch(f"{API}/", {"keep_fixes_days": 14, "keep_totals_days": 777}, "application/json")
    assert "keep_fixes_days: 14, keep_timelines_days: for ever, keep_totals_days: 777" in admin.get(f"{SITE}/log/").text


def test_downloads_of_the_log_follow_its_search(depot, admin):
    add_member(depot.site, "mo", "manager")
    (manager := Client()).force_login(User.objects.get(username="mo"))
    for client in admin, manager:
        client.get(f"{SITE}/review/")
    assert f"{API}/log/?q=mo&amp;format=csv" in admin.get(f"{SITE}/log/?q=mo").text
    rows = csv.DictReader(io.StringIO(admin.get(f"{API}/log/?q=mo&format=csv").getvalue().decode()))
    assert [row["who"] for row in rows] == ["mo"]


def test_entry_knows_its_worker_although_the_action_deleted_the_record(depot, admin):
    depot.add("workers", "worker,badge\nA,B-1")
    admin.post(f"{SITE}/aliases/{depot.site.aliases.get().pk}/delete/")
    assert depot.site.log.get().worker.code == "A"
