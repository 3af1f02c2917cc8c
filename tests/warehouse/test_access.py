"""Every address, as an admin, a manager, a worker, another site's admin and nobody."""

import re
from dataclasses import replace

import pytest
from django.contrib.admindocs.views import simplify_regex
from django.core.files.base import ContentFile
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from analytics.allocation.models import Plan
from analytics.allocation.planning import propose
from analytics.trained.models import Artifact
from mlcore.model_file import read_model, shipped_model
from tests.depot import Depot, ignore, plan
from tests.phones import steady
from warehouse.accounts.models import Token, User
from warehouse.phones.receiving import receive_recording
from warehouse.sites.access import Viewer
from warehouse.sites.members import add_member
from warehouse.uploads.models import Upload
from warehouse.uploads.receiving import finished
from warehouse.workforce.corrections import correct
from warehouse.workforce.models import Assignment

READ_BY_MANAGERS = re.compile(
    r"/sites/north/((timelines|workers/\d+|shifts/\d+/path|runs/finished|review|review/notice|shifts/\d+/correct|workers/\d+/add-shift)/|floors/\d+/plan|)$"
    r"|/api/v1/sites/north/($|(workload|shifts|timelines|workers|teams|assignments|shift-patterns|floors|anchors)/)"
    r"|/api/v1/sites/north/(roles|aliases|zones|overload|shift-feed|aisles|locations|jobs|job-shares|allocation)/"
    r"|/api/v1/sites/north/(costly-bins|zone-times|flows|heatmap|spaghetti|replay)/"
    r"|/sites/north/(floor/|jobs/(?!mend))"
)
READ_BY_WORKERS = re.compile(
    r"/sites/north/((workers/\d+|shifts/\d+/path|runs/finished)/|floors/\d+/plan|)$"
    r"|/api/v1/sites/north/($|(workload|shifts|timelines|runs)/)"
)
OWNED_BY_WORKERS = re.compile(r".*/(phone/(personalise/|activate/)?$|recordings/|personal-models/)|/api/.*/uploads/")
WRITTEN_BY_MANAGERS = re.compile(r".*/(corrections|uncounted|plans)/")
KIOSK = re.compile(r".*/(kiosk|hand-outs)/")
METHODS = ("get", "post", "put", "patch", "delete")
WALK = steady(15).with_speeds()


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + simplify_regex(str(each.pattern))[1:]
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


def furnish(depot):
    """One record of each kind, by the word that precedes its id in an address."""
    site = depot.site
    add_member(site, f"{site.code}-admin", "admin")
    add_member(site, f"{site.code}-manager", "manager")
    depot.add("anchors", "anchor,x,y\nA1,0,0", plan=plan(), plan_width_m=50)
    depot.roster(f"A,2026-03-02 08:00,2026-03-02 08:01,T1,Ann of {site.code},Team of {site.code}")
    depot.traces(depot.walk("T1", "2026-03-02 08:00", minutes=1))
    pattern = site.patterns.create(name="Early", starts_at="06:00", ends_at="14:00")
    depot.analyse()
    records = {name: getattr(site, name).get() for name in ("workers", "teams", "tags", "floors", "shifts")}
    records |= {
        "people": records["workers"],
    }
    records |= {"patterns": pattern, "shift-patterns": pattern, "assignments": Assignment.objects.get(site=site)}
    depot.add("labelled-paths", "time,x,y,length\n0,1,1,2\n1,2,1,\n2,3,1,")
    records["labelled-paths"] = site.labelled_paths.get()
    records["models"] = Artifact.keep(site, shipped_model().read_bytes(), "uploaded")
    worker = records["workers"]
    add_member(site, f"{site.code}-worker", "worker", worker)
    add_member(site, f"{site.code}-colleague", "worker", site.workers.create(code="C"))
    own = finished(receive_recording(worker, ContentFile(WALK, "walk.csv"), {}), ignore)
    records |= {"recordings": own.recording, "uploads": own, "runs": own.run}
    about = {"base": "", "minutes": 2, "held_out_error": 0.02, "base_error": 0.1}
    personal = replace(read_model(shipped_model("pdr-gait").read_bytes()), provenance=about)
    records["personal-models"] = Artifact.keep(site, personal.to_bytes(), "trained", worker)
    depot.add("workers", f"worker,role,badge\nA,Role of {site.code},B1")
    depot.add("zones", "zone,x1,y1,x2,y2\nDock,0,0,1,1")
    records |= {name: getattr(site, name).get() for name in ("roles", "aliases", "zones")}
    depot.add("aisles", "x1,y1,x2,y2\n0,1,70,1")
    depot.add("locations", f"location,x,y\nBin of {site.code},30,2")
    depot.add("jobs", f"job,worker,location,time\nJob of {site.code},A,Bin of {site.code},2026-03-02 08:00:30\nOpen,,,")
    records |= {"aisles": site.aisles.get(), "jobs": site.jobs.exclude(end=None).get()}
    records["plans"] = propose(Viewer(site), Plan(date=records["shifts"].date), {worker: 8})
    rejecting = depot.add("traces", "tag,time,x,y\nT1,2026-03-02 08:00,1,1\nT1,never,1,1", unit="m", remember=True)
    Upload.objects.filter(pk=own.pk).update(rejects=rejecting.rejects.name)
    records |= {"sources": site.sources.create(name="hall"), "readings": site.readings.get()}
    records["expected"] = site.expected.create(kind="traces")
    records["postings"] = worker.postings.get()
    records["corrections"] = correct(worker, records["shifts"], records["shifts"].period, [])
    add_member(site, f"{site.code}-kiosk", "kiosk")
    depot.analyse()
    records["members"] = site.memberships.get(role="manager")
    user = User.objects.get(username=f"{site.code}-admin")
    Token.issue(user, "Test")
    return {word: record.pk for word, record in (records | {"tokens": user.tokens.get()}).items()}


