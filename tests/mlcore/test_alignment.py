from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

from mlcore.alignment import BinPlace, Confirmations, TagTrace, align, find_frame_shifts, fit_frames
from mlcore.evaluation.alignment import grade
from mlcore.routing.aisles import Aisles
from mlcore.simulation import hall
from mlcore.simulation.crew import PlannedShift, TagPool
from mlcore.simulation.radio import Radio
from mlcore.simulation.sites import FIRST_DAY_S, SitePlan, simulate_site

SMALL = SitePlan(aisles=6, bays=10, workers=4, hours=1.5)
PLANS = {
    "plain": SMALL,
    "awkward": replace(
        SMALL,
        workers=6,
        sharing=2,
        swapping=1,
        one_way=True,
        codes="lettered",
        clock_s=-49_037,
        factor=1070 * np.exp(2j),
        flipped=True,
        offset=5e5,
    ),
    "two floors": replace(
        SMALL, floors=2, days=2, codes="packed", habit="arriving", clock_s=3600, summer_time_s=70_000
    ),
}


@cache
def aligned(name):
    site = simulate_site(PLANS[name], 7)
    return site, align(site.traces, site.confirmations, site.bins_m)


@pytest.mark.parametrize("name", PLANS)
def test_clock_wearers_bins_routes_and_scale_are_found(name):
    found = grade(*aligned(name))
    assert found.clock_error_s <= 3
    assert found.found == found.wearers > 0
    assert found.wrong == found.wrongly_misplaced == found.unrouted_share == 0
    assert found.bins_within_2_m >= 0.95
    assert found.depot_error_m < 1
    assert abs(found.listed_route_error) < 0.05
    assert abs(found.best_route_error) < 0.05
    assert abs(found.scale_error) < 0.005
    assert found.scale_in_range


def in_minutes(lines, to_whole=np.floor):
    return replace(lines, t_s=60 * to_whole(lines.t_s / 60))


@cache
def in_bulk(seed):
    return simulate_site(replace(SMALL, workers=5, sharing=2, hours=2, bulk_share=1, clock_s=-20_011), seed)


@pytest.mark.parametrize("to_whole", [np.floor, np.round])
def test_times_in_whole_minutes_give_wearers_bins_and_a_range_for_the_clock(to_whole):
    site = aligned("awkward")[0]
    found = align(site.traces, in_minutes(site.confirmations, to_whole), site.bins_m)
    graded, [period] = grade(site, found), found.clock.periods
    assert (graded.found, graded.wrong) == (graded.wearers, 0)
    assert graded.bins_within_2_m >= 0.95
    assert graded.clock_in_range
    assert period.high_s - period.low_s < 90


@pytest.mark.parametrize("to_whole", [np.floor, np.round])
def test_right_clock_with_whole_minutes_is_left_alone(to_whole):
    site = aligned("plain")[0]
    assert align(site.traces, in_minutes(site.confirmations, to_whole)).clock.already_right


def test_jobs_confirmed_at_the_drop_off_give_clock_wearers_and_bins():
    site = in_bulk(7)
    found = align(site.traces, site.confirmations, site.bins_m)
    graded, [period] = grade(site, found), found.clock.periods
    assert (graded.found, graded.wearers, graded.wrong) == (2, 2, 0)
    assert graded.bins_within_2_m >= 0.9
    assert graded.clock_in_range
    assert period.offset_s == pytest.approx(site.plan.clock_s, abs=5)


def test_jobs_in_bulk_under_a_shared_login_misplace_no_bin():
    plan = SitePlan(aisles=10, blocks=2, levels=1, workers=6, silent=0, sharing=3, hours=2, bulk_share=1)
    site = simulate_site(plan, 7)
    graded = grade(site, align(site.traces, site.confirmations, site.bins_m))
    assert graded.bins_within_2_m >= 0.94
    assert graded.wrongly_misplaced == 0


