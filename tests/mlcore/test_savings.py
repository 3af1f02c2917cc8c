from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from mlcore.evaluation import batching_benchmark
from mlcore.routing.aisles import Aisles
from mlcore.routing.tours import best_order, length_m
from mlcore.savings.batching import QUICK, Deadlines, plan_trips
from mlcore.savings.goods import NO_SKU, current_locations
from mlcore.savings.habits import learn_habit
from mlcore.savings.jobs import DAY_S, Jobs
from mlcore.savings.layout import Layout
from mlcore.savings.replay import Batching, after_swaps, listed_m, replay, saving
from mlcore.savings.sequencing import learn_sequence
from mlcore.savings.slotting import plan_swaps

# Location n lies 10 (n + 1) m along one aisle.
LINE = Layout.of(Aisles([(0, 0, 100, 0)]), [(x, 1) for x in range(10, 101, 10)], (0, 0))
BINS_M = [(x + 0.5, y) for x in range(0, 20, 5) for y in range(2, 20, 2)]


def block(*, one_way=False, more=(), depot=(0, 0)):
    aisles = [(x, 20 * (x % 2), x, 20 - 20 * (x % 2), one_way) for x in range(0, 20, 5)]
    return Layout.of(Aisles([*aisles, (0, 0, 15, 0, False), (0, 20, 15, 20, False), *more]), BINS_M, depot)


def jobs_of(*lists, every_s=0):
    job = np.repeat(np.arange(len(lists)), [len(each) for each in lists])
    return Jobs.from_lines(job, np.concatenate(lists), job * every_s)


def random_jobs(count, seed=0, most_lines=5, every_s=DAY_S / 8):
    rng, demand = np.random.default_rng(seed), np.random.default_rng(0).pareto(1, len(BINS_M))
    lists = (rng.choice(len(BINS_M), rng.integers(1, most_lines + 1), p=demand / demand.sum()) for _ in range(count))
    return jobs_of(*lists, every_s=every_s)


def grouped(batches):
    return [trip.jobs.tolist() for trip in batches.trips]


@pytest.mark.parametrize("one_way", [False, True])
def test_replayed_routes_are_as_short_as_the_exact_ones(one_way):
    layout, jobs = block(one_way=one_way), random_jobs(40, most_lines=10)
    exact_m = []
    for locations in np.split(jobs.locations, jobs.starts[1:-1]):
        distances_m = layout.aisles.distances_m(np.r_[layout.place_spots[:1], layout.location_spots[locations]])
        exact_m.append(length_m(distances_m, best_order(distances_m)))
    assert replay(layout, jobs) == pytest.approx(exact_m)


def test_locations_off_the_aisles_or_behind_a_one_way_aisle_are_unreachable():
    aisles = Aisles([(0, 0, 10, 0, False), (10, 0, 20, 0, True)])
    layout, jobs = Layout.of(aisles, [(5, 0), (15, 0), (5, 30)], (0, 0)), jobs_of([0], [0, 1])
    assert layout.reachable.tolist() == [True, False, False]
    assert replay(layout, jobs.within(layout.reachable)).tolist() == [10]
    with pytest.raises(ValueError, match="cannot be reached"):
        replay(layout, jobs)
    with pytest.raises(ValueError, match=r"depot is 30\.0 m"):
        Layout.of(aisles, [(5, 0)], (5, 30))


def test_a_coarser_layout_keeps_distances_roughly():
    coarse, jobs = block().coarser(20), random_jobs(50)
    assert len(coarse.place_spots) <= 21
    assert replay(coarse, jobs).sum() == pytest.approx(replay(block(), jobs).sum(), rel=0.1)


def test_goods_are_followed_when_they_move_but_not_between_two_homes():
    moved, two_homes, unnamed = [1, 1, 1, 2], [3, 4, 3, 4, 3, 4], [5, 6]
    sku = np.repeat([7, 8, NO_SKU], [4, 6, 2])
    found = current_locations(np.r_[moved, two_homes, unnamed], sku, np.arange(12.0))
    assert found.tolist() == [2, 2, 2, 2, *two_homes, *unnamed]


def test_the_busy_far_bin_is_swapped_with_the_nearest_that_it_may_take():
    jobs = jobs_of(*[[9]] * 30)
    plan = plan_swaps(LINE, jobs, 5)
    assert (plan.swaps.tolist(), plan.saving.tolist()) == ([[9, 0]], [pytest.approx(0.9)])
    assert plan_swaps(LINE, jobs, 5, classes=np.arange(10) % 2).swaps.tolist() == [[9, 1]]
    assert plan_swaps(LINE, jobs, 5, locked=np.arange(10) < 3).swaps.tolist() == [[9, 3]]
    assert not len(plan_swaps(LINE, jobs, 5, locked=np.ones(10, bool)).swaps)


