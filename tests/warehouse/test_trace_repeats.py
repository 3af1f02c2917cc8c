"""Trace files that are sent again: as they were, under another name, or in a corrected frame."""

import io
import zipfile

import polars as pl
import pytest
from django.core.files.base import ContentFile

from analytics.undoing.uploads import undo
from footwork.operations.watching import FolderWatcher
from tests.depot import as_csv, ignore
from tests.walks import laps
from warehouse.feeds.models import Source
from warehouse.periods import ALWAYS
from warehouse.runs.execution import run_to_completion
from warehouse.traces import store
from warehouse.uploads import receiving
from warehouse.uploads.trace_reading import frame_warning

X, Y = pl.col("x"), pl.col("y")
ANCHORS = "anchor,x,y\n1,0,0\n2,80,0\n3,80,40\n4,0,40"


@pytest.fixture
def walk(depot):
    return depot.fixes("A", "2026-03-02 08:00", laps(1))


def send(depot, name, content, **options):
    data = content if isinstance(content, bytes) else as_csv(content).encode()
    return receiving.import_to_completion(
        receiving.receive(depot.site, "traces", ContentFile(data, name), options), ignore
    )


def stored(depot):
    return {tag.code: store.read_fixes(tag.pk, ALWAYS) for tag in depot.site.tags.all()}


def counts(depot):
    return {code: len(fixes) for code, fixes in stored(depot).items()}


def test_copy_of_a_file_without_tags_is_a_repeat_and_outlasts_its_original(depot, walk):
    first, second = (send(depot, name, walk.drop("tag")) for name in ("walk.csv", "walk (1).csv"))
    assert (second.new, second.repeated, depot.distances()) == (0, len(walk), {"walk": 100})
    undo(first)
    assert send(depot, "other.csv", walk.drop("tag")).new == 0
    assert depot.distances() == {"walk": 100}


def test_copies_that_have_grown_or_lie_in_one_archive_add_only_what_is_new(depot, walk):
    send(depot, "walk.csv", walk.drop("tag")[:50])
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for number, length in enumerate([100, 100, len(walk)]):
            archive.writestr(f"walk ({number}).csv", as_csv(walk.drop("tag")[:length]))
    assert send(depot, "walks.zip", packed.getvalue()).new == len(walk) - 50
    assert counts(depot) == {"walk": len(walk)}
    assert depot.distances() == {"walk": 100}


def test_numbered_files_of_two_people_side_by_side_stay_two_tags(depot, walk):
    send(depot, "walk.csv", walk.drop("tag"))
    send(depot, "walk (1).csv", depot.fixes("", "2026-03-02 08:00", laps(1, seed=1)).drop("tag"))
    assert list(counts(depot)) == ["walk", "walk (1)"]


@pytest.mark.parametrize(
    "correction", [{"offset_x_m": 0.005}, {"floor": "2"}, {"rotation_deg": 90}, {"timezone": "UTC"}, {"tag": "T7"}]
)
def test_file_read_in_another_way_counts_once_the_first_is_undone(depot, walk, correction):
    local = pl.from_epoch((pl.col("time") * 1000).cast(pl.Int64), "ms")
    walk = walk.drop("tag").with_columns(time=local)
    first, second = send(depot, "walk.csv", walk), send(depot, "walk (1).csv", walk, **correction)
    assert f"(walk.csv, upload {first.pk})" in second.run.errors[0]
    assert counts(depot) == {"walk": len(walk)}
    undo(first)
    receiving.retry(second, {})
    run_to_completion(second.run, ignore)
    assert list(depot.distances().values()) == [100]


def test_file_sent_again_after_its_source_was_corrected_is_refused(depot, walk):
    source = Source.objects.create(site=depot.site, name="hall")
    send(depot, "a.csv", walk, source="hall")
    Source.objects.filter(pk=source.pk).update(options={"offset_y_m": 3})
    assert "Undo that import first" in send(depot, "a.csv", walk, source="hall").run.errors[0]


