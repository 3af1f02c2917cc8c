"""Load over months. The limits are 15 km a shift and 60 km a week."""

import pytest

from analytics.privacy.one_worker import erase
from analytics.undoing.uploads import undo
from tests.clients import pick_for_clients
from tests.months import crew, work
from warehouse.members.roles import add_member
from warehouse.sites.models import Site
from warehouse.workforce.changes import save_site

PAGE, API = "/sites/north/load/", "/api/v1/sites/north/load/"


def figures(client, names, **filters):
    return [tuple(row[name] for name in names.split()) for row in client.get(API, filters).json()["results"]]


def log_in(client, site, role, **options):
    add_member(site, "mo", role, **options)
    client.force_login(site.memberships.get(user__username="mo").user)
    return client


def test_weeks_are_set_against_the_limit_as_on_the_overload_page(depot, admin):
    work(depot.site, "ann", [13] * 5 + [0, 0] + [12] * 5)
    work(depot.site, "bob", [16, 8], "Blue")
    names = "week workers mean_week_m furthest_week_m workers_over heavy_days"
    assert figures(admin, names) == [("2026-03-02", 2, 44_500, 65_000, 1, 1), ("2026-03-09", 1, 60_000, 60_000, 0, 0)]
    assert figures(admin, "team distance_m", group_by="team") == [("Blue", 24_000), ("Red", 125_000)]
    overload = admin.get("/api/v1/sites/north/overload/?from=2026-03-02&to=2026-03-15").json()["results"]
    assert figures(admin, "worker weeks_over heavy_days", group_by="worker") == [
        (row["worker"], row["weeks_over"], row["shifts_over"]) for row in overload
    ]


def test_weeks_in_which_the_data_begin_or_end_do_not_lower_the_average(depot, admin):
    work(depot.site, "ann", [0, 0, 10, 10, 10, 0, 0] + [10] * 5 + [0, 0] + [10] * 4)
    assert figures(admin, "distance_m mean_week_m") == [(30_000, None), (50_000, 50_000), (40_000, None)]
    work(depot.site, "ann", [0, 0, 0, 0, 12], week=2)
    assert figures(admin, "mean_week_m", group_by="worker") == [(51_000,)]


def test_sites_first_two_days_are_no_week(depot, admin):
    work(depot.site, "ann", [10, 10])
    assert figures(admin, "distance_m mean_week_m") == [(20_000, None)]
    work(depot.site, "ann", [0, 0, 10, 10, 10])
    assert figures(admin, "distance_m mean_week_m") == [(50_000, 50_000)]


def test_run_goes_on_into_the_next_week_and_a_day_off_ends_it(depot, admin):
    work(depot.site, "ann", [16, 16, 0, 16, 15, 16, 16, 16, 16])
    names = "heavy_days heavy_days_in_runs longest_run_days longest_run_from"
    assert figures(admin, names) == [(5, 2, 4, "2026-03-07"), (2, 2, 4, "2026-03-07")]


def test_gaps_count_towards_the_limit_and_noise_does_not(depot, admin):
    work(depot.site, "gappy", [16] * 4, coverage=0.5)
    work(depot.site, "noisy", [30] * 4, reliable=False)
    assert figures(admin, "worker weeks_over heavy_days mean_week_m distance_m at_least", group_by="worker") == [
        ("gappy", 1, 4, None, 64_000, True),
        ("noisy", 0, 0, None, None, True),
    ]
    assert admin.get(PAGE).status_code == 200


def test_week_counts_whole_whatever_the_dates_and_filters(depot, admin):
    work(depot.site, "ann", [14] * 3)
    work(depot.site, "ann", [0, 0, 0, 14, 14], "Blue")
    assert figures(admin, "distance_m weeks_over", team="Blue", to="2026-03-02") == [(70_000, 1)]


