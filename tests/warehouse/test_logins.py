"""Invitations, throttling, scoped tokens and single sign-on."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.test import Client
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

from tests.depot import Depot
from warehouse.accounts.models import Token, User
from warehouse.members.roles import add_member

MEMBERS = "/sites/north/members/"
CHOSEN = {"new_password1": "long enough to do", "new_password2": "long enough to do"}
KEY, FORGED = (RSAKey.generate_key(parameters={"kid": "1"}) for _ in range(2))


def test_invited_member_chooses_a_password_once(admin, settings, mailoutbox):
    settings.EMAIL_URL = "smtp://"
    admin.post(MEMBERS, {"username": "mo", "email": "mo@example.com", "role": "observer"})
    link, browser = re.search(r"http\S+", mailoutbox[0].body)[0], Client()
    assert browser.post(browser.get(link).url, CHOSEN, follow=True).context["site"].code == "north"
    assert not Client().get(link).context["validlink"]


def test_reset_ends_sessions_and_cannot_take_over_a_login_with_rights_elsewhere(depot, admin):
    add_member(depot.site, "mo", "manager")
    (browser := Client()).force_login(mo := User.objects.get(username="mo"))
    reset = f"{MEMBERS}{mo.memberships.get().pk}/reset/"
    assert "/welcome/" in admin.post(reset, follow=True).context["told"]["link"]
    assert browser.get("/sites/north/").url.startswith("/login/")
    add_member(Depot("south", "UTC").site, "mo", "admin")
    refused = admin.post(reset, follow=True)
    assert "rights elsewhere" in refused.text and not refused.context["told"]
    admin.post(reset.removesuffix("reset/"), {"role": "manager", "email": "a@example.com"})
    assert User.objects.get(username="mo").email == ""


def test_guessing_locks_one_name_and_not_the_warehouses_address(depot):
    passwords = {name: add_member(depot.site, name, "manager") for name in ("mo", "jo")}
    for _ in range(10):
        Client().post("/login/", {"username": "mo", "password": "a guess"})
    tried = [Client().post("/login/", {"username": name, "password": own}) for name, own in passwords.items()]
    assert [each.status_code for each in tried] == [429, 302]


@pytest.mark.parametrize(
    ("proxies", "guesser", "owner", "status"),
    [
        (0, "192.0.2.{}", "192.0.2.200", 429),
        (1, "192.0.2.{}, 192.0.2.100", "192.0.2.200", 302),
        (1, "192.0.2.{}, 192.0.2.100", "192.0.2.200, 192.0.2.100", 429),
        (1, "192.0.2.100:500{}", "192.0.2.100:6000", 429),
        (1, "[2001:db8::1]:500{}", "2001:db8::1", 429),
        (1, "::ffff:192.0.2.100", "::ffff:192.0.2.200", 302),
        (1, "unknown{}", "nonsense", 429),
        (2, "192.0.2.100, 10.0.0.1", "192.0.2.200, 10.0.0.1", 302),
    ],
)
def test_lockout_goes_by_the_address_that_our_own_proxy_saw(depot, settings, proxies, guesser, owner, status):
    def log_in(password, forwarded):
        return Client().post("/login/", {"username": "mo", "password": password}, HTTP_X_FORWARDED_FOR=forwarded)

    settings.PROXIES, password = proxies, add_member(depot.site, "mo", "manager")
    for number in range(10):
        log_in("a guess", guesser.format(number))
    assert log_in(password, owner).status_code == status


def test_token_for_one_site_reaches_no_other_and_its_admin_revokes_it(depot, admin):
    for site in depot.site, Depot("south", "UTC").site:
        add_member(site, "mo", "manager")
    secret = Token.issue(User.objects.get(username="mo"), "BI", "read", depot.site)
    program = Client(headers={"Authorization": f"Bearer {secret}"})
    assert [program.get(f"/api/v1/sites/{code}/workload/").status_code for code in ("north", "south")] == [200, 404]
    admin.post(f"/sites/north/tokens/{Token.objects.get().pk}/revoke/")
    assert program.get("/api/v1/sites/north/workload/").status_code == 401


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server.issuer
        if self.path == "/userinfo" and self.headers["Authorization"] == "Bearer a":
            self.answer(self.server.userinfo)
            return
        endpoints = ["authorization", "token", *(["userinfo"] if self.server.userinfo else [])]
        about = {"issuer": issuer, **{f"{name}_endpoint": f"{issuer}/{name}" for name in endpoints}}
        self.answer(KeySet([KEY]).as_dict() if self.path == "/keys" else about | {"jwks_uri": f"{issuer}/keys"})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer({"access_token": "a", "token_type": "Bearer", "id_token": self.server.id_token})

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def sign_on(depot, settings, monkeypatch):
    """Who is logged in after the provider has vouched with these claims."""

    def attempt(key=KEY, userinfo=None, **given):
        server.userinfo = userinfo
        browser, now = Client(), int(time.time())
        asked = dict(parse_qsl(urlsplit(browser.get("/login/sso/?next=//example.com/").url).query))
        claims = {"iss": server.issuer, "aud": "footwork", "iat": now, "exp": now + 60, "nonce": asked["nonce"]}
        claims |= {"sub": "1", "email": "Mo@example.com", "email_verified": True}
        claims = {name: value for name, value in (claims | given).items() if value is not None}
        server.id_token = jwt.encode({"alg": "RS256", "kid": "1"}, claims, key)
        assert browser.get(f"/login/sso/return/?code=c&state={asked['state']}").url in ("/", "/login/")
        return User.objects.filter(pk=browser.session.get("_auth_user_id")).values_list("username", flat=True).first()

    add_member(depot.site, "mo", "manager")
    User.objects.update(email="mo@example.com")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings.OIDC_ISSUER = server.issuer = f"http://127.0.0.1:{server.server_port}"
        settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = "footwork", "secret"
        yield attempt
        server.shutdown()


def test_single_sign_on_binds_a_login_to_the_first_holder_of_its_address(sign_on):
    assert sign_on() == sign_on(email="married@example.com") == "mo"
    assert sign_on(sub="2") is None


@pytest.mark.parametrize(
    ("userinfo", "user"),
    [
        ({"sub": "1", "email": "mo@example.com", "email_verified": True}, "mo"),
        ({"sub": "2", "email": "mo@example.com", "email_verified": True}, None),
        ({"email": "mo@example.com", "email_verified": True}, None),
        ({"sub": "1", "email": "mo@example.com", "email_verified": False}, None),
        ({"sub": "1", "email": "mo@example.com"}, None),
    ],
)
def test_single_sign_on_asks_userinfo_for_an_address_that_the_token_lacks(sign_on, userinfo, user):
    assert sign_on(userinfo=userinfo, email=None, email_verified=None) == user


@pytest.mark.parametrize(
    "wrong",
    [
        {"key": FORGED},
        {"email_verified": False},
        {"email": "nobody@example.com"},
        {"aud": "another"},
        {"iss": "https://example.com"},
        {"nonce": "replayed"},
        {"exp": 1},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
def test_single_sign_on_refuses(sign_on, wrong):
    assert sign_on(**wrong) is None
