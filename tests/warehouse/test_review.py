import pytest
from django.test import Client

from tests.browsing import agreeing, fields_of
from tests.walks import pacing
from warehouse.accounts.models import User
from warehouse.members.roles import add_member
from warehouse.workforce import corrections
from warehouse.workforce.models import Assignment, Correction

PAGE = "/sites/north/review/?to=2026-03-02"
API = "/api/v1/sites/north/uncounted"


@pytest.fixture
def crew(depot):
    """Three tags move for half an hour. Ann has T1, and nobody knows which ones Bob and Cy had."""
    depot.traces(*(depot.fixes(tag, "2026-03-02 08:00", pacing(1800, hz=0.1)) for tag in ("T1", "T2", "T3")))
    hours = "2026-03-02 08:00,2026-03-02 08:30"
    depot.roster(f"A,{hours},T1,Ann,Picking", f"B,{hours},,Bob,Picking", f"C,{hours},,Cy,Picking")
    return depot


def press(client, button, ticked, **wearers):
    """Both are by tag."""
    page = client.get(PAGE)
    keys = {row.time.tag.code: row.key for name in ("unclaimed", "dismissed") for row in page.context[name]}
    fields = {name: value for name, value in fields_of(page, "rows").items() if name.startswith("worker-")}
    fields |= {f"worker-{keys[tag]}": code for tag, code in wearers.items()}
    return agreeing(client, PAGE, fields | {button: "", "rows": [keys[tag] for tag in ticked]})


def wearers():
    return dict(Assignment.objects.values_list("tag__code", "worker__code"))


def listed(client, query=""):
    return client.get(f"{API}/?to=2026-03-02{query}").json()


def test_only_ticked_rows_are_saved_so_a_cancelled_shift_stays_away(crew, admin):
    corrections.cancel(crew.site.shifts.get(worker__code="A"))
    assert "Ann had the tag, but that shift was cancelled" in admin.get(PAGE).text
    assert [row["worker"] for row in listed(admin) if row["tag"] == "T1"] == [None]
    assert press(admin, "claim", ["T2"], T1="A", T2="B", T3="C").status_code == 302
    assert wearers() == {"T1": "A", "T2": "B"} and not crew.site.shifts.filter(worker__code="A").exists()


def test_cancelled_shift_that_is_ticked_comes_back_with_its_author_until_that_is_withdrawn(crew, admin):
    corrections.cancel(crew.site.shifts.get(worker__code="A"))
    press(admin, "claim", ["T1"], T1="A")
    added = Correction.objects.get(cancelled=False)
    assert added.user.username == "ada" and crew.distances()["A"] > 0
    corrections.withdraw(added)
    assert "A" not in crew.distances()


@pytest.mark.parametrize(
    ("typed", "problems"),
    [
        ({"T2": "B", "T3": "b"}, {"T2": "two tags at the same time", "T3": "two tags at the same time"}),
        ({"T2": "B", "T3": "A"}, {"T3": "Ann wore tag T1"}),
        ({"T2": "B", "T3": "X"}, {"T3": "no worker with the id “X”"}),
        ({"T2": "A", "T3": ""}, {"T2": "Ann wore tag T1", "T3": "Say whose it is"}),
    ],
)
def test_refusal_marks_the_wrong_rows_and_keeps_all_input(crew, admin, typed, problems):
    page = press(admin, "claim", typed, **typed)
    rows, fields = {row.time.tag.code: row for row in page.context["unclaimed"]}, fields_of(page, "rows")
    assert {tag: fields[f"worker-{row.key}"][0] for tag, row in rows.items()} == typed and len(fields["rows"]) == 2
    assert {tag for tag, row in rows.items() if row.problem} == problems.keys()
    assert all(text in page.text for text in problems.values()) and wearers() == {"T1": "A"}


def test_two_tags_at_once_are_refused_over_rest_in_one_request_or_two(crew, admin):
    rows = [row | {"worker": "B"} for row in listed(admin)]
    assert "two tags" in admin.post(f"{API}/accept/", rows, "application/json").text
    assert admin.post(f"{API}/accept/", rows[:1], "application/json").status_code == 204
    assert "Bob wore tag T3" in admin.post(f"{API}/accept/", rows[1:], "application/json").text
    assert wearers() == {"T1": "A", "T3": "B"}


def test_rostered_tag_that_was_not_carried_is_no_obstacle(crew, admin):
    crew.roster("B,2026-03-02 08:00,2026-03-02 08:30,T9")
    press(admin, "claim", ["T2"], T2="B")
    assert crew.distances()["B"] > 0


def test_dismissal_is_taken_back_on_the_page_and_over_rest(crew, admin):
    before = listed(admin)
    press(admin, "dismiss", ["T2", "T3"])
    assert listed(admin) == [] and listed(admin, "&dismissed=true") == before
    press(admin, "restore", ["T3"])
    assert listed(admin) == before[:1]
    admin.post(f"{API}/restore/", before[1:], "application/json")
    assert listed(admin) == before and admin.get(PAGE).context["dismissed"] == []


def test_row_that_someone_else_dealt_with_is_not_reported_as_done(crew, admin):
    key = admin.get(PAGE).context["unclaimed"][0].key
    press(admin, "dismiss", ["T3"])
    assert "dealt with meanwhile" in admin.post(PAGE, {"claim": "", "rows": key, f"worker-{key}": "B"}).text


def test_team_leader_dismisses_and_restores_only_their_own_overtime(crew, admin):
    crew.traces(crew.fixes("T1", "2026-03-02 08:30", pacing(1800, hz=0.1)))
    add_member(crew.site, "lea", "manager", teams=crew.site.teams.all())
    leader = Client()
    leader.force_login(User.objects.get(username="lea"))
    press(admin, "dismiss", ["T2"])
    (row,) = listed(leader)
    assert leader.post(f"{API}/dismiss/", [row], "application/json").status_code == 204
    assert listed(leader) == [] and listed(leader, "&dismissed=true") == [row]
    assert leader.post(f"{API}/restore/", [row | {"tag": "T2"}], "application/json").status_code == 400
    leader.post(PAGE, {"restore": "", "rows": leader.get(PAGE).context["dismissed"][0].key})
    assert listed(leader) == [row]