def test_goods_that_are_always_ordered_together_are_both_moved():
    plan = plan_swaps(LINE, jobs_of(*[[8, 9]] * 30), 2)
    assert (sorted(plan.swaps[:, 1]), plan.saving[-1]) == ([0, 1], pytest.approx(0.8))


@pytest.mark.parametrize("one_way", [False, True])
def test_the_forecast_holds_on_later_jobs(one_way):
    layout, later, shares = block(one_way=one_way), random_jobs(2000, seed=1), []
    plan = plan_swaps(layout, random_jobs(3000, every_s=DAY_S / 40), 6, watch=shares.append)
    shown = saving(later, replay(layout, later), replay(layout, later, swaps=plan.swaps)).share
    assert 0 < plan.low[-1] < shown < plan.high[-1] and plan.saving[-1] == pytest.approx(shown, rel=0.25)
    assert len(set(plan.swaps.flat)) == 12 and (np.diff(plan.saving) >= 0).all()
    assert shares == sorted(shares) and shares[-1] == 1


def test_demand_without_a_pattern_promises_no_saving():
    jobs = jobs_of(*np.random.default_rng(0).integers(len(BINS_M), size=(150, 3)))
    plan = plan_swaps(block(), jobs, 8)
    assert plan.low[-1] < 0 and plan.saving[-1] < 0.03


def test_one_job_is_too_few_to_propose_swaps():
    plan = plan_swaps(LINE, jobs_of([9]), 5)
    assert not plan.tested and not len(plan.swaps)


def test_trips_join_the_far_jobs_and_leave_out_one_that_is_too_large():
    found = plan_trips(LINE, jobs_of([9], [0], [8], [1], [2, 3, 4]), 2)
    assert (grouped(found), found.too_large.tolist()) == ([[0, 2], [1, 3]], [4])
    assert (found.length_m, found.alone_m) == (240, 440)


def test_due_times_keep_jobs_apart_and_put_trips_in_order():
    jobs = jobs_of([9], [8], [0])

    def planned(due_s, pickers=None):
        found = plan_trips(LINE, jobs, 3, Deadlines(np.array(due_s), pickers, speed_mps=1, line_s=0))
        return grouped(found), found.late.tolist(), [trip.end_s for trip in found.trips]

    assert planned([np.inf, np.inf, 30]) == ([[2], [0, 1]], [], [20, 200])
    assert planned([np.inf, np.inf, 30], pickers=1) == ([[2], [0, 1]], [], [20, 220])
    assert planned([300, 300, -5]) == ([[0, 1, 2]], [2], [200])


@pytest.mark.parametrize(
    ("due_s", "order"), [([-5, 25, 70], [1, 2, 0]), ([-5, 25, 900], [1, 0, 2]), ([-5, 800, 900], [0, 1, 2])]
)
def test_overdue_job_waits_only_for_those_that_it_would_make_late(due_s, order):
    found = plan_trips(LINE, jobs_of([9], [0], [1]), 1, Deadlines(np.array(due_s), 1, speed_mps=1, line_s=0))
    assert grouped(found) == [[job] for job in order] and found.late.tolist() == [0]


@pytest.mark.parametrize(("pickers", "most_late"), [(1, 0), (3, 1), (None, 0)])
def test_tight_due_times_are_kept_and_no_picker_is_in_two_trips(pickers, most_late):
    """One picker, or one for each trip, can do no better than to go by due times. For others the search may miss."""
    layout, jobs = block(), random_jobs(40)
    alone_s, free_s, due_s = replay(layout, jobs) + 5 * jobs.lines, np.zeros(pickers or 40), np.zeros(40)
    for job in np.random.default_rng(0).permutation(40):
        picker = free_s.argmin()
        due_s[job] = free_s[picker] = free_s[picker] + alone_s[job] + 10
    found = plan_trips(layout, jobs, 12, Deadlines(due_s, pickers, speed_mps=1, line_s=5), QUICK)
    late = sorted(job for trip in found.trips for job in trip.jobs if trip.end_s > due_s[job])
    assert found.late.tolist() == late and len(late) <= most_late
    assert found.length_m < found.alone_m
    for trip in found.trips:
        assert sum(each.start_s <= trip.start_s + 1e-6 < each.end_s for each in found.trips) <= (pickers or 40)


@pytest.mark.parametrize("one_way", [False, True])
def test_trips_have_every_line_once_and_the_length_of_their_order(one_way):
    layout, jobs = block(one_way=one_way), random_jobs(60)
    found = plan_trips(layout, jobs, 9, effort=QUICK)
    assert sorted(np.concatenate(grouped(found))) == list(range(60))
    for trip in found.trips:
        assert sorted(trip.locations) == sorted(jobs.take(trip.jobs).locations) and len(trip.locations) <= 9
        assert listed_m(layout, jobs_of(trip.locations)) == pytest.approx([trip.length_m])
    assert grouped(found) == grouped(plan_trips(layout, jobs, 9, effort=QUICK))


