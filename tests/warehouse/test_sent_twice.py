from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.utils import timezone

from tests.browsing import fields_of
from warehouse.accounts.models import Token, User
from warehouse.web.idempotency import delete_old_submissions
from warehouse.web.models import Submission
from warehouse.web.shown_once import clear_shown_once_cookie, redirect_showing, shown_once

SETTINGS, UPLOADS, TEAMS = "/sites/north/settings/", "/sites/north/uploads/", "/api/v1/sites/north/teams/"


def new_token(admin):
    return fields_of(admin.get("/account/"), "scope") | {"name": "BI", "create_token": ""}


def test_repeat_gets_the_first_answer_and_a_fresh_page_acts_again(admin):
    fields = new_token(admin)
    first, second = admin.post("/account/", fields), admin.post("/account/", fields)
    assert Token.objects.count() == 1
    assert (second.status_code, second.content) == (first.status_code, first.content)
    assert second.cookies.output() == first.cookies.output()
    admin.post("/account/", new_token(admin))
    assert Token.objects.count() == 2


def test_corrected_form_acts(admin):
    fields = new_token(admin)
    admin.post("/account/", fields | {"name": ""})
    admin.post("/account/", fields)
    assert Token.objects.count() == 1


def test_simultaneous_repeats_act_once(transactional_db, admin):
    fields, together = new_token(admin), Barrier(3)

    def send(_):
        browser = Client()
        browser.cookies.update(admin.cookies)
        together.wait()
        try:
            return browser.post("/account/", fields).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(send, range(3)))) == 1
    assert Token.objects.count() == 1


def test_file_is_received_once_but_another_of_its_name_is_received(depot, admin):
    fields = fields_of(admin.get(UPLOADS), "kind") | {"kind": "workers", "preview": ""}
    for text in b"id,name\n1,Ann\n", b"id,name\n1,Ann\n", b"id,name\n1,Bob\n":
        admin.post(UPLOADS, fields | {"file": SimpleUploadedFile("workers.csv", text)})
    assert [upload.size for upload in depot.site.uploads.all()] == [14, 14]


def test_submissions_expire(admin):
    admin.post("/account/", new_token(admin))
    delete_old_submissions(timezone.now() + timedelta(hours=23))
    assert Submission.objects.count() == 1
    delete_old_submissions(timezone.now() + timedelta(hours=25))
    assert not Submission.objects.exists()


def test_idempotency_key_repeats_the_answer_and_refuses_another_body(depot, admin):
    secret = Token.issue(User.objects.get(username="ada"), "WMS")

    def send(name, key):
        headers = {"Authorization": f"Bearer {secret}", "Idempotency-Key": key}
        return Client().post(TEAMS, {"name": name}, "application/json", headers=headers)

    assert send("", "1").status_code == 400
    first, second = send("Dock", "1"), send("Dock", "1")
    assert (second.status_code, second.json()) == (201, first.json())
    assert send("Yard", "1").json()["errors"][0]["code"] == "key_reused"
    assert send("Yard", "2").status_code == 201


def test_secret_is_shown_once_and_only_at_its_page(rf, admin):
    def get(path):
        request = rf.get(path)
        request.user = User.objects.get(username="ada")
        return request

    rf.cookies = redirect_showing(get("/"), {"secret": "s"}, "account").cookies
    assert shown_once(get("/sites/")) == {}
    request = get("/account/")
    assert shown_once(request) == {"secret": "s"}
    rf.cookies = clear_shown_once_cookie(lambda _: admin.get("/account/"))(request).cookies
    assert shown_once(get("/account/")) == {}


def test_edit_keeps_a_newer_change_to_another_field(depot, admin):
    mine = fields_of(admin.get(SETTINGS), "units")
    admin.post(SETTINGS, fields_of(admin.get(SETTINGS), "units") | {"name": "Theirs"})
    assert admin.post(SETTINGS, mine | {"min_coverage_percent": 61}).status_code == 302
    depot.site.refresh_from_db()
    assert (depot.site.name, depot.site.min_coverage_percent) == ("Theirs", 61)


def test_choosing_a_period_on_an_old_page_does_not_bring_the_names_back(depot, admin):
    address = "/sites/north/privacy/"
    mine = fields_of(admin.get(address), "shows")
    admin.post(address, fields_of(admin.get(address), "shows") | {"shows": "pseudonyms"})
    assert admin.post(address, mine | {"keep_fixes_days": 30}).status_code == 302
    depot.site.refresh_from_db()
    assert (depot.site.shows, depot.site.keep_fixes_days) == ("pseudonyms", 30)


def test_conflict_shows_the_other_value_keeps_the_input_and_can_be_overridden(depot, admin):
    mine = fields_of(admin.get(SETTINGS), "units")
    admin.post(SETTINGS, mine | {"name": "Theirs", "riding_speed_mps": 3})
    refused = admin.post(SETTINGS, mine | {"name": "Mine", "min_coverage_percent": 61})
    assert "changed this to “Theirs”" in refused.text
    depot.site.refresh_from_db()
    assert depot.site.name == "Theirs"
    admin.post(SETTINGS, fields_of(refused, "units"))
    depot.site.refresh_from_db()
    assert (depot.site.name, depot.site.min_coverage_percent, depot.site.riding_speed_mps) == ("Mine", 61, 3)


def test_untouched_field_is_not_rounded_to_what_the_page_shows(depot, admin):
    admin.patch("/api/v1/sites/north/", {"nightly_at": "02:30:15"}, "application/json")
    admin.post(SETTINGS, fields_of(admin.get(SETTINGS), "units") | {"name": "Mine"})
    depot.site.refresh_from_db()
    assert (depot.site.name, str(depot.site.nightly_at)) == ("Mine", "02:30:15")


@pytest.mark.django_db
def test_ended_session_sends_the_whole_window_to_the_login_page(client):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/sites/north/?team=1"}
    response = client.get("/sites/north/overload/", headers=headers)
    assert response["HX-Redirect"] == "/login/?next=/sites/north/%3Fteam%3D1"
    assert not response.content


@pytest.mark.django_db
def test_button_pressed_after_the_session_ended_leads_back_to_its_page(client):
    response = client.post(f"{UPLOADS}1/undo/", headers={"Referer": f"http://testserver{UPLOADS}1/"})
    assert response.url == f"/login/?next={UPLOADS}1/"
