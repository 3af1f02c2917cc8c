"""Every address, in every role, as another site's admin and as nobody."""

import re

import pytest
from django.db import transaction
from django.test import Client

from tests.depot import Depot
from tests.furnished import addresses, furnish
from warehouse.accounts.models import Token, User
from warehouse.sites.public_ids import KINDS
from warehouse.workforce.changes import save_site
from warehouse.workforce.models import Worker

READ_BY_MANAGERS = re.compile(
    r"/sites/north/((timelines|overload|workers/\d+|shifts/\d+/path|runs/finished|review|review/notice|shifts/\d+/correct|workers/\d+/add-shift)/|floors/\d+/plan|)$"
    r"|/api/v1/sites/north/($|(workload|shifts|timelines|workers|teams|assignments|shift-patterns|floors|anchors)/)"
    r"|/api/v1/sites/north/(roles|aliases|zones|overload|shift-feed|aisles|locations|jobs|job-shares|allocation)/"
    r"|/api/v1/sites/north/(costly-bins|zone-times|flows|heatmap|spaghetti|replay)/"
    r"|/sites/north/(floor/|jobs/(?!mend))"
)
READ_BY_WORKERS = re.compile(
    r"/sites/north/((workers/\d+|shifts/\d+/path|runs/finished)/|floors/\d+/plan|)$"
    r"|/api/v1/sites/north/($|(workload|shifts|timelines|runs|worker-data)/)"
)
OWNED_BY_WORKERS = re.compile(
    r".*/(phone/(personalise/|activate/)?$|recordings/|personal-models/|email/|export/)|/api/.*/uploads/"
)
READ_BY_OBSERVERS = re.compile(
    r"/sites/north/(email/|runs/finished/|floors/\d+/plan|)$|/api/v1/sites/north/(workload/)?$"
    r"|.*/changes/(\d+/(effects/|days/)?)?$"
    r"|/sites/north/savings/((progress|slotting|batching|sequence|scenarios|scenarios/\d+|assumptions)/)?$"
    r"|/api/v1/sites/north/(savings|swaps|pick-sequence|scenarios|drop-offs)/"
)
PUBLIC = ("/login/", "/welcome/")
ANN = re.compile(b"Ann of|walk.csv|ID-A|Badge-A")
WRITTEN_BY_MANAGERS = re.compile(
    r".*/(corrections|uncounted|plans|changes|done-proposals|email|savings|swaps|pick-sequence|batching-days|trips|scenarios)/"
    r"|.*/(drop-offs|bin-rules)/"
)
FOR_THE_WHOLE_SITE = re.compile(r".*/(assumptions|bins|drop-offs|bin-rules)/")
KIOSK = re.compile(r".*/(kiosk|hand-outs)/")
METHODS = ("get", "post", "put", "patch", "delete")
REFUSED = {403, 404, 405}
BROWSER = Client()  # each new one would index the static files again


def statuses(username, address):
    found = {}
    BROWSER.cookies.clear()
    if username:
        BROWSER.force_login(User.objects.get(username=username))
    for method in METHODS:
        with transaction.atomic():
            response = getattr(BROWSER, method)(address)
            transaction.set_rollback(True)
        found[method] = "login" if response.get("Location", "").startswith("/login/") else response.status_code
        if username and username.startswith("north"):
            assert b"of south" not in (body := response.getvalue()), address
            strangers = "north-colleague", "north-observer", "north-neighbour"
            assert username not in strangers or not ANN.search(body), (username, address)
    return found


@pytest.fixture
def both(depot):
    ids = furnish(depot), furnish(Depot("south", "UTC"))
    Worker.objects.filter(pk=ids[1]["workers"]).update(code="ID-S")
    return ids


def check_nobody(address, found, answers):
    if address.startswith(PUBLIC):
        assert found["get"] == (404 if "/sso/" in address else 200)  # single sign-on is not set up
    else:
        assert set(found.values()) <= {"login", 401}


def check_admin(address, found, answers):
    assert not {401, 500} & set(found.values())
    assert "/north/" not in address or not {403, 404} & set(found.values())


def check_kiosk(address, found, answers):
    if KIOSK.match(address):
        assert found == answers["north-admin"]
    elif address != "/logout/":
        assert set(found.values()) <= {302, *REFUSED}


def check_other_sites_admin(address, found, answers):
    assert set(found.values()) == {404}


def check_worker(address, found, answers):
    if OWNED_BY_WORKERS.match(address):
        assert not {403, 404, 500} & set(found.values())
    elif READ_BY_WORKERS.match(address):
        assert found["get"] not in (403, 404, 500)
    else:
        assert found["get"] == found["post"] == 403


def check_colleague(address, found, answers):
    if re.search(r"(?<!floors)/\d+/", address):
        assert set(found.values()) <= REFUSED


def check_observer(address, found, answers):
    assert found["get"] == (answers["north-admin"]["get"] if READ_BY_OBSERVERS.match(address) else 403)


def check_manager(address, found, answers):
    if WRITTEN_BY_MANAGERS.match(address):
        assert found == answers["north-admin"]
    elif READ_BY_MANAGERS.match(address):
        assert found["get"] == answers["north-admin"]["get"]
        assert not address.startswith("/api/") or {found[method] for method in METHODS[1:]} == {403}
    else:
        assert set(found.values()) == {403}


def check_other_teams_manager(address, found, answers):
    if re.search(r"/(workers|shifts|jobs|assignments|aliases|corrections|teams|plans|changes)/\d+/", address):
        assert set(found.values()) <= REFUSED


def check_team_leader(address, found, answers):
    if FOR_THE_WHOLE_SITE.match(address):
        assert found["get"] == answers["north-manager"]["get"] and found["post"] in REFUSED
        assert not address.startswith("/api/") or {found[method] for method in METHODS[1:]} <= REFUSED
    else:
        assert "/plans/" in address or found == answers["north-manager"]


# A check may compare its login's answers with those of a login above it.
ON_PUBLIC_PAGES = {None: check_nobody}
BEHIND_THE_LOGIN = ON_PUBLIC_PAGES | {"north-admin": check_admin, "north-kiosk": check_kiosk}
WITHIN_A_SITE = BEHIND_THE_LOGIN | {
    "south-admin": check_other_sites_admin,
    "north-worker": check_worker,
    "north-colleague": check_colleague,
    "north-observer": check_observer,
    "north-manager": check_manager,
    "north-neighbour": check_other_teams_manager,
    "north-leader": check_team_leader,
}


def test_every_address_as_every_role(both, subtests):
    """Subtests name the route and the login that fail, and share one costly set-up."""
    walked = list(addresses(both[0]))
    assert len(walked) > 55
    for address in walked:
        checks = WITHIN_A_SITE if "/north/" in address else BEHIND_THE_LOGIN
        answers = {}
        for login, check in (ON_PUBLIC_PAGES if address.startswith(PUBLIC) else checks).items():
            with subtests.test(route=address, login=login):
                answers[login] = statuses(login, address)
                check(address, answers[login], answers)


def test_ids_of_another_site_are_not_found_through_ones_own(both):
    for address in set(addresses(both[1])) - set(addresses(both[0])):
        found = set(statuses("north-admin", address).values())
        assert 404 in found and found <= {404, 405}, address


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
