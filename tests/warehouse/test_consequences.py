from functools import partial

import pytest

from tests.browsing import agreeing, asked, fields_of
from warehouse.workforce.changes import assign_tag
from warehouse.workforce.models import Worker

PAGES, API = "/sites/north/", "/api/v1/sites/north/"


def work(depot, *days):
    depot.roster(*(f"ann,2026-03-0{day} 08:00,2026-03-0{day} 08:10,t1,Ann,A" for day in days))
    upload = depot.traces(*(depot.walk("t1", f"2026-03-0{day} 08:01") for day in days))
    depot.analyse()
    return upload


@pytest.fixture
def ann(depot):
    work(depot, 2, 3, 4)
    return depot.site.workers.get(code="ann")


def archive(admin, worker):
    return admin.post(f"{PAGES}people/{worker.pk}/", {"archive": "", "last_day": "2026-03-02"})


def test_a_page_asks_before_it_removes_measured_shifts_and_does_it_once(depot, admin, ann):
    before, question = depot.figures(), archive(admin, ann)
    assert asked(question) == ["This removes 2 measured shifts (3 Mar 2026 to 4 Mar 2026)."]
    assert depot.figures() == before
    assert not depot.site.log.filter(act="changed").exists()
    assert "was archived" not in question.text + admin.get(f"{PAGES}people/").text
    answers = [admin.post(f"{PAGES}people/{ann.pk}/", fields_of(question, "agreed_to")) for _ in range(2)]
    assert [each.status_code for each in answers] == [302, 302]
    assert (len(depot.figures()), depot.site.log.filter(act="changed").count()) == (1, 1)


def test_it_asks_again_if_more_would_go_than_was_agreed(depot, admin, ann):
    question = archive(admin, ann)
    work(depot, 5)
    again = admin.post(f"{PAGES}people/{ann.pk}/", fields_of(question, "agreed_to"))
    assert asked(again) == ["This removes 3 measured shifts (3 Mar 2026 to 5 Mar 2026)."]
    assert len(depot.figures()) == 4


def test_undo_and_settings_say_what_they_change(depot, admin, ann):
    upload = work(depot, 5)
    assert asked(admin.post(f"{PAGES}uploads/{upload.pk}/undo/")) == ["This changes 1 measured shift (5 Mar 2026)."]
    form = fields_of(admin.get(f"{PAGES}settings/"), "riding_speed_mps")
    assert asked(admin.post(f"{PAGES}settings/", form | {"riding_speed_mps": 3})) == [
        "This changes 4 measured shifts (2 Mar 2026 to 5 Mar 2026)."
    ]
    assert admin.post(f"{PAGES}settings/", form | {"name": "Nord"}).status_code == 302


def test_another_minimum_coverage_asks_only_if_shifts_lie_between_the_two(depot, admin, ann):
    def save(percent, post=admin.post):
        form = fields_of(admin.get(f"{PAGES}settings/"), "min_coverage_percent")
        return post(f"{PAGES}settings/", form | {"min_coverage_percent": percent})

    shifts = "3 measured shifts (2 Mar 2026 to 4 Mar 2026)"  # a fifth of each was observed
    assert save(50).status_code == 302
    assert asked(save(10)) == [f"This gives {shifts} enough coverage for averages and rankings."]
    save(10, partial(agreeing, admin))
    assert asked(save(50)) == [f"This leaves {shifts} below the minimum coverage, and out of averages and rankings."]


def test_the_shift_that_a_page_is_about_needs_no_question(depot, admin, ann):
    address = f"{PAGES}shifts/{ann.shifts.first().pk}/correct/"
    form = fields_of(admin.get(address), "end") | {"end": "2026-03-02T08:02"}
    assert admin.post(address, form).status_code == 302
    assert admin.post(f"{PAGES}corrections/{ann.corrections.get().pk}/withdraw/").status_code == 302
    assert admin.post(address, {"cancel": ""}).status_code == 302


def test_naming_a_tags_wearer_loses_nothing_unless_shifts_are_left_to_nobody(depot, admin):
    depot.traces(*(depot.walk(tag, f"2026-03-0{day} 08:00", 20) for tag in ("t1", "t2") for day in (2, 4)))
    depot.analyse()
    Worker.objects.create(site=depot.site, code="bob")
    answer = admin.post(f"{API}assignments/", {"worker": "bob", "tag": "t1"})
    assert (answer["Measured-Shifts-Removed"], answer["Measured-Shifts-Changed"]) == ("0", "0")
    answer = admin.post(f"{API}assignments/", {"worker": "bob", "tag": "t2", "start": "2026-03-03", "own": True})
    assert answer["Measured-Shifts-Removed"] == "1"


def test_a_program_is_not_asked_but_told_and_can_try_first(depot, admin):
    depot.traces(depot.walk("t1", "2026-03-02 08:00", 20))
    assignment = assign_tag(Worker.objects.create(site=depot.site, code="bob"), "t1")
    before, address = depot.figures(), f"{API}assignments/{assignment.pk}/"
    answer = admin.delete(f"{address}?dry_run=true").json()
    assert (answer["dry_run"], answer["removed"], answer["first_date"]) == (True, 1, "2026-03-02")
    assert admin.delete(f"{address}?dry_run=perhaps").status_code == 400
    patched = admin.patch(f"{API}?dry_run=1", {"riding_speed_mps": 3}, "application/json")
    assert patched.json()["changed"] == 1
    assert depot.figures() == before
    assert not depot.site.log.filter(act="changed").exists()
    answer = admin.delete(address)
    assert (answer.status_code, answer["Measured-Shifts-Removed"]) == (204, "1")
