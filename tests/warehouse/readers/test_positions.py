"""What a trace file leaves unsaid: its unit, its height axis, which time counts, and whose fixes they are."""

import io

import numpy as np
import polars as pl
import pytest

from tests.walks import along, laps, still, straight
from warehouse.readers.bare_units import SiteContext
from warehouse.readers.labelled_paths import read_labelled_paths
from warehouse.readers.options import METRES_PER_UNIT, ReadOptions
from warehouse.readers.problems import BadFile, OpenChoice
from warehouse.readers.traces import TraceReader

START_S = 1_772_438_400
CORNERS = pl.DataFrame({"x": [0.0, 80.0], "y": [0.0, 40.0]})
HALL = SiteContext(CORNERS, surveyed=True)


def rows(trace, tag="A", unit="m"):
    t_s, xy_m, *_ = trace
    x, y = xy_m.T / METRES_PER_UNIT[unit]
    return pl.DataFrame({"tag": tag, "time": START_S + t_s, "x": x, "y": y})


def read(*tables, known=None, **options):
    file = io.BytesIO(pl.concat(tables).write_csv(float_precision=4).encode())
    site = known or SiteContext()
    reader = TraceReader(file, "export.csv", ReadOptions(**options), elapsed_ok=True, known_site=lambda: site)
    return reader, {trace.tag: trace.fixes for trace in reader.traces()}


def places_m(fixes):
    return fixes.select("x_mm", "y_mm").to_numpy() / 1000


def asked(*tables, **options):
    with pytest.raises(OpenChoice) as question:
        read(*tables, **options)
    return question.value.option


@pytest.mark.parametrize("unit", ["ft", "dm", "in", "cm"])
@pytest.mark.parametrize("speed_mps", [0.8, 1.3, 1.8])
def test_walk_in_another_unit_is_asked_about(unit, speed_mps):
    walk = rows(laps(speed_mps=speed_mps), unit=unit)
    assert asked(walk) == "unit"
    assert places_m(read(walk, unit=unit)[1]["A"]) == pytest.approx(laps(speed_mps=speed_mps)[1], abs=0.001)


def test_short_walk_in_feet_and_one_beside_parked_tags_are_asked_about():
    assert asked(rows(straight((20, 1.2, 1.2)), unit="ft")) == "unit"
    parked = [rows(still(3000, noise_m=0.2, seed=seed), f"P{seed}", "ft") for seed in range(5)]
    assert asked(rows(laps(1), unit="ft"), *parked) == "unit"


@pytest.mark.parametrize("unit", ["m", "ft", "cm", "mm"])
def test_layout_tells_the_unit(unit):
    reader, found = read(rows(laps(), unit=unit), known=HALL)
    assert reader.unit == unit
    assert places_m(found["A"]) == pytest.approx(laps()[1], abs=0.001)


def test_layout_that_is_in_feet_itself_does_not_pass_a_walk_off_as_a_ride():
    assert asked(rows(laps(), unit="ft"), known=SiteContext(CORNERS / 0.3048, surveyed=True)) == "unit"


@pytest.mark.parametrize(("unit", "speed_mps"), [("ft", 0.4), ("ft", 3.6), ("dm", 0.5), ("in", 3.5), ("cm", 0.45)])
def test_trolley_or_truck_in_another_unit_is_not_taken_for_a_walker(unit, speed_mps):
    assert asked(rows(along([(5, 5), (75, 5), (75, 35)], speed_mps=speed_mps), unit=unit), known=HALL) == "unit"


SPRINT = ((3, 0, 4.5), (3, 4.5, 4.5), (3, 4.5, 0), (5, 0, 0))
IN_METRES = {
    "brisk walk": [rows(laps(speed_mps=2.1))],
    "slow trolley": [rows(laps(1, speed_mps=0.3))],
    "noisy tag at rest": [rows(still(3000, noise_m=1.2))],
    "sprints": [rows(straight(*SPRINT * 3))],
    "driver who seldom walks": [rows(straight((40, 1.2, 1.2), (600, 3.5, 3.5)))],
    "trucks among walkers": [rows(laps(1)), *(rows(laps(9, speed_mps=3.5, seed=n), f"F{n}") for n in range(4))],
    "walk beyond the anchors": [rows(straight((200, 1, 1)))],
}


