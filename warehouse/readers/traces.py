"""Trace files of any size, one tag at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import polars as pl

from mlcore.traces.fixes import is_no_fix
from mlcore.traces.readings import MAX_HOP_M, MAX_SPEED_MPS
from warehouse.ahead import ahead
from warehouse.files.temporary import TemporaryFolder
from warehouse.readers import repeated_hour, shared_ids
from warehouse.readers.axes import with_height_in_z
from warehouse.readers.bare_frames import unit_and_height
from warehouse.readers.bare_units import SiteContext, SiteContextLoader
from warehouse.readers.fixes import FIELDS, FixParser, look_like_degrees
from warehouse.readers.frames import in_floor_mm
from warehouse.readers.measurements import RAW, Layouts, MeasurementSolver
from warehouse.readers.options import METRES_PER_UNIT, ReadOptions
from warehouse.readers.ordering import in_time_order, without_clock_restarts
from warehouse.readers.pace import sample_of
from warehouse.readers.problems import BadFile, OpenChoice, some_of
from warehouse.readers.table import Table
from warehouse.readers.units import check_size
from warehouse.readers.vendors import VENDORS

MAX_TAGS = 20_000
MAX_ROWS = 500_000_000
BYTES_PER_GROUP = 48 << 20
COARSE_MS, COARSE_FIXES = 10_000, 5
MAX_LEAPING_SHARE = 0.3
MAX_NAME_CHANGE_MS = 5000


@dataclass(frozen=True)
class Trace:
    """`fixes` has `floor`, `t_ms`, `x_mm`, `y_mm` and `z_mm`, in time order."""

    tag: str
    fixes: pl.DataFrame


class TraceReader:
    """Reads the rows once, setting them aside on disk in groups of tags, then takes up one group at a time.

    With `elapsed_ok`, times may count seconds from any start. Raw measurements need `layouts`.
    `known_site` helps to settle a unit that the file does not state.
    """

    def __init__(
        self,
        file: IO[bytes],
        name: str,
        options: ReadOptions,
        *,
        elapsed_ok: bool = False,
        layouts: Layouts = list,
        known_site: SiteContextLoader = SiteContext,
    ) -> None:
        self.table = Table(file, FIELDS, options, name=name, dialects=(*RAW, *VENDORS))
        self.parser, self._options = FixParser(self.table, elapsed_ok=elapsed_ok), options
        self.solver = MeasurementSolver(self.table, self.parser, layouts) if self.table.dialect in RAW else None
        self.unit, self._in_degrees, self._height = self.parser.unit, False, "z"
        self._known_site, self._rows, self._shared_ids = known_site, 0, set[str]()
        self._ids: dict[str, dict[str, None]] = {"tag": {}, "floor": {}}  # in the order of their numbers

    @property
    def notes(self) -> list[str]:
        """What to tell the user about how the file was read. Complete only after reading."""
        notes = []
        if self.solver:
            notes.append(f"Positions were worked out from the anchors' measurements, read as {self.unit}.")
            if bad := [code for code, count in self.solver.distrusted.items() if count > self.solver.epochs / 10]:
                notes.append(f"These anchors often disagreed with the others. Check them: {some_of(bad)}.")
        elif self._in_degrees:
            notes.append("Coordinates were read as longitudes and latitudes.")
        elif self.unit != "m":
            notes.append(f"Coordinates were read as {self.unit}.")
        if self._height != "z":
            notes.append(f"People walk along z and not along {self._height}, so {self._height} was read as the height.")
        if self._shared_ids:
            notes.append(f"Several tags seem to report under each of these ids: {some_of(self._shared_ids)}.")
        return notes

    def traces(self, progress: Callable[[float], None] = lambda share: None) -> Iterator[Trace]:
        with TemporaryFolder() as folder:
            groups = self._spill_to_disk(folder, lambda share: progress(share / 2))
            if groups and not self.solver:
                self._infer_frame([part for parts in groups for part in parts])
            usable = False
            for done, traces in enumerate(ahead(self._traces_of, groups)):
                for within, trace in enumerate(traces, 1):
                    usable = True
                    yield trace
                    progress(0.5 + (done + within / len(traces)) / len(groups) / 2)
        if not usable:
            raise self.table.rejections.nothing_usable()

    def _spill_to_disk(self, folder: Path, progress: Callable[[float], None]) -> list[list[Path]]:
        """Parses the file into groups of tags on disk. Tags and floors go as numbers, which halves what is written."""
        group_count = self.table.size // BYTES_PER_GROUP + 1
        groups: dict[int, list[Path]] = {}
        for number, batch in enumerate(self.table.batches()):
            rows = (self.solver or self.parser).parse(batch)
            self._rows += len(rows)
            if self._rows > MAX_ROWS:
                raise BadFile(f"There are more than {MAX_ROWS:,} rows. Split the file.")
            for name, known in self._ids.items():
                known.update(dict.fromkeys(rows[name].unique().sort()))
            self._check_tag_count(len(self._ids["tag"]), self._rows)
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

    def _infer_frame(self, parts: list[Path]) -> None:
        """Infers the unit and the axes, from fixes all over the file."""
        sample = self._with_ids(sample_of(pl.scan_ipc(parts, glob=False), self._rows))
        if self.parser.clock.elapsed:
            sample = without_clock_restarts(sample, "tag")
        self.unit = self.parser.unit
        check_size(sample, self.unit, self._options.decimal)
        if not self.unit and look_like_degrees(sample, self._options):
            self.unit, self._in_degrees = "m", True
        elif not (self.unit and (self.table.dialect or sample["degrees"].any())):
            self.unit, self._height = unit_and_height(sample, self.unit, self._options, self._known_site)
        if self.parser.tag_is_ambiguous:
            _check_names_are_tags(sample, self.unit, self.table.columns["tag"].header)

    def _with_ids(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(
            pl.lit(pl.Series(list(known), dtype=pl.String)).gather(pl.col(name)).alias(name)
            for name, known in self._ids.items()
        )

    def _traces_of(self, parts: list[Path]) -> list[Trace]:
        group = with_height_in_z(pl.scan_ipc(parts, glob=False).collect(), self._height)
        each_tag = map(self._with_ids, group.partition_by("tag"))
        traces = (Trace(rows["tag"][0], self._finish(rows)) for rows in each_tag)
        return sorted((trace for trace in traces if len(trace.fixes)), key=lambda trace: trace.tag)

    def _check_tag_count(self, tags: int, rows: int) -> None:
        header = self.parser.tag_column.header if self.parser.tag_column else "topic"
        if tags > MAX_TAGS or (tags == rows > 2 and header.lower() in ("id", "name") and not self.table.dialect):
            raise OpenChoice(
                f"“{header}” has {tags:,} different values, so it seems to number rows, not "
                f"tags (at most {MAX_TAGS:,}). Say which column names the tag, or give the file's one tag yourself.",
                option="columns.tag",
            )

    def _finish(self, rows: pl.DataFrame) -> pl.DataFrame:
        if (rows["again_ms"] > 0).any():
            rows = repeated_hour.resolve_repeated_hour(rows)
            rows = self.table.rejections.remove(rows, (pl.col("again_ms") > 0, repeated_hour.REASON))
        if self.solver:
            fixes, self.unit = self.solver.fixes(rows), self.solver.unit
            return fixes
        _check_time_resolution(rows)
        if self.parser.clock.elapsed:
            rows = without_clock_restarts(rows, "tag")
        rows = in_time_order(rows.with_columns(pl.col("degrees") | self._in_degrees))
        if ((rows["x"] == 0) & (rows["y"] == 0)).any():
            at = rows["x"].to_numpy() + 1j * rows["y"].to_numpy()
            no_fix = is_no_fix(at * METRES_PER_UNIT[self.unit]) | (rows["degrees"].to_numpy() & (at == 0))
            rows = self.table.rejections.remove(rows, (pl.lit(no_fix), "the position is 0, 0, which means no fix"))
        rows = in_floor_mm(rows, self.unit, self._options)
        if not self.parser.tag_column:
            _check_is_one_tag(rows)
        return self._without_shared_id(rows).select("floor", "t_ms", "x_mm", "y_mm", "z_mm")

    def _without_shared_id(self, rows: pl.DataFrame) -> pl.DataFrame:
        t_ms, at_m = rows["t_ms"].to_numpy(), (rows["x_mm"].to_numpy() + 1j * rows["y_mm"].to_numpy()) / 1000
        if not (shared := shared_ids.is_shared(t_ms, at_m)).any():
            return rows
        self._shared_ids.add(rows["tag"][0])
        return self.table.rejections.remove(rows, (pl.lit(shared), shared_ids.REASON))


def _check_names_are_tags(fixes: pl.DataFrame, unit: str, header: str) -> None:
    """Asks whether a column of names holds tags, if one track runs on from each name into the next."""
    hop_m = (pl.col("x").diff() ** 2 + pl.col("y").diff() ** 2).sqrt() * METRES_PER_UNIT[unit]
    step_ms = pl.col("t_ms").diff()
    changes = fixes.sort("t_ms").select(
        runs_on=((hop_m < MAX_HOP_M) & step_ms.is_between(1, MAX_NAME_CHANGE_MS)).filter(
            pl.col("tag") != pl.col("tag").shift()
        )
    )["runs_on"]
    if 0 < len(changes) < len(fixes) / 4 and changes.sum() > 0.9 * len(changes):
        raise OpenChoice(
            f"The positions run on from each “{header}” into the next, so it may not name tags. Say that it is the "
            "tag's column, or give the file's one tag yourself.",
            option="columns.tag",
        )


def _check_is_one_tag(fixes: pl.DataFrame) -> None:
    hop_m = (pl.col("x_mm").diff().cast(pl.Float64) ** 2 + pl.col("y_mm").diff().cast(pl.Float64) ** 2).sqrt() / 1000
    impossible = hop_m > MAX_HOP_M + MAX_SPEED_MPS * pl.col("t_ms").diff() / 1000
    if len(fixes) > 20 and fixes.select(impossible.mean()).item() > MAX_LEAPING_SHARE:
        raise OpenChoice(
            "The positions leap between places far apart, so they seem to be of several tags. Say which column "
            "names the tag, or give each tag a file with a name of its own.",
            option="columns.tag",
        )


def _check_time_resolution(rows: pl.DataFrame) -> None:
    """Refuses times that a spreadsheet has rounded, to minutes or to 1.77244E+12, which loses the fixes' order."""
    if (rows["t_ms"].head(2000) % COARSE_MS == 0).all():
        places = rows.group_by("t_ms").agg(pl.struct("x", "y").n_unique())["x"]
        if (places >= COARSE_FIXES).sum() > len(places) / 2:
            raise BadFile(
                f"Many positions share each time, as from row {rows['row'][0]} on. A spreadsheet has probably rounded "
                "the times. Export them again with their seconds."
            )
