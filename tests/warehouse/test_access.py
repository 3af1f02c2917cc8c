"""What keeps one site's data from another, and names from those who may not see them."""

import re

import pytest
from django.test import Client

from tests.furnished import ANN, addresses, furnish, furnish_two
from warehouse.accounts.models import Token, User
from warehouse.sites.public_ids import KINDS
from warehouse.workforce.changes import save_site


@pytest.fixture
def both(depot):
    return furnish_two(depot)


@pytest.mark.parametrize("shows", ["pseudonyms", "teams"])
def test_no_address_names_a_worker_to_a_manager_once_the_site_hides_names(depot, shows):
    ids, client = furnish(depot), Client()
    depot.site.shows = shows
    save_site(depot.site)
    client.force_login(User.objects.get(username="north-manager"))
    shown = b""
    public = ids | {word: depot.site.public_id(kind, ids[word]) for word, kind in KINDS.items()}
    for address in {*addresses(ids), *addresses(public)}:
        for query in (
            "",
            "?format=csv",
            "?group_by=worker",
            "?by=worker",
            "?from=2026-03-02&to=2026-03-02&day=2026-03-02",
        ):
            response = client.get(address + query)
            body = response.getvalue()
            assert response.status_code < 500 and not ANN.search(body), address + query
            shown += body
    pseudonym = depot.site.workers.get(code="ID-A").pseudonym
    assert bool(pseudonym and pseudonym.encode() in shown) == (shows == "pseudonyms")
    assert client.get("/api/v1/sites/north/workload/?worker=ID-A").status_code in (400, 403)


def test_filters_find_nothing_of_another_site(both, admin):
    for address in addresses(both[0]):
        for query in "team=Team of south", "worker=ID-S", f"worker={both[1]['workers']}&show={both[1]['shifts']}":
            response = admin.get(f"{address}?{query}")
            assert response.status_code < 500 and not re.search(b"(Ann|Job|Bin) of south", response.getvalue()), address


def test_records_of_another_site_cannot_be_named_in_a_body(both, admin):
    response = admin.post("/api/v1/sites/north/workers/", {"code": "B", "team": "Team of south"})
    assert response.json()["errors"][0]["attr"] == "team"
    assert (
        "worker" in admin.post("/sites/north/tags/", {"worker": both[1]["workers"], "tag": "T7"}).context["form"].errors
    )
    member = {"username": "mo", "role": "manager", "teams": both[1]["teams"], "worker": both[1]["workers"]}
    assert admin.post("/sites/north/members/", member).context["form"].errors.keys() == {"teams", "worker"}
    for records, body in {
        "assignments": {"worker": "ID-S", "tag": "T7"},
        "aliases": {"worker": "ID-S", "kind": "badge", "value": "7"},
        "corrections": {"shift": both[1]["shifts"], "cancelled": True},
        "plans": {"date": "2026-03-02", "hours": {"ID-S": 8}},
    }.items():
        assert admin.post(f"/api/v1/sites/north/{records}/", body, "application/json").status_code in (400, 404), (
            records
        )
    assert [site["code"] for site in admin.get("/api/v1/sites/").json()["results"]] == ["north"]


def test_only_the_installations_admins_add_sites(admin):
    site = {"code": "east", "name": "East", "timezone": "UTC", "units": "metres"}
    assert admin.post("/sites/", site).status_code == admin.post("/api/v1/sites/", site).status_code == 403
    User.objects.update(is_superuser=True)
    assert admin.post("/sites/", site).url == "/sites/east/checklist/"


def test_token_is_stored_hashed_and_can_be_revoked(admin):
    secret = admin.post("/account/", {"create_token": "", "name": "BI"}, follow=True).context["secret"]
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
