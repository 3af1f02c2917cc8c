"""Files of labelled paths: fixes, with whatever is known about each walk."""

from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from mlcore.labelled import LabelledPath, chords_m
from mlcore.statuses import LABELS, Status
from mlcore.traces.fixes import is_no_fix
from warehouse.readers.axes import height_question, with_height_in_z
from warehouse.readers.bare_frames import unit_and_height
from warehouse.readers.bare_units import SiteContext, SiteContextLoader
from warehouse.readers.columns import DATE, TAG_SPELLINGS, Field, coordinate
from warehouse.readers.fixes import MAX_COORDINATE, TIME
from warehouse.readers.options import METRES_PER_UNIT, ReadOptions
from warehouse.readers.ordering import without_clock_restarts
from warehouse.readers.pace import sample_of
from warehouse.readers.problems import BadFile
from warehouse.readers.table import Table, invalid_name, tidy_names
from warehouse.readers.times import TimeParser
from warehouse.readers.units import stated_unit

FIELDS = (
    TIME,
    coordinate("x"),
    coordinate("y"),
    coordinate("z", required=False),
    Field("walk", f"walkid walkname run trial {TAG_SPELLINGS} tag", required=False),
    Field("path", "pathid pathname route", required=False),
    Field("status", "label state movement", required=False),
    *(Field(f"true{axis}", f"{axis}true truth{axis} ref{axis} gt{axis}", required=False) for axis in "xy"),
    Field("length", "truelength distance truedistance measuredlength", required=False),
    DATE,
)
MAX_ROWS = 3_000_000
MAX_WALKS = 5000
MAX_WALK_H = 4
MAX_TRUTH_GAP_S = 2.0
STATUS_CODES = {
    word: status.value for status, label in LABELS.items() for word in (status.key, label.lower().replace(" ", "_"))
}


def read_labelled_paths(
    file: IO[bytes], name: str, options: ReadOptions, known_site: SiteContextLoader = SiteContext
) -> tuple[list[LabelledPath], Table]:
    """Times may be elapsed seconds. Without a `walk` column, the file is one walk."""
    table = Table(file, FIELDS, options, name=name)
    if ("truex" in table.columns) != ("truey" in table.columns):
        raise BadFile("Only one of true_x and true_y is there. Give both, or neither.")
    if not table.columns.keys() & {"status", "truex", "length"}:
        raise BadFile("Nothing is labelled. Add a column for length, for status, or for true_x and true_y.")
    rows = _parse(table, Path(table.part_name).stem, options)
    # A ride in metres has the pace of a walk in feet, but here the label tells.
    on_foot = rows.filter(pl.col("code").ne_missing(Status.RIDING.value)).with_columns(tag="walk", floor="path")
    sample = sample_of(on_foot.lazy(), len(on_foot))
    unit, height = unit_and_height(sample, stated_unit(table.columns, options.unit), options, known_site)
    if height != "z" and "truex" in table.columns:
        raise height_question(height)
    table.unit, rows = unit, with_height_in_z(rows, height)
    scales = {"x": unit, "y": unit, "truex": unit, "truey": unit, "length": "m"}
    scales |= {
        key: column.unit for key, column in table.columns.items() if key in scales and column.unit in METRES_PER_UNIT
    }
    rows = rows.with_columns(pl.col(key) * METRES_PER_UNIT[each] for key, each in scales.items())
    if rows["walk"].n_unique() > MAX_WALKS:
        raise BadFile(f"There are more than {MAX_WALKS:,} walks. Check that the column names walks, and not rows.")
    # Walks may be numbered afresh on each route.
    walks = rows.sort("path", "walk", "t_ms", maintain_order=True).partition_by("path", "walk", maintain_order=True)
    paths = [path for walk in walks if (path := _path(walk, table))]
    if not paths:
        raise table.rejections.nothing_usable()
    return paths, table


