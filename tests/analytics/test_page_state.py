"""A dashboard's state is its address: its forms, links and downloads all keep to the same selection."""

import csv
import io
import re
from html import unescape
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

import pytest
from django.shortcuts import render

from analytics.workload.page_state import CARRIED
from tests.walks import along
from warehouse.sites.models import Site
from warehouse.units import distance_text
from warehouse.workforce.changes import save_site

SITE = "/sites/north"
DASHBOARDS = ["", "timelines/", "jobs/", "jobs/routes/", "jobs/all/", "floor/", "floor/zones/", "floor/replay/"]
BOTH_DAYS = {"from": "2026-03-02", "to": "2026-03-03"}
COMPARED = {"from": "2026-03-03", "to": "2026-03-03", "other_from": "2026-03-02", "other_to": "2026-03-02"}


class Page(HTMLParser):
    """A page's links and filter forms, as a browser has them."""

    def __init__(self, client, address, query=None):
        super().__init__()
        self.client, self.response = client, client.get(address, query)
        assert self.response.status_code == 200
        self.context, self.text = self.response.context, re.sub(r"[ \n]+", " ", unescape(self.response.text))
        self.links, self.forms, self._link, self._menu, self._form = [], [], None, None, {}
        self.feed(self.response.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "a":
            self.links.append(link := ["", urljoin(self.response.request["PATH_INFO"], given["href"])])
            self._link = link
        elif tag == "form":
            self._form = {}
            if given.get("class") == "filters":
                self.forms.append(self._form)
        elif tag == "input" and "name" in given:
            assert given["name"] not in self._form
            self._form[given["name"]] = given.get("value", "")
        elif tag == "select":
            self._menu = given["name"]
            assert self._menu not in self._form
        elif tag == "option" and ("selected" in given or self._menu not in self._form):
            self._form[self._menu] = given["value"]

    def handle_data(self, data):
        if self._link:
            self._link[0], self._link = data, None

    def address_of(self, text):
        return next(address for label, address in self.links if label == text)

    def click(self, text):
        return Page(self.client, self.address_of(text).partition("#")[0])

    def choose(self, form=0, **values):
        return Page(self.client, self.response.request["PATH_INFO"], self.forms[form] | values)

    def download(self, index=0):
        response = self.client.get([address for label, address in self.links if label == "CSV"][index])
        return list(csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode("utf-8-sig"))))


def query_of(address):
    return dict(parse_qsl(urlsplit(address).query))


@pytest.fixture
def days(depot):
    """Ann is in team One on Monday and in Two on Tuesday. Bob works on Monday. Only on Monday does anyone go East."""
    depot.add("workers", "worker,name,role\nA,Ann,Picker\nB,Bob,Packer")
    depot.add("zones", "zone,x1,y1,x2,y2\nWest,0,0,20,20\nEast,40,0,70,20")
    depot.add("aisles", "x1,y1,x2,y2\n0,1,70,1")
    depot.add("locations", "location,x,y\nNear,10,2\nFar,15,2")
    depot.roster(
        "A,2026-03-02 08:00,2026-03-02 08:02,T1,Ann,One",
        "B,2026-03-02 08:00,2026-03-02 08:02,T2,Bob,Two",
        "A,2026-03-03 08:00,2026-03-03 08:02,T1,Ann,Two",
    )
    depot.traces(
        depot.fixes("T1", "2026-03-02 08:00", along([(1, 1), (65, 1), (1, 1), (18, 1)])),
        depot.fixes("T2", "2026-03-02 08:00", along([(1, 1), (65, 1), (1, 1), (18, 1)])),
        depot.fixes("T1", "2026-03-03 08:00", along([(1, 1), (18, 1)] * 5)),
    )
    lines = ["Mon-1,A,Near,2026-03-02 08:00:09", "Mon-1,A,Far,2026-03-02 08:01:35"]
    lines += ["Tue-1,A,Near,2026-03-03 08:00:09", "Tue-1,A,Far,2026-03-03 08:00:14"]
    depot.add("jobs", "\n".join(["job,worker,location,time", *lines]))
    return depot.report()


def test_every_dashboard_shows_each_filter_or_says_that_it_cannot_and_passes_it_on(days, admin):
    filters = {"team": "One", "role": "Picker", "employer": "Gone & Co", "shift": days[0]["shift"], "worker": "A"}
    state = BOTH_DAYS | filters | {"day": "2026-03-02"}
    for address in [*DASHBOARDS, f"workers/{days[1]['worker_id']}/"]:
        page = Page(admin, f"{SITE}/{address}", state)
        for name, value in filters.items():
            assert (f'<select name="{name}"' in page.text) != (
                f"{name} “{value}”" in page.text.split("Remove")[0][-400:]
            )
        for form in page.forms:
            assert form.items() >= state.items(), address
        for link in "Overview", "People", "Work":
            assert query_of(page.address_of(link)) == state, address


