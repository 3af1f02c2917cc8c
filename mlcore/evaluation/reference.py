"""Reading a folder of reference data."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from mlcore.statuses import Status


@dataclass(frozen=True, eq=False)
class Walk:
    group: str
    name: str
    t_s: np.ndarray
    xy_m: np.ndarray
    true_m: float
    status: np.ndarray | None = None  # of each fix


def real_runs(folder: Path, kind: str) -> list[Walk]:
    """Those that `traces/index.csv` lists as `moving` or `still`."""
    index = pl.read_csv(folder / "traces" / "index.csv").filter(kind=kind)
    runs = []
    for group, name, true_m in index.select("set", "file", "true_distance_m").iter_rows():
        rows = pl.read_csv(folder / "traces" / name, infer_schema_length=None)
        runs.append(Walk(group, name, rows["t"].to_numpy(), rows.select("x", "y").to_numpy(), true_m))
    return runs


def protocol_walks(folder: Path, split: str) -> list[Walk]:
    rows = pl.read_parquet(folder / "protocol" / "walks.parquet").filter(split=split)
    rows = rows.with_columns(pl.col("status").replace_strict({each.key: each.value for each in Status}))
    return [
        Walk(
            "protocol",
            name,
            walk["t"].to_numpy(),
            walk.select("x", "y").to_numpy(),
            sum_of_hops_m(walk.select("true_x", "true_y").to_numpy()),
            walk["status"].to_numpy(),
        )
        for (name,), walk in rows.group_by("walk", maintain_order=True)
    ]


def sum_of_hops_m(xy_m: np.ndarray) -> float:
    return float(np.hypot(*np.diff(xy_m, axis=0).T).sum(dtype=float))
