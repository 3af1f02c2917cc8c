import gzip
import io

import numpy as np
import polars as pl
import pytest
from scipy.spatial.transform import Rotation

from mlcore import pdr
from tests.phones import START_S, steady, zipped
from warehouse.readers import containers
from warehouse.readers.options import ReadOptions
from warehouse.readers.phones.recordings import read_recording
from warehouse.readers.problems import BadFile

WALK = steady()


def read(data, name="walk.csv", **options):
    return read_recording(io.BytesIO(data), name, ReadOptions(), **options)


def same_motion(log):
    """But for the sign, which iOS inverts."""
    return np.allclose(np.abs(log.recording.acceleration_mps2), np.abs(WALK.recording.acceleration_mps2), atol=0.06)


@pytest.mark.parametrize(
    "export",
    [
        WALK.sensor_logger,
        lambda: WALK.sensor_logger(ios=True),
        WALK.phyphox,
        lambda: WALK.phyphox("\t", ios=True),
        lambda: WALK.phyphox(";", comma=True),
        lambda: WALK.phyphox("\t", comma=True),
        WALK.phyphox_workbook,
        WALK.sensorlog,
    ],
)
def test_every_app_gives_the_same_walk_with_its_date_and_speeds(export):
    log = read(export())
    assert same_motion(log) and log.by_gps
    assert log.start.timestamp() == pytest.approx(START_S, abs=0.01)
    known = log.recording.speed_mps[~np.isnan(log.recording.speed_mps)]
    assert len(known) > 140 and known == pytest.approx(1.3, abs=0.01)


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.sample(fraction=1, shuffle=True, seed=0),
        lambda rows: pl.concat([rows, rows.head(500)]),
        lambda rows: rows.with_columns(pl.col("time") * 1000),
        lambda rows: rows.with_columns((pl.col("time") * 1e9).round().cast(pl.Int64) + 51_234_000_000_000),
        lambda rows: rows.with_columns(pl.col("^a.$") / 9.81),
        lambda rows: rows.select("az", "time", Y="ay", acc_x="ax"),
    ],
)
def test_plain_file_in_any_order_and_unit(change):
    rows = change(pl.read_csv(WALK.plain()))
    log = read(rows.write_csv().encode())
    assert same_motion(log) and log.start is None and log.recording.speed_mps is None


def test_archives_hold_what_the_file_does():
    assert same_motion(read(gzip.compress(WALK.plain()), "walk.csv.gz"))
    assert same_motion(read(zipped({"day/walk.csv": WALK.plain(), "__MACOSX/day/._walk.csv": "junk"})))


def test_speed_column_may_be_sparse_in_km_h_and_have_spikes():
    speed = np.full(len(WALK.felt.t_s), np.nan)
    speed[::50], speed[1000] = 3.6 * 1.3, 400
    found = read(WALK.plain(**{"speed (km/h)": pl.Series(speed).fill_nan(None)})).recording.speed_mps
    assert np.nanmax(found) == pytest.approx(1.3, abs=0.001) and np.isnan(found).sum() < 6


def test_pause_in_phyphox_is_a_gap():
    recording = read(WALK.phyphox(pause_s=60)).recording
    assert (recording.steps, (~recording.heard).sum()) == (280, 120)
    assert pdr.estimate(recording).distance_m == pytest.approx(WALK.length_m, rel=0.15)


@pytest.mark.parametrize("ios", [False, True])
def test_orientation_puts_gravity_back(ios):
    up = WALK.felt.with_gravity - WALK.felt.without_gravity
    axis = np.cross(up, [0, 0, 1])
    angle = np.arccos(up[:, 2:] / np.linalg.norm(up, axis=1, keepdims=True))
    turned = Rotation.from_rotvec(axis / np.linalg.norm(axis, axis=1, keepdims=True) * angle).as_quat()
    rows = WALK.axes(turned, ["qx", "qy", "qz", "qw"]).with_columns(
        time=(WALK.felt.t_s * 1e9).astype(int) + int(START_S * 1e9)
    )
    assert not read(WALK.sensor_logger(ios=ios, gravity=False)).recording.has_gravity
    log = read(WALK.sensor_logger(ios=ios, gravity=False, extra={"Orientation.csv": rows.write_csv()}))
    assert same_motion(log) and log.recording.up is not None


def test_empty_location_is_no_speed():
    assert read(WALK.sensor_logger(gps=False)).recording.speed_mps is None


@pytest.mark.parametrize(
    ("data", "name", "reason"),
    [
        (b"", "a.csv", "empty"),
        (b"time,ax,ay\n0,1,2", "a.csv", "no column for az"),
        (b"time,ax,ay,az\n0,a,b,c", "a.csv", "row 2"),
        (b"time,ax,ay,az\n0,0,0,9.8", "a.csv", "two samples"),
        (b"time (s),ax,ay,az\n0,0,0,9.8\n1,0,0,9.8\n2,0,0,9.8", "a.csv", "too few"),
        (b"time,ax,ay,az\n0,0,0,981\n0.02,0,0,981", "a.csv", "neither m/s² nor g"),
        (b"time,x,y,z\n0,0,0,1\n0.02,0,0,1", "Gyroscope.csv", "no accelerometer"),
        (zipped({"Location.csv": "time,speed\n0,1", "Annotation.csv": ""}), "a.zip", "no accelerometer"),
        (zipped({"a/walk.csv": WALK.plain(), "b/walk.csv": WALK.plain()}), "a.zip", "two recordings"),
        (WALK.sensor_logger()[:5000], "a.zip", "damaged"),
        (b"\xd0\xcf\x11\xe0 and no more", "a.xls", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_says_why(data, name, reason):
    with pytest.raises(BadFile, match=reason):
        read(data, name)


@pytest.mark.parametrize("pack", [lambda text: zipped({"walk.csv": text}), gzip.compress])
def test_archive_made_to_fill_a_disk_is_refused(pack, monkeypatch):
    monkeypatch.setattr(containers, "ANY_RATIO_BYTES", 1 << 20)
    with pytest.raises(BadFile, match="times its size"):
        read(pack(b"0" * (20 << 20)))
