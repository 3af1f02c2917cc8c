"""Every address, in every role, as another site's admin and as nobody."""

import re
from copy import deepcopy

import pytest
from django.db import transaction
from django.test import Client

from tests.depot import Depot
from tests.furnished import ANN, address_of, furnish_two, routes
from warehouse.accounts.models import User

READ_BY_MANAGERS = re.compile(
    r"/sites/north/((timelines|overload|now|workers|workers/\d+|shifts/\d+/path|runs/finished|review|review/notice|shifts/\d+/correct|workers/\d+/add-shift)/|floors/\d+/plan|)$"
    r"|/api/v1/sites/north/($|(workload|shifts|timelines|workers|teams|assignments|shift-patterns|floors|anchors)/)"
    r"|/api/v1/sites/north/(roles|aliases|zones|overload|shift-feed|aisles|locations|jobs|job-shares|allocation)/"
    r"|/api/v1/sites/north/(briefing|board|costly-bins|zone-times|flows|heatmap|spaghetti|replay)/"
    r"|.*/(load|council-report|job-feed|line-feed)/"
    r"|/sites/north/(floor/|jobs/(?!mend))"
)
READ_BY_WORKERS = re.compile(
    r"/sites/north/((workers/\d+|shifts/\d+/path|runs/finished)/|floors/\d+/plan|)$"
    r"|/api/v1/sites/north/($|(workload|shifts|timelines|load|runs|worker-data)/)"
)
OWNED_BY_WORKERS = re.compile(
    r".*/(phone/(personalise/|activate/|answer/|connect/|disconnect/)?$|recordings/|personal-models/|email/|export/)|/api/.*/uploads/"
)
READ_BY_OBSERVERS = re.compile(
    r"/sites/north/(email/|workers/|runs/finished/|floors/\d+/plan|)$|/api/v1/sites/north/((workload|briefing)/)?$"
    r"|.*/(load|council-report)/"
    r"|.*/changes/(\d+/(effects/|days/)?)?$"
    r"|/sites/north/savings/((progress|slotting|batching|sequence|scenarios|scenarios/\d+|assumptions)/)?$"
    r"|/api/v1/sites/north/(savings|swaps|pick-sequence|scenarios|drop-offs)/"
)
PUBLIC = ("/login/", "/welcome/", "/push/")
WRITTEN_BY_MANAGERS = re.compile(
    r".*/(corrections|uncounted|plans|changes|done-proposals|email|savings|swaps|pick-sequence|batching-days|trips|scenarios)/"
    r"|.*/(drop-offs|bin-rules)/"
)
FOR_THE_WHOLE_SITE = re.compile(r".*/(assumptions|bins|drop-offs|bin-rules)/")
KIOSK = re.compile(r".*/(kiosk|hand-outs)/")
METHODS = ("get", "post", "put", "patch", "delete")
STRANGERS = ("north-colleague", "north-observer", "north-neighbour")
REFUSED = {403, 404, 405}


@pytest.fixture(scope="module")
def sites(django_db_setup, django_db_blocker):
    """The ids of two furnished sites, and a browser for each login. They are costly, so all routes share them."""
    with django_db_blocker.unblock(), transaction.atomic(), pytest.MonkeyPatch.context() as patch:
        patch.setattr("warehouse.runs.lease.RENEW_EVERY_S", 3600)
        north, south = furnish_two(Depot("north", "Europe/Berlin"))
        browsers = {login: Client() for login in WITHIN_A_SITE}
        for login in filter(None, browsers):
            browsers[login].force_login(User.objects.get(username=login))
        yield north, south, browsers
        transaction.set_rollback(True)


def statuses(browser, login, address):
    found, cookies = {}, deepcopy(browser.cookies)
    for method in METHODS:
        with transaction.atomic():
            response = getattr(browser, method)(address)
            body = response.getvalue()
            transaction.set_rollback(True)
        browser.cookies = deepcopy(cookies)
        found[method] = "login" if response.get("Location", "").startswith("/login/") else response.status_code
        if login and login.startswith("north"):
            assert b"of south" not in body
            assert login not in STRANGERS or not ANN.search(body)
    return found


def check_nobody(address, found, answers):
    if address.startswith(PUBLIC):
        assert found["get"] == (404 if re.search("/(sso|push)/", address) else 200)  # neither is set up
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


@pytest.mark.parametrize("route", list(routes()))
def test_each_role_gets_only_its_own(route, sites, db):
    north, _, browsers = sites
    address, answers = address_of(route, north), {}
    checks = WITHIN_A_SITE if "/north/" in address else BEHIND_THE_LOGIN
    for login, check in (ON_PUBLIC_PAGES if address.startswith(PUBLIC) else checks).items():
        try:
            answers[login] = statuses(browsers[login], login, address)
            check(address, answers[login], answers)
        except AssertionError as error:
            error.add_note(f"As {login or 'nobody'}, at {address}")
            raise


@pytest.mark.parametrize("route", [route for route in routes() if "pk>" in route])
def test_id_of_another_site_is_not_found_through_ones_own(route, sites, db):
    _, south, browsers = sites
    found = set(statuses(browsers["north-admin"], "north-admin", address_of(route, south)).values())
    assert 404 in found and found <= {404, 405}