EXPORTS = {
    "moved": lambda walk: walk.with_columns((X + 0.3).round(2), Y.round(2)),
    "turned and scaled": lambda walk: walk.with_columns(x=0.8 * X - 0.5 * Y, y=0.5 * X + 0.8 * Y),
    "mirrored in part": lambda walk: walk[60:].with_columns(y=40 - Y),
    "on another floor": lambda walk: walk.with_columns(floor=2),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_same_fixes_exported_in_another_frame_never_both_count(depot, walk, export):
    send(depot, "a.csv", walk)
    before = stored(depot)["A"]
    assert "already imported" in send(depot, "b.csv", EXPORTS[export](walk)).run.errors[0]
    assert stored(depot)["A"].equals(before)
    assert depot.site.floors.count() == 1


def test_corrected_export_without_tags_is_known_by_its_name(depot, walk):
    send(depot, "walk.csv", walk.drop("tag"))
    assert send(depot, "walk-corrected.csv", walk.drop("tag").with_columns(X + 2)).state == "failed"


def test_fewer_decimals_or_another_tag_under_the_id_stop_no_file(depot, walk):
    send(depot, "a.csv", walk)
    assert send(depot, "b.csv", walk.with_columns(X.round(2), Y.round(2))).state == "imported"
    other = depot.fixes("A", "2026-03-02 08:00", laps(1, seed=1)).with_columns(Y + 12)
    assert send(depot, "c.csv", other).state == "imported"


def test_watched_file_in_a_corrected_frame_replaces_the_first_if_it_covers_it(depot, walk, tmp_path):
    watcher = FolderWatcher(depot.site, tmp_path, 0, {})
    for version in walk, walk.with_columns(X + 2), walk[60:].with_columns(X + 4):
        (tmp_path / "export.csv").write_text(as_csv(version))
        list(watcher.scan(ignore))
    assert [each.state for each in depot.site.uploads.order_by("id")] == ["undone", "imported", "failed"]
    assert stored(depot)["A"]["x_mm"].to_list() == pytest.approx((walk["x"] * 1000 + 2000).to_list(), abs=1)


def test_corrected_part_of_a_long_file_is_refused_unless_it_is_brief(depot):
    hour = depot.fixes("A", "2026-03-02 08:00", laps(40))
    send(depot, "a.csv", hour)
    assert send(depot, "b.csv", hour.tail(1200).with_columns(X + 2)).state == "failed"
    assert send(depot, "b.csv", hour.tail(60).with_columns(X + 2)).state == "imported"


def test_backlog_keeps_its_order_through_the_store(depot, walk):
    late = walk.with_columns(pl.col("time") + (50 - pl.col("time") % 60).clip(0) * (pl.col("time") % 60 > 35))
    for part in late[:90], late[80:]:
        send(depot, "a.csv", part)
    assert stored(depot)["A"]["x_mm"].to_list() == pytest.approx((walk["x"] * 1000).to_list(), abs=1)


def test_unit_comes_from_the_anchors_or_the_last_file(depot, walk):
    feet = walk.with_columns(pl.col("x", "y") / 0.3048)
    assert "Choose the unit" in send(depot, "a.csv", feet).run.errors[0]
    assert not depot.site.tags.exists()
    anchors = depot.add("anchors", ANCHORS)
    assert "Coordinates were read as ft." in send(depot, "a.csv", feet).notes
    undo(anchors)
    send(depot, "b.csv", feet.with_columns(tag=pl.lit("B")))
    assert depot.distances() == {"A": 100, "B": 100}


def test_trucks_alone_are_in_metres_once_people_were(depot, walk):
    ride = depot.fixes("F", "2026-03-02 08:00", laps(speed_mps=3.5))
    assert send(depot, "ride.csv", ride).state == "failed"
    send(depot, "walk.csv", walk)
    assert send(depot, "ride.csv", ride).mapping["unit"] == "m"


def test_live_fixes_in_feet_or_with_y_up_raise_a_doubt(depot, walk):
    def doubt(x, y, z):
        millimetres = {f"{axis}_mm": (each * 1000).cast(pl.Int64) for axis, each in zip("xyz", (x, y, z), strict=True)}
        fixes = walk.select("tag", floor=pl.lit(""), t_ms=(pl.col("time") * 1000).cast(pl.Int64), **millimetres)
        return frame_warning(depot.site, fixes)

    assert doubt(X, Y, pl.lit(None)) == ""
    assert "feet" in doubt(X / 0.3048, Y / 0.3048, pl.lit(4))
    assert "along z" in doubt(X, pl.lit(1), Y)


def test_anchors_with_y_as_the_height_are_asked_about(depot):
    turned = "anchor,x,y,z\n1,0,3,0\n2,80,6,0\n3,80,3,40\n4,0,6,40"
    assert "y may be the height" in depot.upload("anchors", turned).run.errors[0]
    depot.add("anchors", turned, columns={"y": "z", "z": "y"})