def test_few_jobs_in_bulk_are_linked_by_the_bins_that_others_have_shown():
    site = simulate_site(replace(SMALL, aisles=12, workers=4, silent=0, bulk_share=1), 7)
    lines = pl.DataFrame({name: getattr(site.confirmations, name) for name in ("user", "t_s", "location", "job")})
    lines = lines.filter((pl.col("user") != "U000") | (pl.col("t_s").rank("dense").over("user") <= 5))
    found = align(site.traces, Confirmations(*(column.to_numpy() for column in lines)))
    assert {(each.user, each.tag) for each in found.wearings if each.sure} == {
        (each.user, each.tag) for each in site.worn
    }


def test_coarse_confirmations_of_another_site_give_nothing():
    traces = in_bulk(8).traces
    assert align(traces, in_bulk(7).confirmations).reason
    assert align(traces, in_minutes(aligned("plain")[0].confirmations)).reason


def test_noise_opens_no_way_through_the_racks():
    radio = Radio(hz=1, jitter_m=0.5, drift_m=0.3, place_bias_m=0.2, outlier_share=0.03, outlier_burst_s=2)
    site = simulate_site(SitePlan(pitch_m=3, workers=5, hours=1.5, radio=radio), 3)
    assert abs(grade(site, align(site.traces, site.confirmations)).best_route_error) < 0.02


def test_bins_are_placed_although_many_lines_are_late():
    site, rng = aligned("plain")[0], np.random.default_rng(0)
    t_s = site.confirmations.t_s
    late = replace(site.confirmations, t_s=t_s + rng.integers(5, 120, len(t_s)) * (rng.random(len(t_s)) < 0.4))
    graded = grade(site, align(site.traces, late, site.bins_m))
    assert graded.bins_within_2_m >= 0.95
    assert graded.depot_error_m < 1
    assert graded.wrongly_misplaced == 0


def test_racks_on_one_side_only_do_not_shift_the_frame():
    site, found = aligned("plain")
    right = [each for each in found.bins if site.bins_m[each.code][0] % SMALL.pitch_m < SMALL.pitch_m / 2]
    [frame] = fit_frames(right, found.aisles, site.bins_m)
    assert np.hypot(*(frame.to_map([10, 8]) - [10, 8])) < 0.4


def test_scales_range_allows_for_a_stance_that_no_number_of_bins_shows():
    mapped_m = np.add.outer(np.arange(-30, 31), 1j * np.arange(-15, 16)).ravel()
    stands_m = (mapped_m * (1 - 0.02 / mapped_m.std())).tolist()
    bins = [BinPlace(str(at), 0, at.real, at.imag, at.real, at.imag, 9, 9, 0.2, True) for at in stands_m]
    [frame] = fit_frames(bins, [], {each.code: (at.real, at.imag) for each, at in zip(bins, mapped_m, strict=True)})
    assert abs(frame.scale - 1) < frame.scale_error < 0.002


def test_right_clock_is_left_alone():
    clock = aligned("plain")[1].clock
    assert clock.already_right
    assert clock.sure


def test_clock_changes_at_summer_time():
    assert [period.offset_s for period in aligned("two floors")[1].clock.periods] == [3600, 7200]


def test_shared_login_and_silent_worker_get_no_tag():
    site, found = aligned("awkward")
    assert {(each.user, each.tag) for each in found.wearings} == {
        (each.user, each.tag) for each in site.worn if each.user.startswith("U")
    }
    assert [(each.user, each.reason) for each in found.unlinked] == [("TEMP", "shared login")]


def test_unit_and_frame_take_the_bins_onto_the_map():
    site, found = aligned("awkward")
    [frame] = found.frames
    assert (found.unit, frame.unit, frame.flipped, frame.sure) == ("mm", "mm", True, True)
    assert frame.scale == pytest.approx(1 / 1.07, rel=0.005)
    off_m = frame.to_map([(each.x_m, each.y_m) for each in found.bins]) - [
        site.bins_m[each.code] for each in found.bins
    ]
    assert np.median(np.hypot(*off_m.T)) < 0.6


def test_only_aisles_that_people_go_round_for_are_one_way():
    assert not aligned("plain")[1].aisles[0].lines_m[:, 4].any()
    [network] = aligned("awkward")[1].aisles
    assert network.lines_m[:, 4].sum() >= 5
    assert not Aisles(network.lines_m).has_traps


