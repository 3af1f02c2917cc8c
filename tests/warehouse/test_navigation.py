import re

import pytest
from django.test import Client
from django.urls import reverse

from warehouse.accounts.models import User
from warehouse.config.urls import site_routes
from warehouse.members.roles import add_member
from warehouse.web.navigation import TABS, pages_in


def rows_of_tabs(client, address):
    """Each row's labels, with the current one in brackets."""
    rows = re.findall(r'<nav class="(?:sections|tabs|views)".*?</nav>', client.get(f"/sites/north/{address}").text)
    links = [re.findall(r'<a href=".*?"( aria-current="page")?>(.*?)</a>', row) for row in rows]
    return [", ".join(f"[{label}]" if current else label for current, label in row) for row in links]


def logged_in(depot, role):
    add_member(depot.site, role, role)
    client = Client()
    client.force_login(User.objects.get(username=role))
    return client


def test_every_tab_names_routes_that_exist_and_none_twice():
    pages = [page for tab in TABS for page in pages_in(tab)]
    named = [route for page in pages for route in (page.route, *page.details)]
    assert len(named) == len(set(named)) and set(named) <= {route.name for route in site_routes}
    assert all(reverse(page.route, args=["north"]) for page in pages)


def test_manager_has_five_tabs_and_sees_where_a_page_lies(depot):
    assert rows_of_tabs(logged_in(depot, "manager"), "floor/zones/") == [
        "Overview, Now, People, [Work], Improve",
        "Jobs, Routes, [Floor], Plans",
        "Heatmaps, [Zones], Replay",
    ]


@pytest.mark.parametrize(
    ("role", "tabs"),
    [("observer", "Overview, People, [Improve]"), ("admin", "Overview, Now, People, Work, [Improve], Admin")],
)
def test_tabs_are_those_that_the_role_may_open(depot, role, tabs):
    assert rows_of_tabs(logged_in(depot, role), "changes/") == [tabs, "Savings, [Changes]"]