def _parse(table: Table, only_walk: str, options: ReadOptions) -> pl.DataFrame:
    rows = table.whole(MAX_ROWS)
    clock = TimeParser(table.columns["time"], options, table.numbers(), dense=True)
    times = clock.read(rows["time"], rows.get_column("date", default=None))
    rows = rows.with_columns(pl.lit(None, pl.String).alias(each.name) for each in FIELDS if each.name not in rows)
    walk = pl.col("walk") if "walk" in table.columns else pl.lit(only_walk[:100])
    word = pl.col("status").str.to_lowercase().str.replace_all(r"[\s-]+", "_")
    rows = rows.with_columns(
        t_ms=times["ms"],
        walk=walk,
        path=pl.col("path").fill_null(""),
        code=word.replace_strict(STATUS_CODES, default=None, return_dtype=pl.UInt8),
        length_given=pl.col("length").is_not_null(),
    ).with_columns(tidy_names("walk", "path"))
    rows = table.numbers().read(rows, "x", "y", "z", "truex", "truey", "length")
    for wrong, problem in (
        (
            pl.col("status").is_not_null() & pl.col("code").is_null(),
            f"the status is not one of {', '.join(status.key for status in LABELS)}",
        ),
        (
            pl.col("length_given") & ~pl.col("length").is_between(0, 1e9).fill_null(False),
            "the length is not a number of metres",
        ),
    ):
        if len(bad := rows.filter(wrong)):
            raise BadFile(f"In row {bad['row'][0]}, {problem}. Correct it, or leave the cell empty.")
    rows = table.rejections.remove(
        rows,
        (pl.col("walk").is_null(), "the walk is missing"),
        invalid_name("walk"),
        invalid_name("path"),
        (pl.col("t_ms").is_null(), "the time is missing or unreadable"),
        (pl.col("x").is_null() | pl.col("y").is_null(), "x or y is missing or not a number"),
        (
            pl.max_horizontal(pl.col("x", "y", "truex", "truey").abs()) > MAX_COORDINATE,
            "the position is impossibly far",
        ),
    )
    if rows.is_empty():
        raise table.rejections.nothing_usable()
    return without_clock_restarts(rows, "path", "walk") if clock.elapsed else rows


def _path(rows: pl.DataFrame, table: Table) -> LabelledPath | None:
    name, lengths = rows["walk"][0], rows["length"].drop_nulls().unique()
    if len(lengths) > 1:
        raise BadFile(f"The walk “{name}” has several lengths. Give its whole length, on one row or the same on all.")
    if np.ptp(rows["t_ms"].to_numpy()) > MAX_WALK_H * 3_600_000:
        raise BadFile(f"The walk “{name}” lasts over {MAX_WALK_H} hours. Give each walk a name of its own.")
    has_truth = pl.col("truex").is_not_null() & pl.col("truey").is_not_null()
    t_ms, no_fix = pl.col("t_ms"), is_no_fix(rows["x"].to_numpy() + 1j * rows["y"].to_numpy())
    outside_truth = ~t_ms.is_between(t_ms.filter(has_truth).min(), t_ms.filter(has_truth).max())
    rows = table.rejections.remove(
        rows,
        (pl.lit(no_fix), "the position is 0, 0, which means no fix"),
        (outside_truth & lengths.is_empty(), "it lies before or after the walk's true positions"),
        (t_ms.is_not_null() & (t_ms.n_unique() < 2), "the walk has only one fix"),
        (
            t_ms.is_not_null() & ~(has_truth | pl.col("code").is_not_null()).any() & lengths.is_empty(),
            "the walk has no label",
        ),
    )
    if rows.is_empty():
        return None
    t_s = (rows["t_ms"] - rows["t_ms"][0]).to_numpy() / 1000
    status = rows["code"].fill_null(Status.NO_SIGNAL.value).to_numpy()
    true_m = rows.select("truex", "truey").to_numpy()
    known = ~np.isnan(true_m).any(axis=1)
    length_m = lengths[0] if len(lengths) else None
    # Across a hole in the truth, a straight line would be too short.
    holes_s = np.diff(t_s[known])[np.diff(np.flatnonzero(known)) > 1]
    if known.any() and holes_s.max(initial=0) <= MAX_TRUTH_GAP_S:
        traced_m = chords_m(t_s[known], true_m[known], status[known])
        if length_m is not None and traced_m > 2 * length_m + 10:
            raise BadFile(
                f"The true positions of “{name}” run {traced_m:,.0f} m, far over its length. Check their unit."
            )
        length_m = traced_m if length_m is None else length_m
    labels = status if status.any() else None, true_m if known.any() else None
    return LabelledPath(name, t_s, rows.select("x", "y").to_numpy(), length_m, *labels, rows["path"][0])
