"""Trace files of any size, one tag at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import polars as pl

from mlcore.traces.fixes import is_no_fix
from mlcore.traces.readings import MAX_HOP_M, MAX_SPEED_MPS
from warehouse.ahead import ahead
from warehouse.readers import repeated_hour
from warehouse.readers.fixes import FIELDS, FixParser, look_like_degrees
from warehouse.readers.frames import in_floor_mm
from warehouse.readers.measurements import RAW, Layouts, MeasurementSolver
from warehouse.readers.options import METRES_PER_UNIT, ReadOptions
from warehouse.readers.problems import BadFile, some_of
from warehouse.readers.table import Table
from warehouse.readers.units import check_size, unit_from_pace
from warehouse.readers.vendors import VENDORS

MAX_TAGS = 20_000
MAX_ROWS = 500_000_000
BYTES_PER_GROUP = 48 << 20
COARSE_MS, COARSE_FIXES = 10_000, 5
MAX_LEAPING_SHARE = 0.3


@dataclass(frozen=True)
class Trace:
    """`fixes` has `floor`, `t_ms`, `x_mm`, `y_mm` and `z_mm`."""

    tag: str
    fixes: pl.DataFrame


class TraceReader:
    """Reads the rows once, setting them aside on disk in groups of tags, then takes up one group at a time.

    With `elapsed_ok`, times may count seconds from any start. Raw measurements need `layouts`.
    """

    def __init__(
        self, file: IO[bytes], name: str, options: ReadOptions, *, elapsed_ok: bool = False, layouts: Layouts = list
    ) -> None:
        self.table = Table(file, FIELDS, options, name=name, dialects=(*RAW, *VENDORS))
        self.parser, self._options = FixParser(self.table, elapsed_ok=elapsed_ok), options
        self.solver = MeasurementSolver(self.table, self.parser, layouts) if self.table.dialect in RAW else None
        self.unit, self._degrees = self.parser.unit, False
        self._ids: dict[str, dict[str, None]] = {"tag": {}, "floor": {}}  # in the order of their numbers

    @property
    def notes(self) -> list[str]:
        """Once it has been read."""
        if not self.solver:
            read_as = "longitudes and latitudes" if self._degrees else self.unit
            return [f"Coordinates were read as {read_as}."] * (read_as != "m")
        bad = [code for code, count in self.solver.distrusted.items() if count > self.solver.epochs / 10]
        notes = [f"Positions were worked out from the anchors' measurements, read as {self.unit}."]
        return notes + [f"These anchors often disagreed with the others. Check them: {some_of(bad)}."] * bool(bad)

    def traces(self, progress: Callable[[float], None] = lambda share: None) -> Iterator[Trace]:
        with TemporaryDirectory(prefix="footwork-") as folder:
            groups = self._set_aside(Path(folder), lambda share: progress(share / 2))
            usable = False
            for done, traces in enumerate(ahead(self._traces_of, enumerate(groups))):
                for within, trace in enumerate(traces, 1):
                    usable = True
                    yield trace
                    progress(0.5 + (done + within / len(traces)) / len(groups) / 2)
        if not usable:
            raise self.table.rejections.nothing_usable()

    def _set_aside(self, folder: Path, progress: Callable[[float], None]) -> list[list[Path]]:
        """Tags and floors go as numbers, which halves what is written."""
        group_count = self.table.size // BYTES_PER_GROUP + 1
        groups: dict[int, list[Path]] = {}
        total = 0
        for number, batch in enumerate(self.table.batches()):
            rows = (self.solver or self.parser).parse(batch)
            if (total := total + len(rows)) > MAX_ROWS:
                raise BadFile(f"There are more than {MAX_ROWS:,} rows. Split the file.")
            for name, known in self._ids.items():
                known.update(dict.fromkeys(rows[name].unique().sort()))
            self._check_tag_count(len(self._ids["tag"]), total)
            rows = rows.with_columns(
                pl.col(name).cast(pl.Enum(list(known))).to_physical().cast(pl.UInt32)
                for name, known in self._ids.items()
            )
            rows = rows.with_columns(group=pl.col("tag") % group_count)
            for (group,), part in rows.partition_by("group", as_dict=True, include_key=False).items():
                path = folder / f"{group}-{number}.arrow"
                part.write_ipc(path)
                groups.setdefault(group, []).append(path)
            progress(self.table.share_read)
        return [parts for _, parts in sorted(groups.items())]

    def _traces_of(self, numbered: tuple[int, list[Path]]) -> list[Trace]:
        number, parts = numbered
        group = pl.scan_ipc(parts, glob=False).collect()
        if not (number or self.solver):
            self.unit = self.parser.unit
            check_size(group, self.unit, self._options.decimal)
        if not (self.unit or self.solver):
            self._degrees = look_like_degrees(group, self._options)
            self.unit = "m" if self._degrees else unit_from_pace(group)
        ids = {
            name: pl.lit(pl.Series(list(known), dtype=pl.String)).gather(pl.col(name))
            for name, known in self._ids.items()
        }
        each_tag = (rows.with_columns(**ids) for rows in group.partition_by("tag"))
        traces = (Trace(rows["tag"][0], self._finish(rows)) for rows in each_tag)
        return sorted((trace for trace in traces if len(trace.fixes)), key=lambda trace: trace.tag)

    def _check_tag_count(self, tags: int, rows: int) -> None:
        header = self.parser.tag_column.header if self.parser.tag_column else "topic"
        if tags > MAX_TAGS or (tags == rows > 2 and header.lower() == "id" and not self.table.dialect):
            raise BadFile(
                f"“{header}” has {tags:,} different values, so it seems to number rows, not "
                f"tags (at most {MAX_TAGS:,}). Name the tag column “tag”, or give the file's one tag yourself."
            )

    def _finish(self, rows: pl.DataFrame) -> pl.DataFrame:
        if (rows["again_ms"] > 0).any():
            rows = repeated_hour.settle_repeated_hour(rows)
            rows = self.table.rejections.remove(rows, (pl.col("again_ms") > 0, repeated_hour.REASON))
        if self.solver:
            fixes, self.unit = self.solver.fixes(rows), self.solver.unit
            return fixes
        _check_fineness(rows)
        rows = rows.with_columns(pl.col("degrees") | self._degrees)
        if ((rows["x"] == 0) & (rows["y"] == 0)).any():
            rows = rows.sort("t_ms", "x", "y")
            at = rows["x"].to_numpy() + 1j * rows["y"].to_numpy()
            no_fix = is_no_fix(at * METRES_PER_UNIT[self.unit]) | (rows["degrees"].to_numpy() & (at == 0))
            rows = self.table.rejections.remove(rows, (pl.lit(no_fix), "the position is 0, 0, which means no fix"))
        fixes = in_floor_mm(rows, self.unit, self._options).select("floor", "t_ms", "x_mm", "y_mm", "z_mm")
        if not self.parser.tag_column:
            _check_is_one_tag(fixes)
        return fixes


def _check_is_one_tag(fixes: pl.DataFrame) -> None:
    hop_m = (pl.col("x_mm").diff().cast(pl.Float64) ** 2 + pl.col("y_mm").diff().cast(pl.Float64) ** 2).sqrt() / 1000
    impossible = hop_m > MAX_HOP_M + MAX_SPEED_MPS * pl.col("t_ms").diff() / 1000
    if len(fixes) > 20 and fixes.sort("t_ms").select(impossible.mean()).item() > MAX_LEAPING_SHARE:
        raise BadFile(
            "The positions leap between places far apart, so they seem to be of several tags. Say which column "
            "names the tag, or give each tag a file with a name of its own."
        )


def _check_fineness(rows: pl.DataFrame) -> None:
    """A spreadsheet drops the seconds, or writes 1.77244E+12, and the order of positions is lost."""
    if (rows["t_ms"].head(2000) % COARSE_MS == 0).all():
        places = rows.group_by("t_ms").agg(pl.struct("x", "y").n_unique())["x"]
        if (places >= COARSE_FIXES).sum() > len(places) / 2:
            raise BadFile(
                f"Many positions share each time, as from row {rows['row'][0]} on. A spreadsheet has probably rounded "
                "the times. Export them again with their seconds."
            )