def test_bins_that_the_map_has_wrong_are_named_and_do_not_bend_the_frame():
    site, found = aligned("plain")
    busiest = [each.code for each in sorted(found.bins, key=lambda each: -each.agreeing)[:15]]
    wrong_map = site.bins_m | {code: (site.bins_m[code][0] + 8, site.bins_m[code][1]) for code in busiest}
    [frame] = fit_frames(found.bins, found.aisles, wrong_map)
    assert {each.code for each in frame.misplaced if each.sure} == set(busiest)
    assert frame.scale == pytest.approx(1, abs=0.005)


def test_map_of_another_site_gives_no_sure_frame():
    site, found = aligned("plain")
    places = np.random.default_rng(0).permutation(list(site.bins_m.values()))
    assert not any(
        each.sure for each in fit_frames(found.bins, found.aisles, dict(zip(site.bins_m, places, strict=True)))
    )


def test_frame_that_moves_between_days_is_noticed():
    site, _ = aligned("two floors")
    first, second = ([each for each in site.traces if (each.t_s[0] > FIRST_DAY_S + 80_000) == late] for late in (0, 1))
    moved = [replace(each, xy=each.xy + np.outer(each.floor == 1, [0, 1.5])) for each in second]
    earlier, later, shifted = (align(traces, site.confirmations).bins for traces in (first, second, moved))
    assert find_frame_shifts(earlier, later) == []
    [shift] = find_frame_shifts(earlier, shifted)
    assert (shift.floor, shift.shift_m) == (1, pytest.approx(1.5, abs=0.4))


@pytest.mark.parametrize("fault", ["other days", "other site", "shuffled bins", "shuffled times", "no traces"])
def test_files_that_do_not_belong_together_give_nothing_but_a_reason(fault):
    site, rng = aligned("plain")[0], np.random.default_rng(0)
    traces, lines = site.traces, site.confirmations
    if fault == "other site":
        traces = simulate_site(SMALL, 8).traces
    changes = {
        "other days": {"t_s": lines.t_s + 7 * 86_400},
        "shuffled bins": {"location": rng.permutation(lines.location)},
        "shuffled times": {"t_s": rng.permutation(lines.t_s)},
    }
    found = align([] if fault == "no traces" else traces, replace(lines, **changes.get(fault, {})), site.bins_m)
    assert found.reason
    assert not (found.clock or found.wearings or found.bins or found.aisles or found.frames or found.drop_offs)


def test_tracks_in_pieces_and_in_any_order_give_the_same_wearers():
    site, whole = aligned("plain")
    pieces = [
        TagTrace(each.tag, each.t_s[part][::4], each.xy[part][::4])
        for each in site.traces
        for part in np.array_split(np.arange(len(each.t_s)), 3)
    ]
    unusable = [TagTrace("empty", [], []), TagTrace("lost", [1.0, 2.0], np.full((2, 2), np.nan))]
    found = align(iter(unusable + pieces[::-1]), site.confirmations)
    assert [(each.user, each.tag, each.sure) for each in found.wearings] == [
        (each.user, each.tag, True) for each in whole.wearings
    ]


