"""Reading a folder of reference data, laid out as `docs/accuracy.md` describes."""

from pathlib import Path

import numpy as np
import polars as pl

from mlcore.labelled import LabelledPath, chords_m
from mlcore.statuses import Status

# The positions of this set were solved from uncalibrated ranges, which no method can see.
SCALE_ERRORS = {"cuhksz": 1.08}


def real_runs(folder: Path, kind: str) -> list[LabelledPath]:
    """The runs that `traces/index.csv` lists as `kind`, `moving` or `still`. Each route is the name of its data set."""
    index = pl.read_csv(folder / "traces" / "index.csv").filter(kind=kind)
    runs = []
    for group, name, true_m in index.select("set", "file", "true_distance_m").iter_rows():
        rows = pl.read_csv(folder / "traces" / name, infer_schema_length=None).sort("t")
        truth = _pairs(rows, "true_x", "true_y") if "true_x" in rows else None
        runs.append(LabelledPath(name, rows["t"].to_numpy(), _pairs(rows, "x", "y"), true_m, None, truth, group))
    return runs


def clean_tracks(folder: Path) -> list[LabelledPath]:
    """People's tracks from motion capture, which are their own truth."""
    tracks = []
    for file in sorted((folder / "traces" / "thor").glob("*.csv")):
        for (number,), rows in pl.read_csv(file).sort("t").group_by("track", maintain_order=True):
            t_s, xy_m = rows["t"].to_numpy(), _pairs(rows, "x", "y")
            tracks.append(LabelledPath(f"{file.stem}/{number}", t_s, xy_m, chords_m(t_s, xy_m), route="thor"))
    return tracks


def protocol_walks(folder: Path, split: str) -> list[LabelledPath]:
    rows = pl.read_parquet(folder / "protocol" / "walks.parquet").filter(split=split)
    rows = rows.with_columns(pl.col("status").replace_strict({each.key: each.value for each in Status}))
    walks = []
    for (name, route), walk in rows.group_by("walk", "path", maintain_order=True):
        t_s, true_m = walk["t"].to_numpy().astype(float), _pairs(walk, "true_x", "true_y")
        status = walk["status"].to_numpy()
        walks.append(LabelledPath(name, t_s, _pairs(walk, "x", "y"), chords_m(t_s, true_m), status, true_m, str(route)))
    return walks


def _pairs(rows: pl.DataFrame, x: str, y: str) -> np.ndarray:
    return rows.select(pl.col(x, y).cast(pl.Float64)).to_numpy()
