"""A login is one person's: inviting, changing and removing members."""

import re
from contextlib import nullcontext
from datetime import date

import pytest
from click.testing import CliRunner
from django.test import Client

from footwork.commands import setup
from tests.browsing import fields_of
from tests.depot import Depot
from warehouse.accounts.logins import set_email
from warehouse.accounts.models import Token, User
from warehouse.members.roles import add_member
from warehouse.sites.models import Membership

MEMBERS = "/sites/north/members/"


class Person:
    """A member with a session, a token and a password."""

    def __init__(self, site, username, role="manager", email="", **limits):
        self.password = add_member(site, username, role, **limits)
        self.user = User.objects.get(username=username)
        set_email(self.user, email)
        self.page = f"{MEMBERS}{self.user.memberships.get(site=site).pk}/"
        self.browser = Client()
        self.browser.force_login(self.user)
        self.program = Client(headers={"Authorization": f"Bearer {Token.issue(self.user, 'BI')}"})

    def ways_in(self, code="north"):
        login = Client().post("/login/", {"username": self.user.username, "password": self.password})
        works = {
            "session": self.browser.get(f"/sites/{code}/").status_code == 200,
            "token": self.program.get(f"/api/v1/sites/{code}/workload/").status_code == 200,
            "password": login.status_code == 302,
        }
        return {way for way in works if works[way]}


def invite(admin, username, email="", confirm=False):
    fields = {"username": username, "email": email, "role": "admin"}
    page = admin.post(MEMBERS, fields, follow=True)
    if confirm:
        return admin.post(MEMBERS, fields | {"same_person": page.context["form"].answer}, follow=True)
    return page


def roles():
    return dict(Membership.objects.filter(site__code="north").values_list("user__username", "role"))


@pytest.mark.parametrize("typed", ["maria", "Maria", "\N{FULLWIDTH LATIN SMALL LETTER M}aria"])
def test_members_username_cannot_be_invited(depot, admin, typed):
    Person(depot.site, "maria", email="maria@example.com")
    assert "already a member" in invite(admin, typed, "other@example.com", confirm=True).text
    assert roles() == {"ada": "admin", "maria": "manager"} and User.objects.count() == 2


def test_login_of_another_site_is_added_only_by_its_address_and_a_confirmation(admin):
    maria = Person(Depot("south", "UTC").site, "maria", email="maria@south.example")
    for email in "", "other@example.com":
        page = invite(admin, "maria", email, confirm=True)
        assert "is taken" in page.text and "south" not in page.text.lower()
    assert "confirm below" in invite(admin, "maria", "maria@south.example").text
    assert roles() == {"ada": "admin"}
    assert "log in as before" in invite(admin, "Maria", "maria@south.example", confirm=True).text
    assert maria.ways_in() == {"session", "token", "password"}


def test_confirmation_holds_for_one_login(admin):
    south = Depot("south", "UTC").site
    for name in "maria", "mario":
        Person(south, name)
    answer = invite(admin, "maria").context["form"].answer
    admin.post(MEMBERS, {"username": "mario", "role": "admin", "same_person": answer})
    assert answer and roles() == {"ada": "admin"}


@pytest.mark.parametrize("removed", ["on the page", "with its login left open"])
def test_nothing_of_a_removed_member_works_again(depot, admin, removed):
    maria = Person(depot.site, "maria", email="maria@example.com")
    if removed == "on the page":
        admin.post(f"{maria.page}delete/")
        assert maria.ways_in() == set()
    else:
        maria.user.memberships.all().delete()
    assert "confirm below" in invite(admin, "maria").text and "maria" not in roles()
    assert invite(admin, "maria", confirm=True).context["told"]["password"]
    assert roles()["maria"] == "admin" and maria.ways_in() == set()


@pytest.mark.parametrize("closed", [True, False])
def test_removed_members_address_can_be_used_again(depot, admin, closed):
    maria = Person(depot.site, "maria", email="lead@example.com")
    assert "Another login has" in invite(admin, "jo", "Lead@example.com").text and "jo" not in roles()
    if closed:
        admin.post(f"{maria.page}delete/")
    else:
        maria.user.memberships.all().delete()
    invite(admin, "jo", "lead@example.com")
    assert User.objects.get(email="lead@example.com").username == "jo"


def test_removal_from_one_site_leaves_the_other(depot, admin):
    maria = Person(depot.site, "maria")
    add_member(Depot("south", "UTC").site, "maria", "manager")
    Token.issue(maria.user, "North only", site=depot.site)
    admin.post(f"{maria.page}delete/")
    assert (maria.ways_in("north"), maria.ways_in("south")) == ({"password"}, {"session", "token", "password"})
    assert [token.name for token in maria.user.tokens.all()] == ["BI"]


def test_corrected_address_gets_the_invitation_and_the_first_link_ends(admin, settings, mailoutbox):
    settings.EMAIL_URL = "smtp://"
    invite(admin, "mo", "mo@exmaple.com")
    page = f"{MEMBERS}{Membership.objects.get(user__username='mo').pk}/"
    for _ in range(2):
        admin.post(page, fields_of(admin.get(page), "email") | {"email": "mo@example.com"})
    assert [each.to for each in mailoutbox] == [["mo@exmaple.com"], ["mo@example.com"]]
    links = [re.search(r"http\S+", each.body)[0] for each in mailoutbox]
    assert [Client().get(link, follow=True).context["validlink"] for link in links] == [False, True]


