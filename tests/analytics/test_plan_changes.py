from datetime import date, timedelta

import pytest
from django.utils import timezone

from analytics.allocation.models import Plan
from tests.browsing import fields_of

PLANS, API = "/sites/north/plans/", "/api/v1/sites/north/plans/"
DAY = timezone.now().date() + timedelta(days=3)
NEXT_DAY = DAY + timedelta(days=1)


@pytest.fixture
def page(depot, admin):
    """Of a draft with four jobs for Ann and Bob. On the next day, Bob and Cy work."""
    shifts = ("A", "Ann", DAY, 16), ("B", "Bob", DAY, 16), ("B", "Bob", NEXT_DAY, 12), ("C", "Cy", NEXT_DAY, 14)
    depot.roster(*(f"{code},{day} 08:00,{day} {end}:00,,{name}," for code, name, day, end in shifts))
    depot.add("jobs", "job,location,time\n" + "\n".join(f"Job{number},L{number}," for number in range(4)))
    return propose(admin, DAY)


def propose(admin, day):
    return f"{PLANS}{admin.post(API, {'date': day}, 'application/json').json()['id']}/"


def moved(fields, job, worker):
    workers = dict(zip(fields["job"], fields["worker"], strict=True)) | {job: worker}
    return fields | {"worker": list(workers.values())}


def owners():
    return dict(Plan.objects.first().jobs.values_list("code", "seat__worker__code"))


def approve_as_shown(admin, page):
    shown = admin.get(page)
    return admin.post(page, fields_of(shown, "job") | {"approve": " ".join(shown.context["to_confirm"])}, follow=True)


def test_approving_from_an_older_page_keeps_anothers_move(admin, page):
    first, second = fields_of(admin.get(page), "job"), fields_of(admin.get(page), "job")
    admin.post(page, moved(first, "Job0", ""))
    admin.post(page, second | {"approve": ""})
    assert Plan.objects.get().approved_at and owners()["Job0"] is None


def test_moving_the_same_job_shows_a_conflict_and_keeps_the_input(admin, page):
    fields, other = fields_of(admin.get(page), "job"), "B" if owners()["Job0"] == "A" else "A"
    admin.post(page, moved(fields, "Job0", ""))
    refused = admin.post(page, moved(moved(fields, "Job0", other), "Job1", ""))
    assert "changed this to “Nobody”" in refused.text and owners()["Job1"]
    admin.post(page, fields_of(refused, "job"))
    assert (owners()["Job0"], owners()["Job1"]) == (other, None)


def test_link_saves_a_changed_row_and_then_leads_on(admin, page):
    fields = moved(fields_of(admin.get(page), "job"), "Job0", "")
    assert admin.post(page, fields | {"then": f"{page}?page=2"}).url == f"{page}?page=2"
    assert owners()["Job0"] is None
    download = f"/api/v1{page}jobs/?format=csv"
    assert admin.post(page, fields | {"then": download}, follow=True).context["download"] == download
    assert admin.get(page).context["download"] is None
    assert admin.post(page, fields | {"then": "//example.org/"}).url == page


def test_plan_that_was_overtaken_says_so_before_it_is_approved(depot, admin, page):
    older = fields_of(admin.get(page), "job")
    depot.add("jobs", "job,worker,location,time\nJob0,A,L0,2026-03-02 08:00")
    depot.site.jobs.filter(code="Job1").delete()
    leaver = owners()["Job2"]
    depot.site.workers.filter(code=leaver).update(left_on=DAY - timedelta(days=1))
    refused = admin.post(page, older | {"approve": ""}, follow=True)
    assert [each.kind for each in refused.context["outdated"]] == ["done", "cancelled", "worker_left"]
    assert not Plan.objects.get().approved_at
    approve_as_shown(admin, page)
    assert Plan.objects.get().approved_at
    assert owners().keys() == {"Job2", "Job3"} and leaver not in owners().values()


def test_same_jobs_for_the_next_day_need_confirming(admin, page):
    approve_as_shown(admin, page)
    address = f"/api/v1{propose(admin, NEXT_DAY)}approve/"
    assert admin.post(address).json()["errors"][0]["code"] == "planned_twice"
    assert admin.post(address, {"confirm": True}, "application/json").json()["approved_at"]


def test_jobs_left_over_from_a_past_day_are_named_but_need_no_confirming(admin, page):
    approve_as_shown(admin, page)
    Plan.objects.update(date=date(2026, 3, 2))
    address = f"/api/v1{propose(admin, DAY)}"
    assert [each["kind"] for each in admin.get(address).json()["outdated"]] == ["left_over"]
    assert admin.post(f"{address}approve/").json()["approved_at"]


@pytest.mark.parametrize(("bobs_hours", "expected"), [("8", 4), ("3", 3)])
def test_typed_date_counts_with_its_own_crew_and_the_hours_that_were_typed(depot, admin, page, bobs_hours, expected):
    fields = fields_of(admin.get(f"{PLANS}?date={DAY}&shift="), "relief")
    typed = {"date": NEXT_DAY, "shift": "", f"hours_{depot.site.workers.get(code='B').pk}": bobs_hours}
    admin.post(f"{PLANS}?date={DAY}&shift=", fields | typed)
    plan = Plan.objects.first()
    assert (plan.date, dict(plan.seats.values_list("worker__code", "hours"))) == (NEXT_DAY, {"B": expected, "C": 6})


def test_share_of_their_hours_is_a_share(admin, page):
    row = admin.get(page).context["loads"][0]
    assert row["share_of_hours"] == pytest.approx(row["seconds"] / (8 * 3600), abs=1e-4)


def test_plans_says_that_the_open_jobs_are_all_planned(admin, page):
    approve_as_shown(admin, page)
    assert "4 open jobs are in an approved plan" in admin.get(f"{PLANS}?date={DAY}").text


def test_job_is_found_in_any_letter_case(admin, page):
    assert admin.get("/api/v1/sites/north/jobs/?code=JOB1").json()["results"][0]["code"] == "Job1"
    assert [job.code for job in admin.get("/sites/north/jobs/all/?q=job1").context["found"]] == ["Job1"]