@pytest.mark.parametrize("known", [None, HALL])
@pytest.mark.parametrize("kind", IN_METRES)
def test_metres_are_not_asked_about(kind, known):
    assert read(*IN_METRES[kind], known=known)[0].unit == "m"


def test_trucks_alone_are_in_metres_where_the_site_knows_them_or_its_unit():
    ride = rows(laps(speed_mps=3.5))
    assert asked(ride) == "unit"
    assert read(ride, known=SiteContext(trucks=frozenset("A")))[0].unit == "m"
    assert read(ride, known=SiteContext(usual_unit="m", proven_places_m=lambda: CORNERS))[0].unit == "m"


def heights(count, noise_m=0.2):
    return pl.Series(np.random.default_rng(1).normal(1.2, noise_m, count))


@pytest.mark.parametrize("unit", ["m", "ft", "mm"])
@pytest.mark.parametrize("order", ["xyz", "xzy", "zxy"])
@pytest.mark.parametrize("noise_m", [0, 0.3])
def test_height_may_be_any_axis(order, unit, noise_m):
    walk = rows(laps(), unit=unit)
    walk = walk.with_columns(z=heights(len(walk), noise_m) / METRES_PER_UNIT[unit])
    fixes = read(walk.select("tag", "time", **dict(zip("xyz", order, strict=True))), known=HALL)[1]["A"]
    assert places_m(fixes) == pytest.approx(laps()[1], abs=0.001)
    assert fixes["z_mm"].mean() == pytest.approx(1200, abs=50)


def test_two_aisles_along_z_are_asked_about_until_the_columns_are_chosen():
    walk = rows(along([(5, 5), (35, 5), (35, 8.5), (5, 8.5), (5, 5), (35, 5)]))
    turned = walk.with_columns(y=heights(len(walk)), z="y")
    assert asked(turned) == "columns.y"
    assert read(turned, columns={"y": "z", "z": "y"})[1]["A"]["y_mm"].max() > 8000
    assert read(turned, columns={"z": "z"})[1]["A"]["y_mm"].max() < 3000