def test_two_admins_edit_one_member(depot, admin):
    mo, bea = Person(depot.site, "mo", email="mo@example.com"), Person(depot.site, "bea", "admin")
    opened = fields_of(admin.get(mo.page), "email")
    bea.browser.post(mo.page, fields_of(bea.browser.get(mo.page), "email") | {"role": "observer"})
    admin.post(mo.page, opened | {"email": "new@example.com"})
    assert (roles()["mo"], User.objects.get(username="mo").email) == ("observer", "new@example.com")
    assert "Someone else has changed" in admin.post(mo.page, opened | {"role": "admin"}).text
    assert roles()["mo"] == "observer"


def test_admin_changes_their_own_address_but_not_their_role(admin):
    page = f"{MEMBERS}{Membership.objects.get().pk}/"
    assert "another admin" in admin.post(page, {"role": "manager", "email": "ada@example.com"}).text
    admin.post(page, {"role": "admin", "email": "ada@example.com"})
    assert (roles(), User.objects.get().email) == ({"ada": "admin"}, "ada@example.com")


def test_member_whose_teams_are_gone_does_not_get_all_by_an_edit(depot, admin):
    mo = Person(depot.site, "mo", teams=[depot.site.teams.create(name="Gone")])
    depot.site.teams.all().delete()
    admin.post(mo.page, {"role": "observer", "email": "mo@example.com"})
    assert (roles()["mo"], mo.user.memberships.get().all_teams) == ("observer", False)


def test_reload_or_double_click_makes_one_token_and_resets_once(depot, admin):
    def shown_after(address, fields):
        return admin.get(admin.post(address, fields)["Location"]).context

    mo = Person(depot.site, "mo")
    fields = fields_of(admin.get("/account/"), "scope") | {"name": "Mine", "create_token": ""}
    secrets = {shown_after("/account/", fields)["secret"] for _ in range(2)}
    assert len(secrets) == Token.objects.filter(name="Mine").count() == 1
    assert secrets.pop() not in admin.get("/account/").text
    button = {"csrfmiddlewaretoken": fields["csrfmiddlewaretoken"]}
    (link,) = {shown_after(f"{mo.page}reset/", button)["told"]["link"] for _ in range(2)}
    assert link not in admin.get(MEMBERS).text and Client().get(link, follow=True).context["validlink"]


def test_leaver_is_told_why_nothing_opens(depot):
    ann = Person(depot.site, "ann", "worker", worker=depot.site.workers.create(code="A", left_on=date(2026, 3, 2)))
    page = ann.browser.get("/", follow=True)
    assert page.status_code == 200 and "ended with your last day there, 2 March 2026" in page.text
    assert ann.program.get("/api/v1/sites/").json()["results"] == []
    depot.site.workers.update(left_on=date(2099, 1, 1))
    assert ann.browser.get("/").url == "/sites/north/"


def logged_in_as(username, password):
    (browser := Client()).post("/login/", {"username": username, "password": password})
    return User.objects.filter(pk=browser.session.get("_auth_user_id")).values_list("username", flat=True).first()


def test_username_works_in_any_letter_case_and_stored_twins_stay_apart(depot):
    password = add_member(depot.site, "Ülkü", "manager")
    assert logged_in_as("ÜLKÜ", password) == "Ülkü"
    User.objects.create_user("ülkü", password="the other one's")
    assert (logged_in_as("Ülkü", password), logged_in_as("ülkü", "the other one's")) == ("Ülkü", "ülkü")
    assert logged_in_as("ülkü", password) is None


def test_guesses_in_other_letter_cases_count_together(depot):
    password = add_member(depot.site, "mo", "manager")
    for typed in ["Mo", "MO"] * 5:
        logged_in_as(typed, "a guess")
    assert logged_in_as("mo", password) is None


@pytest.fixture
def user_add(monkeypatch):
    monkeypatch.setattr(setup, "database", nullcontext)
    return lambda *arguments: CliRunner().invoke(setup.add_user, [*arguments, "--site", "north", "--role", "admin"])


def test_command_takes_no_login_over_without_a_confirmation(depot, user_add):
    Person(Depot("south", "UTC").site, "maria", email="maria@example.com")
    for arguments in ["Maria"], ["maria", "--email", "other@example.com"]:
        assert "--existing" in user_add(*arguments).stderr
    assert user_add("jo", "--email", "maria@example.com").exit_code and roles() == {}
    assert "keeps its password" in user_add("Maria", "--existing").stderr
    assert roles() == {"maria": "admin"} and User.objects.count() == 1


@pytest.mark.parametrize(("words", "found"), [("ANN@example", ["ann"]), ("observer", ["bob"]), ("none", [])])
def test_members_can_be_searched(depot, admin, words, found):
    Person(depot.site, "ann", email="ann@example.com"), Person(depot.site, "bob", "observer")
    assert [each.user.username for each in admin.get(MEMBERS, {"q": words}).context["members"]] == found