def test_pooled_tags_pass_from_one_shift_to_the_next_over_the_rack():
    starts_s = [FIRST_DAY_S + 7300 * (number // 3) for number in range(6)]
    turns = [
        PlannedShift(f"W{number}", "picker", start_s, start_s + 7200, number) for number, start_s in enumerate(starts_s)
    ]
    records = TagPool(4, FIRST_DAY_S).work(turns, rest_until_s=FIRST_DAY_S + 18_000)
    traces = [
        TagTrace(tag, own["time"].to_numpy() / 1000, own["x", "y"].to_numpy())
        for (tag,), own in pl.concat(records.fixes).partition_by("tag", as_dict=True).items()
    ]
    jobs = pl.DataFrame(records.job_lines).with_columns(pl.col("time") + 3647)
    found = align(traces, Confirmations(*(jobs[name].to_numpy() for name in ("worker", "time", "location", "job"))))
    assert [period.offset_s for period in found.clock.periods] == [pytest.approx(3647, abs=3)]
    for wearing, worked in zip(found.wearings, records.worked, strict=True):
        assert (wearing.user, wearing.tag, wearing.sure) == (worked.turn.worker, worked.tags[0], True)
        assert (wearing.start_s, wearing.end_s) == pytest.approx((worked.turn.start_s, worked.turn.end_s), abs=180)
    assert found.drop_offs
    for each in found.drop_offs:
        assert abs(complex(each.x_m, each.y_m) - hall.BENCHES_M[each.code]) < 1


def test_clock_that_goes_back_in_mid_shift_is_followed():
    site = simulate_site(replace(SMALL, hours=3), 7)
    lines = site.confirmations
    found = align(site.traces, replace(lines, t_s=lines.t_s - 3600 * (lines.t_s > FIRST_DAY_S + 7200)))
    assert [period.offset_s for period in found.clock.periods] == [0, -3600]
    assert [(each.user, each.tag) for each in found.wearings] == [(each.user, each.tag) for each in site.worn[:3]]


def with_summer_time(site, since_s):
    """The clock that is found if it goes forward at that stated time, and each line's error."""
    stated_s = site.confirmations.t_s + 3600 * (site.confirmations.t_s > since_s)
    clock = align(site.traces, replace(site.confirmations, t_s=stated_s)).clock
    return clock, np.abs(clock.on_tags_clock(stated_s) - site.confirmations.t_s + site.plan.clock_s)


@cache
def three_pickers(bulk_share=1, days=1):
    return simulate_site(replace(SMALL, workers=3, silent=0, hours=2, bulk_share=bulk_share, days=days, clock_s=47), 7)


@pytest.mark.parametrize(
    ("bulk_share", "days", "since_s"),
    [(1, 1, 1500), (1, 1, 3600), (1, 1, 6600), (1, 2, 86_400 + 1500), (0, 1, 720), (0, 2, 86_400 + 720)],
)
def test_summer_time_near_either_end_of_a_shift_is_found(bulk_share, days, since_s):
    clock, errors_s = with_summer_time(three_pickers(bulk_share, days), FIRST_DAY_S + since_s)
    assert clock.sure
    assert np.diff([period.offset_s for period in clock.periods]).tolist() == [3600]
    assert errors_s.max() <= 5


def test_summer_time_after_one_job_that_fits_no_stop_is_not_sure():
    site = three_pickers()
    t_s = site.confirmations.t_s
    early = replace(site.confirmations, t_s=t_s - 400 * (t_s == t_s.min()))
    clock, errors_s = with_summer_time(replace(site, confirmations=early), t_s.min() - 1)
    assert [period.sure for period in clock.periods] == [False, True]
    assert errors_s.max() <= 5


@pytest.mark.parametrize("bulk_share", [0, 1])
def test_hour_without_jobs_before_the_traces_begin_is_no_summer_time(bulk_share):
    site = three_pickers(bulk_share)
    lines = pl.DataFrame({name: getattr(site.confirmations, name) for name in ("user", "t_s", "location", "job")})
    morning = lines.filter(pl.col("t_s") > FIRST_DAY_S + 3600).with_columns(pl.col("job") + " earlier")
    morning = morning.with_columns(pl.col("t_s") - pl.col("t_s").max() + lines["t_s"].min() - 3700)
    clock = align(site.traces, Confirmations(*(column.to_numpy() for column in pl.concat([morning, lines])))).clock
    assert [(period.offset_s, period.sure) for period in clock.periods] == [(pytest.approx(47, abs=5), True)]


def test_login_shared_with_someone_without_a_tag_gets_none():
    site = aligned("plain")[0]
    lines = replace(site.confirmations, user=[user.replace("U000", "U001") for user in site.confirmations.user])
    found = align(site.traces[1:], lines)
    assert [each.user for each in found.wearings] == ["U002"]
    assert [(each.user, each.reason) for each in found.unlinked] == [("U001", "shared login")]


def test_two_tags_that_move_together_give_no_sure_link():
    site = aligned("plain")[0]
    twin = replace(site.traces[0], tag="truck", xy=site.traces[0].xy + 0.5)
    found = align([*site.traces, twin], site.confirmations)
    assert [each.user for each in found.wearings if each.sure] == ["U001", "U002"]


def test_traces_that_lie_on_the_map_need_no_change():
    assert aligned("plain")[1].frames[0].already_right
    assert not aligned("awkward")[1].frames[0].already_right
