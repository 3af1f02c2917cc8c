"""Trace files of any size, one tag at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import polars as pl

from mlcore.traces.fixes import is_no_fix
from warehouse.periods import ALWAYS, to_ms
from warehouse.readers import repeated_hour
from warehouse.readers.columns import DATE, FLOOR, POSITION, TAG_SPELLINGS, Field
from warehouse.readers.numbers import Numbers
from warehouse.readers.options import METRES_PER_UNIT, ReadOptions
from warehouse.readers.problems import BadFile
from warehouse.readers.table import Table, tidy_names, unfit_name
from warehouse.readers.times import Clock
from warehouse.readers.units import stated_unit, unit_from_pace

TIME = Field("time", "timestamp datetime ts t epoch epochtime unixtime timestampgenerated locationts elapsed")
FIELDS = (
    TIME,
    *POSITION,
    Field("tag", f"{TAG_SPELLINGS} id walk", required=False),
    FLOOR,
    DATE,
)
MAX_TAGS = 20_000
MAX_COORDINATE = 1e10  # a national grid in millimetres
MAX_CLOCK_LEAD = timedelta(days=2)
BYTES_PER_GROUP = 48 << 20


@dataclass(frozen=True)
class Trace:
    """`fixes` has `floor`, `t_ms`, `x_mm`, `y_mm` and `z_mm`."""

    tag: str
    fixes: pl.DataFrame


class TraceReader:
    """Reads the rows once, setting them aside on disk in groups of tags, then takes up one group at a time.

    With `elapsed_ok`, times may count seconds from any start.
    """

    def __init__(self, file: IO[bytes], name: str, options: ReadOptions, *, elapsed_ok: bool = False) -> None:
        self.table = Table(file, FIELDS)
        self.unit = stated_unit(self.table.columns, options.unit)
        self._options = options
        self._elapsed_ok = elapsed_ok
        self._numbers = Numbers(self.table.separator)
        self._clock = Clock(self.table.columns["time"], options, Numbers(self.table.separator), dense=True)
        self._tag_column = self.table.columns.get("tag")
        if self._tag_column and options.tag:
            if self._tag_column.header.lower() != "id":
                raise BadFile(f"The file names its tags in “{self._tag_column.header}”. Give no tag of your own.")
            self._tag_column = None
        self._only_tag = options.tag or Path(name).stem

    def traces(self, progress: Callable[[float], None] = lambda share: None) -> Iterator[Trace]:
        with TemporaryDirectory(prefix="footwork-") as folder:
            groups, total = self._set_aside(Path(folder), lambda share: progress(share / 2))
            done = usable = 0
            for parts in groups:
                group = pl.concat(pl.read_ipc(part.read_bytes()) for part in parts)
                self.unit = self.unit or unit_from_pace(group)
                for (tag,), rows in sorted(group.partition_by("tag", as_dict=True).items()):
                    if len(fixes := self._finish(rows)):
                        usable += len(fixes)
                        yield Trace(tag, fixes)
                    done += len(rows)
                    progress(0.5 + done / total / 2)
        if not usable:
            raise self.table.rejections.nothing_usable()

    def _set_aside(self, folder: Path, progress: Callable[[float], None]) -> tuple[list[list[Path]], int]:
        group_count = self.table.size // BYTES_PER_GROUP + 1
        groups: dict[int, list[Path]] = {}
        group_of: dict[str, int] = {}
        total = 0
        for number, batch in enumerate(self.table.batches()):
            rows = self._parse(batch)
            total += len(rows)
            for tag in rows["tag"].unique().sort():
                group_of.setdefault(tag, len(group_of) % group_count)
            self._check_tag_count(len(group_of), total)
            rows = rows.with_columns(group=pl.col("tag").replace_strict(group_of, return_dtype=pl.UInt16))
            for (group,), part in rows.partition_by("group", as_dict=True, include_key=False).items():
                path = folder / f"{group}-{number}.arrow"
                part.write_ipc(path)
                groups.setdefault(group, []).append(path)
            progress(self.table.share_read)
        return [parts for _, parts in sorted(groups.items())], total

    def _check_tag_count(self, tags: int, rows: int) -> None:
        if self._tag_column and (tags > MAX_TAGS or (tags == rows > 2 and self._tag_column.header.lower() == "id")):
            raise BadFile(
                f"“{self._tag_column.header}” has {tags:,} different values, so it seems to number rows, not "
                f"tags (at most {MAX_TAGS:,}). Name the tag column “tag”, or give the file's one tag yourself."
            )

    def _parse(self, rows: pl.DataFrame) -> pl.DataFrame:
        times = self._clock.read(rows["time"], rows.get_column("date", default=None))
        if self._clock.elapsed and not self._elapsed_ok:
            raise BadFile(
                f"The times, such as “{rows['time'].drop_nulls()[0]}” in row {rows['row'][0]}, tell no date. "
                "Export ISO 8601 or epoch times."
            )
        rows = self._numbers.read(rows, *(axis for axis in "xyz" if axis in rows)).select(
            "row",
            "x",
            "y",
            z=pl.col("z") if "z" in rows else pl.lit(None, pl.Float64),
            tag=pl.col("tag") if self._tag_column else pl.lit(self._only_tag),
            floor=(pl.col("floor") if "floor" in rows else pl.lit(None, pl.String)).fill_null(self._options.floor),
            t_ms=times["ms"],
            again_ms=times["again_ms"].cast(pl.Int32),
            skipped=times["skipped"],
        )
        rows = self._with_tidy_ids(rows)
        t_ms, x, y = pl.col("t_ms"), pl.col("x"), pl.col("y")
        impossible_time = ~t_ms.is_between(to_ms(ALWAYS.start), to_ms(datetime.now(UTC) + MAX_CLOCK_LEAD))
        return self.table.rejections.remove(
            rows,
            (pl.col("tag").is_null(), "the tag is missing"),
            (pl.col("skipped"), "the local time does not exist, because the clocks went forward"),
            (t_ms.is_null(), "the time is missing, or is not like 2026-03-02T08:00:00 or an epoch time"),
            (
                impossible_time & (not self._clock.elapsed),
                f"the time is before {ALWAYS.start.year} or in the future; check the tag's clock",
            ),
            (x.is_null() | y.is_null(), "x or y is missing or not a number"),
            (pl.max_horizontal(pl.col("x", "y", "z").abs()) > MAX_COORDINATE, "the position is impossibly far"),
        ).drop("skipped")

    def _with_tidy_ids(self, rows: pl.DataFrame) -> pl.DataFrame:
        # Ids repeat on every row, so the few distinct ones show whether any row needs the work.
        for name in ("tag", "floor"):
            ids = rows.select(pl.col(name).unique())
            if not ids.select(tidy_names(name)).equals(ids):
                rows = rows.with_columns(tidy_names(name))
            if ids.select(unfit_name(name)[0].any()).item():
                rows = self.table.rejections.remove(rows, unfit_name(name))
        return rows

    def _finish(self, rows: pl.DataFrame) -> pl.DataFrame:
        if (rows["again_ms"] > 0).any():
            rows = repeated_hour.settle_repeated_hour(rows)
            rows = self.table.rejections.remove(rows, (pl.col("again_ms") > 0, repeated_hour.REASON))
        to_mm = METRES_PER_UNIT[self.unit] * 1000
        if ((rows["x"] == 0) & (rows["y"] == 0)).any():
            rows = rows.sort("t_ms", "x", "y")
            no_fix = is_no_fix((rows["x"].to_numpy() + 1j * rows["y"].to_numpy()) * to_mm / 1000)
            rows = self.table.rejections.remove(rows, (pl.lit(no_fix), "the position is 0, 0, which means no fix"))
        return rows.select("floor", "t_ms", (pl.col("x", "y", "z") * to_mm).round().cast(pl.Int64).name.suffix("_mm"))
