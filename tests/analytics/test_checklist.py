from analytics.alignment import decisions
from analytics.alignment.upkeep import align_now
from analytics.onboarding.checklist import Checklist
from tests.aligning import add_jobs, add_traces
from tests.depot import ignore
from warehouse.members.roles import add_member

PAGE = "/sites/north/checklist/"


def states(depot):
    return " ".join(step.state for step in Checklist(depot.site).to_routes)


def test_checklist_follows_a_site_from_two_files_to_routes(admin, depot):
    assert states(depot) == "missing missing missing missing missing"
    assert "every 1s" not in admin.get(PAGE).text
    add_traces(depot)
    assert Checklist(depot.site).next_step.title == "Jobs from your WMS"
    add_jobs(depot, clock_s=3600)
    assert states(depot) == "done done coming coming missing" and "every 1s" in admin.get(PAGE).text
    align_now(depot.site, "Test", ignore)
    assert states(depot) == "done done found found missing"
    assert "the tags of 3 WMS users" in admin.get(PAGE).text
    assert "/sites/north/findings/" in admin.get("/sites/north/review/notice/?from=2026-03-02").text
    decisions.accept_sure(depot.site, link_people=True, map_is_true=False)
    assert states(depot) == "done done done done coming"
    depot.analyse()
    assert states(depot) == "done done done done done"


def test_files_that_do_not_belong_together_are_said_to(admin, depot):
    add_traces(depot)
    add_jobs(depot, day=5)
    align_now(depot.site, "Test", ignore)
    reason = Checklist(depot.site).nothing_found
    assert reason and reason.split("'")[0] in admin.get(PAGE).text
    assert states(depot) == "done done missing missing missing"


def test_positions_that_expire_at_once_are_named_as_the_cause(admin, depot):
    depot.site.keep_fixes_days = 7
    depot.site.save()
    depot.traces(depot.walk("T1", "2026-03-02 08:00"))
    depot.analyse()
    assert "older than this site keeps them" in admin.get(PAGE).text


def test_only_an_admin_of_an_empty_site_lands_on_the_checklist(admin, depot):
    assert admin.get("/").url == PAGE
    add_member(depot.site, "mia", "manager")
    admin.force_login(depot.site.memberships.get(user__username="mia").user)
    assert admin.get("/").url == "/sites/north/"
    depot.traces(depot.walk("T1", "2026-03-02 08:00"))
    admin.force_login(depot.site.memberships.get(user__username="ada").user)
    assert admin.get("/").url == "/sites/north/"