def addresses(ids):
    for route in routes():
        address = re.sub(r"<(slug:)?code>", "north", "/" + route).replace("<var>", "nothing/")
        yield re.sub(r"([\w-]+)/<(int:)?pk>", lambda match: f"{match[1]}/{ids[match[1]]}", address)


def statuses(username, address):
    client, found = Client(), {}
    if username:
        client.force_login(User.objects.get(username=username))
    for method in METHODS:
        with transaction.atomic():
            response = getattr(client, method)(address)
            transaction.set_rollback(True)
        found[method] = "login" if response.get("Location", "").startswith("/login/") else response.status_code
        if username and username.startswith("north") and not response.streaming:
            assert b"of south" not in response.content, address
            assert username != "north-colleague" or not re.search(b"Ann of|walk.csv", response.content), address
    return found


@pytest.fixture
def both(depot):
    return furnish(depot), furnish(Depot("south", "UTC"))


def test_every_address_as_every_role(both):
    walked = list(addresses(both[0]))
    assert len(walked) > 55
    for address in walked:
        nobody = set(statuses(None, address).values())
        if address == "/login/":
            assert nobody <= {200, 405}
            continue
        assert nobody <= {"login", 401}, address
        admin = statuses("north-admin", address)
        assert not {401, 500} & set(admin.values()), address
        kiosk = statuses("north-kiosk", address)
        if KIOSK.match(address):
            assert kiosk == admin, address
        elif address != "/logout/":
            assert set(kiosk.values()) <= {302, 403, 404, 405}, address
        if "/north/" not in address:
            continue
        assert not {403, 404} & set(admin.values()), address
        assert set(statuses("south-admin", address).values()) == {404}, address
        worker, colleague = statuses("north-worker", address), statuses("north-colleague", address)
        if OWNED_BY_WORKERS.match(address):
            assert not {403, 404, 500} & set(worker.values()), address
        else:
            assert (worker["get"] != 403) == bool(READ_BY_WORKERS.match(address)), address
            assert worker["get"] != 404 and (worker["post"] == 403 or READ_BY_WORKERS.match(address)), address
        if re.search(r"(?<!floors)/\d+/", address):
            assert set(colleague.values()) <= {403, 404, 405}, address
        manager = statuses("north-manager", address)
        if WRITTEN_BY_MANAGERS.match(address):
            assert manager == admin, address
            continue
        if READ_BY_MANAGERS.match(address):
            assert manager.pop("get") == admin["get"], address
            if not address.startswith("/api/"):
                continue
        assert set(manager.values()) == {403}, address


def test_ids_of_another_site_are_not_found_through_ones_own(both):
    for address in set(addresses(both[1])) - set(addresses(both[0])):
        found = set(statuses("north-admin", address).values())
        assert 404 in found and found <= {404, 405}, address


def test_records_of_another_site_cannot_be_named_in_a_body(both, admin):
    response = admin.post("/api/v1/sites/north/workers/", {"code": "B", "team": "Team of south"})
    assert response.json()["errors"][0]["attr"] == "team"
    assert (
        "worker" in admin.post("/sites/north/tags/", {"worker": both[1]["workers"], "tag": "T7"}).context["form"].errors
    )
    assert [site["code"] for site in admin.get("/api/v1/sites/").json()["results"]] == ["north"]


def test_only_the_installations_admins_add_sites(admin):
    site = {"code": "east", "name": "East", "timezone": "UTC", "units": "metres"}
    assert admin.post("/sites/", site).status_code == admin.post("/api/v1/sites/", site).status_code == 403
    User.objects.update(is_superuser=True)
    assert admin.post("/sites/", site).url == "/sites/east/"


def test_token_is_stored_hashed_and_can_be_revoked(admin):
    secret = admin.post("/account/", {"create_token": "", "name": "BI"}).context["secret"]
    token, program = Token.objects.get(), Client(headers={"Authorization": f"Bearer {secret}"})
    assert secret not in str(vars(token))
    assert program.get("/api/v1/sites/north/workload/").status_code == 200
    admin.post(f"/account/tokens/{token.pk}/revoke/")
    assert program.get("/api/v1/sites/north/workload/").json()["errors"][0]["code"] == "authentication_failed"


def test_session_cannot_write_without_its_csrf_token(admin):
    strict = Client(enforce_csrf_checks=True)
    strict.cookies = admin.cookies
    assert strict.post("/sites/north/runs/analyse/").status_code == 403
    assert strict.post("/api/v1/sites/north/runs/").status_code == 403