def test_a_filter_that_the_floor_cannot_apply_changes_nothing_there_and_can_be_removed(days, admin):
    page = Page(admin, f"{SITE}/", BOTH_DAYS | {"role": "Packer"}).click("Work").click("Floor").click("Zones")
    assert "Not applied here: role “Packer”" in page.text
    assert page.download() == page.click("Remove it").download()
    assert page.choose(team="Two").click("Overview").context["briefing"].total["shifts"] == 1


def test_a_filter_that_makes_no_sense_is_named_once_and_dropped(days, admin):
    page = Page(admin, f"{SITE}/floor/", {"team": "Nine", "other_from": "soon", "day": "never"})
    assert "no team named “Nine”" in page.text and "To compare, give" in page.text
    assert 'role="alert"' not in page.click("Zones").text + page.click("Dwell").text + page.choose().text


def test_a_worker_opened_from_a_filtered_overview_says_what_is_left_out(days, admin):
    page = Page(admin, f"{SITE}/", BOTH_DAYS | {"team": "One"}).click("People").click("Ann")
    assert "Only their shifts with team “One” count here. That leaves out 1 shift " in page.text
    assert [row["date"] for row in page.download()] == ["2026-03-02"]
    assert page.click("Show all their shifts").context["total"]["shifts"] == 2


def test_a_stretch_is_kept_by_the_filters_and_forgotten_with_its_shift(days, admin):
    stretch = {"show": days[0]["id"], "at": 30, "minutes": 2}
    page = Page(admin, f"{SITE}/workers/{days[0]['worker_id']}/", stretch).choose()
    assert page.context["shown"]["id"] == days[0]["id"] and "/path/?at=30.0&minutes=2" in page.text
    assert "/path/?at=&minutes=2" in page.choose(**{"from": "2026-03-03"}).text


@pytest.mark.parametrize("address", ["timelines/", "floor/replay/", "jobs/all/"])
def test_the_day_outlasts_a_change_of_team(days, admin, address):
    page = Page(admin, f"{SITE}/{address}", {"day": "2026-03-02"})
    assert page.choose(role="Picker").context["day"].day == 2
    without_that_day = Page(admin, f"{SITE}/{address}").choose(team="One")
    assert without_that_day.context["day"].day == 2
    assert "nothing to show for Tuesday 3 March with these filters" in without_that_day.text
    assert "nothing to show" not in page.choose(**{"from": "2026-03-03"}).text


def test_a_link_to_a_day_or_a_shift_still_leads_there_weeks_later(days, depot, admin):
    depot.roster("A,2026-04-01 08:00,2026-04-01 08:02,T1,Ann,Two")
    depot.traces(depot.walk("T1", "2026-04-01 08:00"))
    depot.analyse()
    assert str(Page(admin, f"{SITE}/timelines/?day=2026-03-02").context["day"]) == "2026-03-02"
    page = Page(admin, f"{SITE}/workers/{days[0]['worker_id']}/?show={days[0]['id']}")
    assert page.context["shown"]["id"] == days[0]["id"]


@pytest.mark.parametrize("address", ["timelines/", "jobs/all/"])
def test_a_page_of_one_day_downloads_that_day(days, admin, address):
    for query, date in ({}, "2026-03-03"), ({"day": "2026-03-02"}, "2026-03-02"):
        assert {row["date"] for row in Page(admin, f"{SITE}/{address}", query).download()} == {date}


def test_the_jobs_with_the_most_excess_are_of_all_the_chosen_days(days, admin):
    page = Page(admin, f"{SITE}/jobs/routes/", {"day": "2026-03-03"}).click("The jobs with the most excess")
    jobs = [row["job"] for row in page.context["rows"]]
    assert jobs == [row["job"] for row in page.download()] == ["Mon-1", "Tue-1"]
    assert [row["job"] for row in page.choose(role="Picker").context["rows"]] == jobs
    assert [row["job"] for row in page.choose(1, day="2026-03-03").download()] == ["Tue-1"]
    assert query_of(page.click("Mon-1").address_of("Routes")) == BOTH_DAYS