def test_kilograms_are_a_lower_bound_where_lines_have_no_weight(depot, admin):
    work(depot.site, "ann", [9, 9], kg=300)
    work(depot.site, "bob", [8], kg=100, weighed_lines=4)
    work(depot.site, "cy", [7])
    assert figures(admin, "weight_kg kg_per_shift weighed_share", group_by="worker") == [
        (600, 300, 1),
        (100, 100, 0.4),
        (None, None, None),
    ]
    assert "80\N{NO-BREAK SPACE}% of the lines have a known weight" in admin.get(PAGE).text


def test_kilograms_outlast_their_jobs_and_follow_undoing_and_erasing(depot, admin):
    upload = pick_for_clients(depot)
    undo(upload)
    depot.analyse()
    assert figures(admin, "weight_kg") == [(None,)]
    pick_for_clients(depot)
    Site.objects.update(keep_fixes_days=2, keep_timelines_days=2)
    depot.analyse()
    assert not depot.site.jobs.exists() and figures(admin, "workers weight_kg") == [(2, 16.5)]
    erase(depot.site.workers.get(code="A"))
    assert figures(admin, "workers weight_kg") == [(1, 4)]


def test_manager_of_one_team_and_a_worker_see_only_their_own(depot, client):
    ann = work(depot.site, "ann", [10] * 14)
    work(depot.site, "bob", [12] * 14, "Blue")
    log_in(client, depot.site, "manager", teams=[ann.team])
    assert figures(client, "worker", group_by="worker") == [("ann",)] and "bob" not in client.get(PAGE).text
    log_in(client, depot.site, "worker", worker=ann)
    assert figures(client, "team distance_m", group_by="team") == [("Red", 140_000)]
    assert "2 of 2 weeks were over the limit" in client.get(f"/sites/north/workers/{ann.pk}/").text


def test_pseudonyms_hide_names_and_ids_also_from_the_search(depot, admin):
    ann = work(depot.site, "ann", [16] * 5)
    depot.site.shows = "pseudonyms"
    save_site(depot.site)
    ((worker_id,),) = figures(admin, "worker_id", group_by="worker")
    assert worker_id != ann.pk and "Name ann" not in admin.get(PAGE).text + admin.get(API, {"group_by": "worker"}).text
    assert not admin.get(PAGE, {"q": "Name ann"}).context["page"]


def test_team_totals_have_nothing_of_one_person(depot, client):
    crew(depot.site, "Red", 5, [16] * 5, kg=100)
    crew(depot.site, "Blue", 4)
    log_in(client, depot.site, "observer")
    names = "team mean_week_m furthest_week_m workers_over heavy_days weight_kg"
    assert figures(client, names, group_by="team") == [("Red", 80_000, None, None, None, None)]
    assert {client.get(API, each).status_code for each in ({"group_by": "worker"}, {"worker": "Red0"})} == {403}
    (month,) = client.get("/api/v1/sites/north/workload/?group_by=month").json()["results"]
    assert month["distance_m"] == 400_000
    page = client.get(PAGE, {"worker": "Red1"})
    assert page.context["total"].workers == 5 and "Name Red" not in page.text


@pytest.mark.parametrize("withheld_km", [10, 30])
def test_withheld_days_neither_lighten_a_teams_week_nor_show_in_it(depot, client, withheld_km):
    crew(depot.site, "Red", 4, [10, 10, 10, withheld_km, withheld_km])
    work(depot.site, "part-timer", [10, 10, 10])
    log_in(client, depot.site, "observer")
    assert figures(client, "distance_m mean_week_m") == [(150_000, 46_000)]


@pytest.mark.parametrize("query", ["group_by=day", "from=soon", "from=2026-03-09&to=2026-03-02", "team=Nobody"])
def test_bad_question_is_refused(depot, admin, query):
    work(depot.site, "ann", [10])
    assert admin.get(f"{API}?{query}").status_code == 400


@pytest.mark.parametrize("query", ["", "from=0001-01-01", "to=0001-01-02", "from=9999-12-30", "to=9999-12-31"])
def test_no_dates_break_anything(depot, admin, query):
    addresses = PAGE, API, "/api/v1/sites/north/council-report/"
    assert {admin.get(f"{address}?{query}").status_code for address in addresses} <= {200, 400}