SECONDS = np.arange(201) / 2
HEIGHTS_M = {
    "constant": np.full(201, 1.2),
    "noisy": heights(201, 1.5).to_numpy(),
    "drifting": 1.5 + 1.2 * np.sin(SECONDS / 5) + heights(201).to_numpy(),
    "by floor": 1.2 + 4.0 * (SECONDS // 30.25),
    "stairs": np.interp(SECONDS, [40, 55], [1.2, 5.2]),
}


@pytest.mark.parametrize("aisle_m", [0, 1.5, 20])
@pytest.mark.parametrize("z", HEIGHTS_M)
def test_straight_walk_keeps_its_axes(z, aisle_m):
    walk = rows(straight((100, 1.2, 1.2))).with_columns(pl.col("y") - 20 + aisle_m, z=HEIGHTS_M[z])
    assert places_m(read(walk)[1]["A"]) == pytest.approx(walk.select("x", "y").to_numpy(), abs=0.001)


@pytest.mark.parametrize(
    ("arrival", "own"),
    [("server_time", "device_time"), ("receivedAt", "measuredAt"), ("Ingest Time", "Generated Timestamp")],
)
def test_time_is_the_devices_rather_than_that_of_arrival(arrival, own):
    walk = rows(laps(1)).select("tag", (pl.col("time") + 7).alias(arrival), pl.col("time").alias(own), "x", "y")
    assert read(walk)[1]["A"]["t_ms"][0] == START_S * 1000
    assert read(walk.drop(own))[1]["A"]["t_ms"][0] == (START_S + 7) * 1000


def stalled(walk):
    """The first 15 s of each minute arrive together."""
    second = pl.col("time") % 60
    return walk.with_columns(pl.col("time") + (15 - second).clip(0))


def test_backlog_keeps_its_order_and_is_not_refused():
    walk = stalled(rows(laps()).drop("tag"))
    for written in walk, walk.reverse():
        assert places_m(read(written)[1]["export"]) == pytest.approx(laps()[1], abs=0.001)
    assert len(read(walk.sample(fraction=1, shuffle=True, seed=0))[1]["export"]) == len(walk)


def test_elapsed_times_that_begin_again_run_on():
    walk = rows(laps(1)).with_columns((pl.col("time") - START_S) % 50)
    assert places_m(read(walk)[1]["A"]) == pytest.approx(laps(1)[1], abs=0.001)


def twins(hz=2.0, apart_m=12, count=2):
    one = rows(laps(hz=hz), "B")
    shifted = (one.with_columns(pl.col("time") + n / hz / count, pl.col("y") + n * apart_m) for n in range(count))
    return pl.concat(shifted).sort("time")


@pytest.mark.parametrize("options", [{}, {"hz": 0.5}, {"hz": 10}, {"apart_m": 40, "hz": 0.5}, {"count": 3}])
def test_tags_under_one_id_are_rejected_and_stop_no_other(options):
    reader, found = read(rows(laps()), twins(**options))
    assert list(found) == ["A"] and len(found["A"]) == len(laps()[0])
    assert "share that id" in reader.table.rejections.reasons[0]["reason"]
    assert reader.notes == ["Several tags seem to report under each of these ids: B."]


def test_file_of_nothing_but_two_tags_under_one_id_is_refused():
    with pytest.raises(BadFile, match="several tags"):
        read(twins())


def test_id_counts_while_only_one_tag_has_it():
    later = rows(laps(), "B").with_columns(pl.col("time") + 3600)
    assert len(read(twins(), later)[1]["B"]) == len(later)


@pytest.mark.parametrize("kind", ["outliers", "ghost", "placeholder"])
def test_bad_fixes_are_not_a_second_tag(kind):
    t_s, xy_m, _ = laps()
    rng = np.random.default_rng(0)
    bad = rng.random(len(t_s)) < (0.06 if kind == "ghost" else 0.15)
    xy_m[bad] = {"outliers": xy_m + rng.normal(0, 20, xy_m.shape), "ghost": xy_m + 9, "placeholder": xy_m * 0 - 1}[
        kind
    ][bad]
    assert len(read(rows((t_s, xy_m)))[1]["A"]) == len(t_s)


def test_name_column_holds_the_tags_unless_a_tag_is_given_or_it_names_places():
    both = pl.concat([rows(laps(1)), rows(laps(1), "B").with_columns(pl.col("y") + 12)]).rename({"tag": "Name"})
    assert list(read(both)[1]) == ["A", "B"]
    by_aisle = rows(laps(1)).drop("tag").with_columns(name=pl.format("Aisle {}", pl.int_range(pl.len()) // 40))
    assert asked(by_aisle) == "columns.tag"
    assert list(read(by_aisle, tag="T7")[1]) == ["T7"]


def labelled(table):
    file = io.BytesIO(table.with_columns(length=300).write_csv().encode())
    return read_labelled_paths(file, "walk.csv", ReadOptions())[0][0].xy_m


def test_labelled_path_has_its_unit_and_axes_judged_too():
    walk = rows(laps())
    assert labelled(walk.with_columns(y=1.2, z="y")) == pytest.approx(laps()[1])
    assert labelled(rows(laps(speed_mps=4)).with_columns(status=pl.lit("riding"))).max() < 71
    with pytest.raises(OpenChoice, match="feet"):
        labelled(rows(laps(), unit="ft"))
