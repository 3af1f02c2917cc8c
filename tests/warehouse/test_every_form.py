"""The rules for forms, on every page that there is."""

import pytest
from django import forms
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.browsing import posting_forms
from tests.furnished import addresses, furnish
from warehouse.accounts.models import User
from warehouse.web.editing import EditForm


@pytest.fixture
def pages(depot):
    """An admin's browser, and each page that it can open."""
    ids, browser = furnish(depot), Client()
    browser.force_login(User.objects.get(username="north-admin"))
    opened = {address: browser.get(address) for address in addresses(ids) if not address.startswith("/api/")}
    return browser, {address: page for address, page in opened.items() if page.status_code == 200 and page.context}


def test_no_form_acts_twice_or_edits_without_saying_what_it_showed(pages):
    browser, opened = pages
    repeated, edit_forms = 0, 0
    for address, page in opened.items():
        for form in context_of(page).values():
            if isinstance(form, forms.ModelForm) and form.instance.pk:
                assert isinstance(form, EditForm), (address, type(form))
            if isinstance(form, EditForm) and any(f'name="{field.html_name}"' in page.text for field in form):
                assert f'name="{form.add_prefix("shown")}"' in page.text, (address, type(form))
                edit_forms += 1
        for action, fields in posting_forms(page):
            if fields and action != "/logout/":
                repeated += send_twice(browser, action if action.startswith("/") else address + action, fields)
    assert repeated > 40 and edit_forms > 3


def context_of(page):
    return (page.context[0] if isinstance(page.context, list) else page.context).flatten()


def send_twice(browser, address, fields):
    """Whether it was answered without an error. The repeat must then touch nothing but its own record."""
    with transaction.atomic():
        first = browser.post(address, fields)
        with CaptureQueriesContext(connection) as queries:
            second = browser.post(address, fields)
        transaction.set_rollback(True)
    if first.status_code >= 400 or first.streaming:
        return False
    assert all("web_submission" in query["sql"] for query in queries), address
    assert (second.status_code, second.content) == (first.status_code, first.content), address
    return True