@pytest.mark.slow
def test_trips_are_near_the_lower_bound_of_a_benchmark_instance():
    given = batching_benchmark.instance(20, 45, seed=1)
    found = plan_trips(given.layout, given.jobs, given.capacity)
    bound_m = batching_benchmark.lower_bound_m(given, [trip.jobs for trip in found.trips])
    assert bound_m - 1e-6 <= found.length_m <= 1.03 * bound_m


@pytest.mark.slow
def test_the_benchmarks_own_routing_is_exact():
    layout, rng = batching_benchmark.instance(1, 30, 0).layout, np.random.default_rng(0)
    for _ in range(100):
        locations = rng.integers(len(layout.place_of), size=rng.integers(1, 13))
        distances_m = layout.aisles.distances_m(np.r_[layout.place_spots[:1], layout.location_spots[locations]])
        found_m = batching_benchmark.route_m(batching_benchmark.cells_of(jobs_of(locations))[0])
        assert found_m == pytest.approx(length_m(distances_m, best_order(distances_m)))


def test_replay_batches_only_jobs_of_about_the_same_time():
    jobs = jobs_of([9], [9], [9], [1, 2, 3], every_s=1000)
    assert replay(LINE, jobs, batching=Batching(2, window_s=1500)).tolist() == [100, 100, 200, 80]
    assert replay(LINE, jobs, batching=Batching(2, window_s=0)).tolist() == [200, 200, 200, 80]


def test_changes_are_replayed_together_and_not_added():
    jobs, swaps = jobs_of([9], [9]), np.array([[9, 4]])
    assert replay(LINE, jobs, swaps=swaps, batching=Batching(2)).sum() == 100
    assert after_swaps(np.array([[0, 1], [1, 2]]), 3).tolist() == [2, 0, 1]
    zigzag = np.array([0, 2, 1, 3, 4, 5, 6, 7, 8, 9])
    assert replay(LINE, jobs_of([1, 2, 3]), sort_numbers=zigzag).tolist() == [100]


def test_another_layout_is_priced_on_the_same_jobs():
    jobs = jobs_of([4, 13])  # halfway up the first two aisles
    assert replay(block(), jobs).tolist() == [50]
    assert replay(block(more=[(0, 11, 15, 11, False)]), jobs).tolist() == [32]
    assert replay(block(more=[(0, 11, 15, 11, False)], depot=(0, 11)), jobs).tolist() == [14]


def test_a_savings_range_covers_the_long_run_share_nine_times_in_ten():
    rng, jobs = np.random.default_rng(0), jobs_of(*[[0]] * 40, every_s=DAY_S / 4)
    found = [saving(jobs, np.full(40, 100), np.repeat(rng.normal(80, 5, 10), 4)) for _ in range(300)]
    assert np.mean([each.low < 0.2 < each.high for each in found]) == pytest.approx(0.9, abs=0.04)
    assert found[0].day_before_m.tolist() == [400] * 10


def test_the_sequence_is_as_good_as_the_best_order_of_whole_aisles():
    layout, jobs = block(one_way=True), random_jobs(150)
    found = learn_sequence(layout, jobs)
    assert sorted(found.sort_numbers) == list(range(1, len(BINS_M) + 1))
    aisle, along = np.divmod(np.arange(len(BINS_M)), 9)
    rivals = (np.array(order)[aisle] * 20 + np.where(aisle % 2, -along, along) for order in permutations(range(4)))
    best_rival_m = min(replay(layout, jobs, sort_numbers=numbers).sum() for numbers in rivals)
    assert replay(layout, jobs, sort_numbers=found.sort_numbers).sum() <= 1.002 * best_rival_m
    assert 0 <= found.excess < 0.05 < found.listed_excess


def test_swaps_are_forecast_for_the_order_in_which_trips_are_walked():
    layout, codes = block(), np.random.default_rng(1).permutation(len(BINS_M))
    jobs = random_jobs(300, most_lines=8)
    by_code = replace(jobs, locations=jobs.locations[np.lexsort((codes[jobs.locations], jobs.job_of_line))])
    plan = plan_swaps(layout, by_code, 5, habit=learn_habit(layout, by_code, codes))

    def saved(**order):
        before_m, after_m = (replay(layout, plan.held_out, swaps=each, **order) for each in (None, plan.trial_swaps))
        return 1 - after_m.sum() / before_m.sum()

    assert plan.saving[-1] == pytest.approx(saved(sort_numbers=codes), abs=0.005)
    assert abs(saved() - saved(sort_numbers=codes)) > 0.02


def test_trips_too_short_to_show_a_habit_count_as_walked_in_the_best_order():
    [(weight, order)] = learn_habit(block(), random_jobs(50, most_lines=2), np.arange(len(BINS_M)))
    assert order is None and weight == pytest.approx(1)
