from itertools import permutations

import numpy as np
import pytest

from mlcore import Status
from mlcore.routing.aisles import Aisles, Unreachable
from mlcore.routing.attributing import shared_out
from mlcore.routing.balancing import NOBODY, balanced, shares_of
from mlcore.routing.predicting import JobFeatures, forecast_jobs
from mlcore.routing.tours import best_order, length_m

LADDER = [(0, 0, 0, 10), (4, 0, 4, 10), (0, 0, 4, 0), (0, 10, 4, 10)]


def between(lines, *places):
    aisles = Aisles(lines)
    return aisles.distances_m(aisles.spots(places))


def test_way_goes_round_the_nearer_end_and_a_bin_counts_from_its_aisle():
    assert between(LADDER, (-1, 2), (4, 3), (0, 7))[0] == pytest.approx([0, 9, 5])
    aisles = Aisles(LADDER)
    assert aisles.way_m(aisles.spots([(-1, 2), (4, 3)])).tolist() == [[0, 2], [0, 0], [4, 0], [4, 3]]


@pytest.mark.parametrize("turn", [0, 0.3, 1.234])
@pytest.mark.parametrize("gap_m", [-1, 0, 0.1])
def test_aisles_join_where_they_cross_touch_or_nearly_do(turn, gap_m):
    def placed(*points):
        moved = np.array(points) * np.exp(1j * turn) + 500_000.123 + 5_000_000j
        return np.c_[moved.real, moved.imag]

    lines = placed(0, 10, 7 + gap_m * 1j, 7 + 9j).reshape(-1, 4)
    assert between(lines, *placed(0, 7 + 9j))[0, 1] == pytest.approx(16, abs=0.01)


@pytest.mark.parametrize(("place", "reason"), [((50, 5), "from the nearest aisle"), ((20, 5), "does not join")])
def test_unreachable_stop_is_named(place, reason):
    with pytest.raises(Unreachable, match=reason) as refusal:
        between([*LADDER, (20, 0, 20, 9)], (0, 0), (4, 4), place)
    assert refusal.value.stop == 2


@pytest.mark.parametrize("one_way", [False, True])
@pytest.mark.parametrize("closed", [True, False])
def test_best_order_equals_trying_all(closed, one_way):
    lines = [(*LADDER[0], one_way), *((*line, False) for line in LADDER[1:])]
    rng = np.random.default_rng(0)
    for stops in rng.integers(2, 8, 60):
        distances_m = between(lines, *rng.integers(0, 3, (stops, 2)) * [2, 5])
        order, last = best_order(distances_m, closed=closed), [] if closed else [stops - 1]
        every = (np.array([0, *middle, *last]) for middle in permutations(range(1, stops - len(last))))
        assert sorted(order) == list(range(stops)) and order[0] == 0 and (closed or order[-1] == stops - 1)
        assert length_m(distances_m, order, closed=closed) == min(
            length_m(distances_m, each, closed=closed) for each in every
        )


@pytest.mark.parametrize("stops", [17, 40])
def test_many_stops_round_a_loop_are_taken_in_turn(stops):
    rng = np.random.default_rng(stops)
    distances_m = between(LADDER, (2, 0), (2, 10), *np.c_[rng.choice([0, 4], stops), rng.uniform(0, 10, stops)])
    assert length_m(distances_m, best_order(distances_m)) == pytest.approx(28)


LOOP = [(0, 0, 10, 0, 1), (10, 0, 10, 10, 1), (10, 10, 0, 10, 1), (0, 10, 0, 0, 1)]


def test_one_way_loop_is_walked_the_long_way_back():
    assert between(LOOP, (2, 0), (7, 0), (10, 0)).tolist() == [[0, 5, 8], [35, 0, 3], [32, 37, 0]]
    aisles = Aisles(LOOP)
    assert aisles.way_m(aisles.spots([(7, 0), (2, 0)])).tolist() == [[7, 0], [10, 0], [10, 10], [0, 10], [0, 0], [2, 0]]
    assert aisles.distances_m(aisles.spots([(3, 0), (2, 0)], slack_m=2))[0, 1] == 1
    assert between([*LOOP, (0, 0, 10, 0, 0)], (2, 0), (7, 0))[1, 0] == 5


