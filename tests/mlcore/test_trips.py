"""Trips along one straight aisle, whose drop-off is at 0 unless a test says otherwise."""

import numpy as np
import pytest

from mlcore import Status
from mlcore.routing.halts import Walk
from mlcore.routing.picks import Lines
from mlcore.routing.trips import find_trips
from tests.walks import scripted

NAN = np.nan


class Day:
    """Each visit is a place, the seconds spent there, and the job that it picks for, if any."""

    def __init__(self, *visits):
        _, xy_m, edges_s = scripted(*((x, 0, seconds) for x, seconds, *_ in visits), noise_m=0)
        step_m = np.abs(np.diff(xy_m[:, 0]))
        status = np.where(step_m > 0.1, Status.LONG_RANGE, Status.STATIONARY)
        self.walk = Walk(xy_m[:-1:4] @ [1, 1j], 2.0, status, step_m)
        picks = [index for index, visit in enumerate(visits) if visit[2:]]
        self.job, self.bin_m = np.array([(visits[each][2], visits[each][0]) for each in picks]).T
        self.picked_s, self.edges_s = edges_s[picks, 1] - 1, edges_s

    def trips(self, confirmed_s=None, starts_s=NAN, destination_m=NAN, mapped=True, resolution_s=0):
        def for_lines(by_job):
            return np.resize(by_job, self.job.max() + 1)[self.job]

        bin_m = self.bin_m + (0j if mapped else NAN)
        confirmed_s = self.picked_s if confirmed_s is None else np.asarray(confirmed_s, float)
        lines = Lines(self.job, confirmed_s, for_lines(starts_s), bin_m, bin_m, for_lines(destination_m), resolution_s)
        return find_trips(self.walk, lines)

    def described(self, **stated):
        """For each trip: its jobs, where it began and ended, and how far it led."""
        found = []
        for trip in self.trips(**stated):
            ends_m = self.walk.at_m[self.walk.sample_at(np.array([trip.start_s, trip.end_s]))].real
            walked_m = self.walk.step_m[round(max(trip.start_s, 0) * 2) : round(trip.end_s * 2)].sum()
            found.append((sorted(trip.spans), *(round(each / 5) * 5 for each in (*ends_m, walked_m))))
        return found


def round_trips(dwell_s):
    depot = (0, dwell_s)
    picks = [(20, 10, 0), (40, 10, 0)], [(30, 10, 1)], [(10, 10, 2), (50, 10, 2)], [(25, 10, 3), (40, 10, 3)]
    return Day((0, 20), *(visit for own in picks for visit in (*own, depot)), (0, 20))


ROUND_TRIPS = [([0], 0, 0, 80), ([1], 0, 0, 60), ([2], 0, 0, 100), ([3], 0, 0, 80)]


@pytest.mark.parametrize("destination_m", [NAN, 0])
@pytest.mark.parametrize("dwell_s", [0, 3, 40])
@pytest.mark.parametrize("form", ["unstated", "on arrival", "on assignment", "all at once", "whole minutes", "bulk"])
def test_going_back_to_the_drop_off_ends_a_trip_whatever_is_stated(form, dwell_s, destination_m):
    day = round_trips(dwell_s)
    arrivals_s, last_picks_s = day.edges_s[[0, 3, 5, 8, 11], 0], day.picked_s[[1, 2, 4]]
    stated = {
        "unstated": {},
        "on arrival": {"starts_s": arrivals_s[:-1] + 1},
        "on assignment": {"starts_s": np.r_[0, last_picks_s + 5]},
        "all at once": {"starts_s": 0.0},
        "whole minutes": {
            "starts_s": arrivals_s[:-1] // 60 * 60,
            "confirmed_s": day.picked_s // 60 * 60,
            "resolution_s": 60,
        },
        "bulk": {"confirmed_s": arrivals_s[1:][day.job] + 1},
    }[form]
    found = day.described(destination_m=destination_m, **stated)
    assert [trip[:3] for trip in found] == [trip[:3] for trip in ROUND_TRIPS]
    assert [trip[3] for trip in found] == pytest.approx([trip[3] for trip in ROUND_TRIPS], abs=5)


def test_jobs_that_are_all_confirmed_at_the_end_are_found_where_they_were_picked():
    day = round_trips(30)
    assert day.described(confirmed_s=np.full(7, day.walk.length_s - 5)) == ROUND_TRIPS


def test_drop_offs_are_found_without_a_map():
    assert round_trips(30).described(mapped=False) == ROUND_TRIPS


@pytest.mark.parametrize("starts_s", [NAN, [10, 10, 10, 200, 200]])
def test_jobs_that_are_carried_together_are_one_trip(starts_s):
    first, second = [(10, 10, 0), (20, 10, 1), (40, 10, 2)], [(15, 10, 3), (25, 10, 4), (30, 10, 3)]
    day = Day((0, 20), *first, (0, 90), *second, (0, 30))
    assert day.described(starts_s=starts_s) == [([0, 1, 2], 0, 0, 80), ([3, 4], 0, 0, 60)]