@pytest.mark.parametrize("address", ["jobs/all/?day=2026-03-02", "timelines/?day=2026-03-02", "tags/", "runs/", "log/"])
def test_the_database_sorts_by_each_heading_that_the_page_offers(days, admin, address):
    admin.get(f"{SITE}/timelines/"), admin.get(f"{SITE}/jobs/")  # for the log
    page = Page(admin, f"{SITE}/{address}")
    orders = {query_of(link)["order"].lstrip("-"): link for _, link in page.links if "order=" in link}
    assert len(orders) >= 3 and orders.keys() <= set(page.context["page"].paginator.columns)
    for link in orders.values():
        assert "aria-sort" in Page(admin, link.partition("#")[0]).text


def test_a_days_shifts_sort_across_pages_and_can_be_searched(days, admin, monkeypatch):
    monkeypatch.setattr("analytics.workload.pages.SHIFTS_PER_PAGE", 1)

    def shown(**query):
        page = Page(admin, f"{SITE}/timelines/", {"day": "2026-03-02", **query})
        return [row.worker_name for row in page.context["page"]]

    assert shown(order="worker") + shown(order="-worker") + shown(order="-worker", page=2) == ["Ann", "Bob", "Ann"]
    assert shown(q="bo") == ["Bob"] and shown(q="nobody") == []


@pytest.mark.parametrize("address", ["timelines/", "jobs/"])
def test_no_search_or_order_tells_who_is_behind_a_pseudonym(days, depot, admin, address):
    depot.site.shows = "pseudonyms"
    save_site(depot.site)
    pseudonyms = sorted(depot.site.workers.values_list("shown_name", flat=True), key=str.lower)

    def shown(**query):
        text = Page(admin, f"{SITE}/{address}", BOTH_DAYS | {"day": "2026-03-02", **query}).text.partition("<tbody>")[2]
        return sorted((name for name in pseudonyms if name in text), key=text.index)

    assert shown(q="Ann Bob") == shown(q="Bob") == [] and shown(q=pseudonyms[0]) == pseudonyms[:1]
    assert shown(order="worker") == shown(order="-worker")[::-1]


def test_a_shift_tells_how_it_was_measured_only_when_asked(days, admin):
    page = Page(admin, f"{SITE}/workers/{days[0]['worker_id']}/", {"show": days[0]["id"]})
    detailed = page.click("How it was measured")
    assert days[0]["model"] not in page.text and days[0]["model"] in detailed.text
    path = f"{SITE}/shifts/{days[0]['id']}/path/"
    plain, raw = (admin.get(path, headers={"HX-Current-URL": f"/?{query}"}).text for query in ("", "detail=1"))
    assert "scale_bar" in plain and not re.search("(?i)raw fixes|anchors", plain)
    assert "Raw fixes" in raw and "Anchors" in raw


def test_no_period_is_offered_that_ended_before_the_first_shift(days, admin):
    offered = Page(admin, f"{SITE}/workers/").context["state"].usual_periods
    assert [each.name for each in offered] == ["Tue 3 Mar", "4 weeks", "13 weeks"]


def test_the_heaviest_load_is_only_told_within_a_role(days, admin):
    page = Page(admin, f"{SITE}/jobs/")
    assert "Heaviest" not in page.text and "employer" not in page.context["groupings"]
    assert page.click("how evenly in each role").context["by"] == "role"
    assert "Heaviest load" in page.choose(role="Picker").text


def test_a_map_without_a_plan_shows_the_aisles_of_that_day(days, depot, admin):
    depot.add("aisles", "x1,y1,x2,y2\n0,7,500,7")
    layout = Page(admin, f"{SITE}/floor/replay/").context["figure"]["layout"]
    assert layout["shapes"][0]["path"] == "M0.00,1.00L70.00,1.00" and layout["xaxis"]["range"] == [-1, 71]


def test_a_job_is_found_in_any_letter_case(days, admin):
    assert [job.code for job in Page(admin, f"{SITE}/jobs/all/?q=mON-1").context["found"]] == ["Mon-1"]


def test_what_fell_to_nothing_has_a_row_on_the_page_and_in_its_download(days, admin):
    page = Page(admin, f"{SITE}/floor/zones/", COMPARED)
    (east,) = [row for row in page.download() if row["zone"] == "East"]
    assert [float(east[name]) for name in ("seconds", "change_seconds", "change_visits")] == [0, -1, -1]
    assert float(east["other_visits"]) == 2
    assert {(row["source"], row["moves"], row["change_moves"]) for row in page.download(1)} == {
        ("West", "0", "-1.0"),
        ("East", "0", "-1.0"),
    }
    assert "\N{MINUS SIGN}100\N{NO-BREAK SPACE}%" in page.text
    assert "change_seconds" not in page.click("Stop comparing").download()[0]
    reverse = {"from": "2026-03-02", "to": "2026-03-02", "other_from": "2026-03-03", "other_to": "2026-03-03"}
    assert "> new <" in Page(admin, f"{SITE}/floor/zones/", reverse).text