def test_one_way_dead_end_is_named():
    lines = [*LOOP, (10, 10, 20, 10, 1)]
    assert Aisles(lines).has_traps and not Aisles(LOOP).has_traps
    with pytest.raises(Unreachable, match="one-way") as refusal:
        between(lines, (0, 0), (5, 0), (15, 10))
    assert refusal.value.stop == 2


@pytest.mark.parametrize("stops", [2, 6, 25])
def test_stops_on_a_one_way_loop_take_one_lap(stops):
    rng = np.random.default_rng(stops)
    distances_m = between(LOOP, (5, 0), *np.c_[rng.choice([0, 10], stops), rng.uniform(1, 9, stops)])
    assert length_m(distances_m, best_order(distances_m)) == pytest.approx(40)


def test_overlapping_spans_share_and_the_parts_add_up():
    status = np.full(120, Status.LONG_RANGE)
    status[104:108] = Status.OFF_DUTY
    mm, ms = shared_out(np.array([(10, 30), (20, 40), (50, 55)]), status, 500 * (status == Status.LONG_RANGE))
    assert mm.sum(1).tolist() == [15_000, 15_000, 3_000, 25_000]
    assert ms.sum() == 60_000 and ms[-1, Status.OFF_DUTY] == 2000


def some_jobs(count, seed=0):
    rng = np.random.default_rng(seed)
    metres = rng.lognormal(4.5, 0.9, count)
    return np.c_[metres, metres + rng.uniform(20, 200, count)], rng


@pytest.mark.parametrize("seed", range(3))
def test_heaviest_load_is_within_2_percent_of_the_bound(seed):
    sizes, rng = some_jobs(1000, seed)
    hours, recent = rng.choice([4.0, 6, 8], 50), rng.uniform(600, 1800, 50)
    owners = balanced(sizes, shares_of(hours, recent, 0.012), np.c_[np.full(50, np.inf), hours * 3600])
    rates = np.bincount(owners, sizes[:, 0]) / hours
    assert rates.max() <= 1.02 * max(sizes[:, 0].sum() / hours.sum(), sizes[:, 0].max() / 8)
    assert rates[recent > 1500].mean() < rates[recent < 1000].mean()


def test_hours_and_the_cap_hold_and_the_last_jobs_wait():
    sizes, _ = some_jobs(200)
    limits = np.array([[3000, 3600], [3000, 28_800], [3000, 28_800]])
    owners = balanced(sizes, shares_of(limits[:, 1], np.full(3, np.nan), 0), limits)
    loads = np.array([sizes[owners == worker].sum(0) for worker in range(3)])
    assert (loads <= limits + 1e-6).all() and loads[1:, 0].min() > 2900
    assert (owners[:30] != NOBODY).all() and (owners[-60:] == NOBODY).mean() > 0.9


def test_predictions_are_learnt_by_type_and_scored_on_later_jobs():
    rng = np.random.default_rng(0)
    history = [JobFeatures(kind, int(rng.integers(1, 9)), 0, *[rng.uniform(20, 200)] * 2) for kind in "AB" * 100]
    metres = np.array([job.loop_m * (1.1 if job.type == "A" else 2) + 5 * job.lines for job in history])
    found = forecast_jobs(
        [JobFeatures("A", 2, 0, 100, 100), JobFeatures("B", 2, 0, 100, 100), JobFeatures("C", 2, 0, np.nan, np.nan)],
        history,
        np.c_[metres, metres],
    )
    assert found.sizes[:2, 0] == pytest.approx([120, 210]) and 100 < found.sizes[2, 0] < 250
    assert found.held_out == 40 and found.errors[0] < 1e-6
    assert forecast_jobs(history[:1], history[:5], np.ones((5, 2))).errors is None
