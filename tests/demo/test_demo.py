"""The demo's story, with one picker who works an hour a day."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from footwork.demo import crew
from footwork.demo.building import build_demo
from footwork.demo.days import import_days, simulate_day
from footwork.demo.live import LiveShift
from footwork.demo.running import STANDS_STILL, catch_up, running_demo
from footwork.demo.story import Story
from mlcore.savings.progress import unwatched
from warehouse.members.roles import add_member
from warehouse.periods import to_ms
from warehouse.runs.execution import analyse_now
from warehouse.sites.models import Site


@pytest.fixture
def set_time(db, tmp_path, monkeypatch):
    def set_time(text):
        now = datetime.fromisoformat(text).replace(tzinfo=ZoneInfo("Europe/Berlin"))
        monkeypatch.setattr(timezone, "now", lambda: now)
        return now

    monkeypatch.setattr("footwork.demo.story.home", lambda: tmp_path)
    monkeypatch.setattr(crew, "PATTERNS", {"Early": (9, 10, "")})
    monkeypatch.setattr(crew, "CREW", [crew.Post("Picking", "Picker", "picker", 1, "")])
    monkeypatch.setattr("footwork.demo.building.OPEN_JOBS", 2)
    simulate_day.cache_clear()
    return set_time


def new_story():
    return Story.begin(Site.objects.create(code="demo", name="Demo", timezone="Europe/Berlin", simulated=True), None)


def test_shift_moves_on_the_board_and_again_when_started_a_day_later(set_time, client):
    def picker(shift, time):
        shift.advance(set_time(time))
        (row,) = client.get("/api/v1/sites/demo/board/").json()["people"]
        assert (row["presence"], row["age_s"] <= 1, row["coverage"] > 0.9) == ("located", True, True)
        return row["x_m"], row["y_m"]

    set_time("2026-03-04 09:20")
    story = build_demo(days=0)
    add_member(story.site, "ada", "admin")
    client.force_login(story.site.memberships.get().user)
    shift = LiveShift(story, catch_up(story))
    assert picker(shift, "2026-03-04 09:20:01") != picker(shift, "2026-03-04 09:21")

    set_time("2026-03-05 09:40")
    story = Story.stored()
    picker(LiveShift(story, catch_up(story)), "2026-03-05 09:40:01")
    now = timezone.now()
    assert story.missing_days(now) == [date(2026, 3, 4)]
    import_days(story, story.missing_days(now), to_ms(now))
    analyse_now(story.site, "", unwatched)
    rows = client.get("/api/v1/sites/demo/workload/").json()["results"]
    assert {row["date"]: row["state"] for row in rows} == {"2026-03-04": "complete", "2026-03-05": "running"}
    simulated_lines = len(simulate_day(story, date(2026, 3, 4)).tables["jobs"])
    done = story.site.jobs.filter(end__date="2026-03-04")
    assert story.missing_days(now) == [] and sum(job.line_count for job in done) == simulated_lines


def test_six_whole_weeks_begin_with_the_two_of_the_overview_which_have_the_change_between_them(set_time):
    now, story = set_time("2026-03-04 09:20"), new_story()
    days = story.missing_days(now)
    assert (days[0], days[13], days[14], days[-1]) == tuple(
        date(2026, *each) for each in ((3, 1), (2, 16), (3, 3), (1, 19))
    )
    batches = [next(crew.shifts_on(story.site, day, 0, story.change_day)).batch for day in days[:14]]
    assert batches == [2] * 7 + [1] * 7
    assert len(story.missing_days(set_time("2027-03-01 09:00"))) == 42


def test_demo_without_a_story_is_served_as_it_is(set_time):
    Site.objects.create(code="demo", name="Demo", timezone="Europe/Berlin", simulated=True)
    with running_demo() as notes:
        assert notes == [STANDS_STILL]