def test_a_comparison_of_heatmaps_or_paths_downloads_both_periods(days, admin):
    page = Page(admin, f"{SITE}/floor/", COMPARED)
    east = [row for row in page.download() if int(row["x_m"]) > 40 and float(row["other_traffic_m"])]
    assert east and all(float(row["traffic_m"]) == 0 > float(row["difference_traffic_m"]) for row in east)
    assert {row["period"] for row in page.click("Paths").download()} == {"chosen", "other"}
    assert admin.get(f"/api/v1{SITE}/heatmap/?other_from=2026-03-02").status_code == 400


@pytest.mark.parametrize("address", ["floor/", "floor/zones/"])
def test_dates_without_data_are_no_fall_and_no_rise(days, admin, address):
    for dates in {"other_from": "2026-02-01", "other_to": "2026-02-01"}, {"from": "2026-02-01", "to": "2026-02-01"}:
        page = Page(admin, f"{SITE}/{address}?{urlencode(COMPARED | dates)}")
        assert "nothing to compare: nobody's place is known on 1 Feb" in page.text
        assert "\N{MINUS SIGN}100" not in page.text and "> new <" not in page.text


def test_a_heatmap_downloads_the_floor_that_it_shows(depot, admin):
    walks = [depot.walk(tag, "2026-03-02 08:00") for tag in ("T1", "T2")]
    depot.traces(*(walk.with_columns(floor=number) for number, walk in enumerate(walks, 1)))
    depot.analyse()
    for view in "traffic", "paths":
        assert {row["floor"] for row in Page(admin, f"{SITE}/floor/?floor=2&view={view}").download()} == {"2"}
    assert admin.get(f"/api/v1{SITE}/heatmap/?floor=9").status_code == 400


def test_in_miles_a_heatmap_is_of_feet_per_square_foot(days, admin):
    def legend_and_top():
        ((_, figure),) = Page(admin, f"{SITE}/floor/").context["figures"]
        (trace,) = [each for each in figure["data"] if each["type"] == "heatmap"]
        return trace["colorbar"]["title"]["text"], trace["zmax"]

    metric, top = legend_and_top()
    Site.objects.update(units=Site.Units.MILES)
    assert (metric, *legend_and_top()) == ("m per m²", "ft per ft²", pytest.approx(top * 0.3048))
    assert "within 8 ft" in Page(admin, f"{SITE}/floor/?view=crowding").text


def test_why_falls_back_from_the_role_to_their_own_past_and_never_to_other_roles(days, depot, admin):
    def why(day):
        return Page(admin, f"{SITE}/workers/{days[0]['worker_id']}/", {"from": day, "to": day}).context["why"]

    assert why("2026-03-02").against is None
    past = why("2026-03-03")
    assert (past.against, past.rows[0].others) == ("past", distance_text(days[0]["distance_m"], "km"))
    depot.roster("C,2026-03-02 08:00,2026-03-02 08:02,T3,Cy,Two")
    depot.traces(depot.walk("T3", "2026-03-02 08:00"))
    depot.analyse()
    assert why("2026-03-02").against is None


@pytest.mark.parametrize("shows", [Site.Shows.PSEUDONYMS, Site.Shows.TEAMS])
def test_no_odd_value_in_an_address_breaks_a_dashboard(days, depot, admin, shows):
    admin.patch(f"/api/v1{SITE}/", {"shows": shows}, "application/json")
    depot.site.refresh_from_db()
    assert depot.site.shows == shows
    worker = f"workers/{depot.site.public_id('worker', days[0]['worker_id'])}/"
    names = [*CARRIED, "show", "at", "minutes", "view", "by", "sort", "speed", "page", "q"]
    for value in "\0'<x>", "-5", "9" * 30, "1970-01-01":
        for address in [""] if shows == Site.Shows.TEAMS else [*DASHBOARDS, worker]:
            assert "<x>" not in Page(admin, f"{SITE}/{address}", dict.fromkeys(names, value)).response.text


def test_page_reloads_if_the_analysis_ends_while_its_figures_are_read(depot, admin, monkeypatch):
    depot.traces(depot.walk("T1", "2026-03-02 08:00"))

    def render_after_analysis(*arguments):
        depot.analyse()
        return render(*arguments)

    monkeypatch.setattr("analytics.briefing.pages.render", render_after_analysis)
    assert "This page reloads when it is done" in admin.get("/sites/north/").text
