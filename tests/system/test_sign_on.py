"""Single sign-on against oidc-provider, an OpenID Certified server. `npm ci` in provider/ installs it."""

import re
from pathlib import Path

import pytest

from tests.system.services import Service, free_port
from tests.system.visitor import Visitor

pytestmark = pytest.mark.services


class Provider(Service):
    def __init__(self, folder, port, redirect_uri):
        self.port = port
        super().__init__(["node", Path(__file__).parent / "provider/server.mjs", port, redirect_uri], folder / "op.log")


def test_members_sign_on_and_nobody_else(footwork):
    def sign_on(name):
        """The page on which someone arrives who has logged in at the provider, and agreed there."""
        with Visitor(server) as visitor:
            page = visitor.open("/login/sso/?next=/sites/north/timelines/")
            for fields in {"prompt": "login", "login": name, "password": "any"}, {"prompt": "consent"}:
                page = visitor.post(re.search(r'<form [^>]*action="([^"]+)"', page.text)[1], fields)
            return page

    port = free_port()
    footwork.env |= {"OIDC_ISSUER": f"http://127.0.0.1:{port}", "NO_PROXY": "127.0.0.1"}
    footwork.env |= {"OIDC_CLIENT_ID": "footwork", "OIDC_CLIENT_SECRET": "for-tests"}
    footwork("site", "add", "north", "--timezone", "UTC")
    _, server, password = footwork.serve()
    provider = footwork.enter_context(Provider(footwork.folder, port, f"{server}/login/sso/return/"))
    admin = footwork.enter_context(Visitor(server))
    admin.log_in("admin", password)
    for name in "mo", "unverified":
        members = admin.submit("/sites/north/members/", username=name, email=f"{name}@example.com", role="manager")

    for _ in range(2):  # by the address, which this provider gives only at UserInfo, and then by the provider's id
        page = sign_on("mo")
        assert page.url == f"{server}/sites/north/timelines/" and ">mo</a>" in page.text
    remove = re.search(r'action="([^"]+/delete/)"', members.text)[1]
    admin.post(server + remove, {"csrfmiddlewaretoken": admin.cookies["csrftoken"]})
    for name in "mo", "unverified", "stranger":
        assert "No login here has your verified email address" in sign_on(name).text
    provider.kill()
    assert "out of reach" in admin.open("/login/sso/").text
