"""Phone logs whose clock starts again part-way."""

import io

import polars as pl
import pytest

from mlcore import pdr
from tests.phones import START_S, steady, zipped
from warehouse.readers.options import ReadOptions
from warehouse.readers.phones.recordings import read_recording

WALK = steady()


def distance_m(data, name="walk.csv"):
    return pdr.estimate(read_recording(io.BytesIO(data), name, ReadOptions()).recording).distance_m


def restarted(rows, *, at_s, column="time"):
    return rows.with_columns(pl.col(column) % at_s)


@pytest.mark.parametrize("at_s", [30, 50])
@pytest.mark.parametrize("per_second", [1, 1000])
def test_every_part_counts(at_s, per_second):
    rows = restarted(pl.read_csv(WALK.plain()), at_s=at_s).with_columns(pl.col("time") * per_second)
    assert distance_m(rows.write_csv().encode()) == pytest.approx(distance_m(WALK.plain()), rel=0.002)


def test_log_that_was_pasted_twice_counts_once():
    rows = pl.read_csv(WALK.plain())
    assert distance_m(pl.concat([rows, rows]).write_csv().encode()) == distance_m(WALK.plain())


def test_other_sensors_restart_with_it():
    tables = WALK.phyphox_tables()
    files = {
        f"{name}.csv": restarted(tables[name], at_s=50, column="Time (s)").write_csv()
        for name in ("Accelerometer", "Location")
    }
    recording = read_recording(io.BytesIO(zipped(files)), "walk.zip", ReadOptions()).recording
    assert recording.steps == WALK.recording.steps
    assert recording.speed_mps[110:150] == pytest.approx(1.3, abs=0.01)


def test_time_since_booting_restarts_while_the_date_goes_on():
    rows = pl.read_csv(WALK.plain())
    dated = rows.with_columns(
        pl.from_epoch(((pl.col("time") + START_S) * 1000).cast(pl.Int64), "ms").dt.replace_time_zone("UTC"),
        accelerometerTimestamp_sinceReboot=pl.col("time") + pl.when(pl.col("time") < 50).then(9000).otherwise(-20),
    )
    assert distance_m(dated.write_csv().encode()) == pytest.approx(distance_m(WALK.plain()), rel=0.002)
