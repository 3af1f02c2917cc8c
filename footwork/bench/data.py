"""One simulated shift of eight hours at 2 Hz for each worker."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from pathlib import Path

import polars as pl

from mlcore.simulation.crew import PlannedShift, TagPool
from mlcore.simulation.radio import Radio

LAST_DAY, DAYS = date(2026, 6, 30), 365
START_S, SHIFT_S = datetime.combine(LAST_DAY, time(6), UTC).timestamp(), 8 * 3600
DISTINCT_SHIFTS, TEAM_SIZE = 25, 25


class SimulatedDay:
    """Workers take a few simulated shifts in turn, each a centimetre further along. The folder caches those."""

    def __init__(self, folder: Path) -> None:
        paths = [folder / f"{name}.parquet" for name in ("fixes", "lines")]
        if not paths[0].exists():
            shifts = [
                PlannedShift(str(seed), _role(seed), START_S, START_S + SHIFT_S, seed, 0.5 + seed / 45)
                for seed in range(DISTINCT_SHIFTS)
            ]
            records = TagPool(DISTINCT_SHIFTS, START_S + 1800, Radio(jitter_m=0.15)).work(shifts)
            pl.concat(each.with_columns(seed=seed) for seed, each in enumerate(records.fixes)).write_parquet(paths[0])
            pl.DataFrame(records.job_lines).write_parquet(paths[1])
        self._fixes, self._lines = map(pl.read_parquet, paths)

    def fixes(self, workers: Iterable[int]) -> pl.DataFrame:
        """In time order, as a positioning system exports them."""
        parts = (
            self._fixes.filter(seed=number % DISTINCT_SHIFTS).select(
                pl.lit(f"T{number:04}").alias("tag"),
                pl.col("time").cast(pl.Datetime("ms")),
                pl.col("x") + number // DISTINCT_SHIFTS / 100,
                "y",
            )
            for number in workers
        )
        return pl.concat(parts).sort("time")

    @staticmethod
    def roster(workers: int, start_s: float = START_S) -> pl.DataFrame:
        return pl.DataFrame(
            {"worker": f"W{number:04}", "tag": f"T{number:04}", "start": start_s, "end": start_s + SHIFT_S}
            | {"team": f"Team {number // TEAM_SIZE + 1}", "role": _role(number % DISTINCT_SHIFTS)}
            for number in range(workers)
        )

    def job_lines(self, workers: int) -> pl.DataFrame:
        return pl.concat(
            self._lines.filter(worker=str(number % DISTINCT_SHIFTS)).with_columns(
                job=pl.col("job") + f"-{number}", worker=pl.lit(f"W{number:04}")
            )
            for number in range(workers)
        )


def _role(seed: int) -> str:
    return "packer" if seed % 4 == 3 else "picker"