def test_passing_the_drop_off_ends_nothing_but_unloading_there_does():
    passing, two_loads = [(20, 10, 0), (-20, 10, 0)], [(30, 10, 1), (0, 30), (15, 10, 1)]
    day = Day((0, 20), *passing, (0, 30), *two_loads, (0, 30))
    assert day.described(destination_m=0) == [([0], 0, 0, 80), ([1], 0, 0, 60), ([1], 0, 0, 30)]


def test_goods_that_are_dropped_in_passing_end_their_trip_there():
    day = Day((0, 20), (20, 10, 0), (-20, 10, 1), (30, 10, 2), (-10, 10))
    assert day.described(destination_m=0) == [([0], 0, 0, 40), ([1], 0, 0, 40), ([2], 0, 0, 60)]


def test_each_job_may_end_at_another_dock_door():
    visits = [visit for job in range(4) for visit in ((50 + 5 * job, 10, job), (-10 * job, 20))]
    assert [trip[2] for trip in Day((20, 20), *visits).described()] == [0, -10, -20, -30]


def test_gate_on_the_way_is_no_drop_off_and_an_errand_is_no_part_of_a_job():
    gate = (10, 5)
    out_and_back = [[gate, (30 + 10 * job, 10, job), gate, (0, 60)] for job in range(3)]
    day = Day((0, 60), *out_and_back[0], (-30, 200), (0, 30), *out_and_back[1], *out_and_back[2])
    assert day.described() == [([0], 0, 0, 60), ([1], 0, 0, 80), ([2], 0, 0, 100)]


def test_drop_off_that_is_listed_as_a_line_ends_the_trip_though_a_break_follows():
    jobs = [[(20 + 10 * job, 10, job), (0, 20, job)] for job in range(3)]
    day = Day((0, 20), *jobs[0], (-25, 400), (0, 10), *jobs[1], *jobs[2])
    assert day.described() == [([0], 0, 0, 40), ([1], 0, 0, 60), ([2], 0, 0, 80)]


@pytest.mark.parametrize("ahead", [None, 1, 5])
def test_jobs_that_follow_each_other_without_a_drop_off_are_no_batch(ahead):
    day = Day((0, 20), *((20 * (job + 1), 900 if ahead == 5 else 10, job) for job in range(5)))
    starts_s = NAN if ahead is None else np.r_[np.zeros(ahead), day.picked_s[:-ahead] - 20]
    assert [trip[0] for trip in day.described(starts_s=starts_s)] == [[0], [1], [2], [3], [4]]


def without_a_tag(*jobs):
    """Each job is a start and its confirmations."""
    walk = Walk(np.full(3000, NAN + 0j), 2.0, np.full(12_000, Status.ON_FOOT), np.full(12_000, 0.5))
    rows = [(job, at_s, start_s) for job, (start_s, *times_s) in enumerate(jobs) for at_s in times_s]
    job, confirmed_s, start_s = np.array(rows).T
    return [trip.spans for trip in find_trips(walk, Lines(job.astype(int), confirmed_s, start_s, *[job + NAN] * 3))]


def test_without_a_trace_jobs_that_overlap_are_one_trip():
    assert without_a_tag((10, 30), (20, 40), (50, 55)) == [{0: (10, 30), 1: (20, 40)}, {2: (50, 55)}]


def test_job_with_confirmations_alone_begins_at_the_one_before_unless_that_is_long_ago():
    assert without_a_tag((NAN, 200, 260), (NAN, 400), (NAN, 5000)) == [
        {0: (80, 260)},
        {1: (260, 400)},
        {2: (4880, 5000)},
    ]


def test_job_that_was_put_aside_does_not_share_those_done_meanwhile():
    assert without_a_tag((0, 60, 3000), (100, 2900)) == [{0: (0, 60)}, {1: (100, 2900)}, {0: (2900, 3000)}]


@pytest.mark.parametrize("seed", range(40))
def test_any_lines_make_trips_that_hold_each_once_and_do_not_overlap(seed):
    rng = np.random.default_rng(seed)
    day = Day(*((rng.integers(-3, 8) * 5, rng.choice([0, 5, 40]), rng.integers(8)) for _ in range(25)))
    day.walk.at_m[rng.integers(300) :][: rng.integers(60)] = NAN
    trips = day.trips(
        confirmed_s=day.picked_s + rng.choice([0, 0, -300, 70, 2000], 25),
        starts_s=rng.choice([NAN, -400.0, 0], 8),
        destination_m=rng.choice([NAN, 0, 10], 8),
    )
    assert sorted(line for trip in trips for line in trip.lines) == list(range(25))
    assert np.all(np.diff([edge for trip in trips for edge in (trip.start_s, trip.end_s)]) >= 0)
    assert all(start_s <= end_s for trip in trips for start_s, end_s in trip.spans.values())
