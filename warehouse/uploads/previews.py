"""What a file would be read as. Nothing is stored."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from operator import attrgetter
from typing import IO, Any

import polars as pl
import shapely

from warehouse.floors.models import LayoutChange
from warehouse.layouts.anchors import warnings_about
from warehouse.layouts.dating import outlook_in_words
from warehouse.periods import ALWAYS, to_ms
from warehouse.readers import anchors, fixes, job_fields, jobs, labelled_paths, places, spans, workers, zones
from warehouse.readers.columns import Field, match_columns, unique_labels
from warehouse.readers.headers import quoted_row
from warehouse.readers.options import Options, ReadOptions
from warehouse.readers.problems import BadFile, Rejection
from warehouse.readers.table import Table
from warehouse.readers.units import stated_unit
from warehouse.sites.models import Site
from warehouse.uploads import remembering
from warehouse.uploads.models import Upload
from warehouse.uploads.staff import site_vocabulary
from warehouse.uploads.trace_reading import known_site, trace_reader
from warehouse.validity import Validity
from warehouse.workforce import breaks

ROWS_READ, ROWS_SHOWN, POINTS, NAMES = 100_000, 5, 4000, 200
ROW_CHARS = 60
TIMES = ("time", "start", "end", "since")


@dataclass
class Preview:
    """Of the file's first rows, unless `whole`. `names` are its tags, or else its workers."""

    options: Options
    fields: list[str]
    headers: list[str] = field(default_factory=list)
    header_row: int = 0
    top_rows: dict[int, str] = field(default_factory=dict)  # those that can be chosen as the header, by their number
    error: str = ""
    asks_for: str = ""  # the option that may mend the error
    format: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)
    unit: str = ""
    timezone: str = ""
    whole: bool = True
    rows: int = 0
    first: datetime | None = None
    last: datetime | None = None
    names: list[str] = field(default_factory=list)
    name_count: int = 0
    rejections: list[Rejection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sample: list[dict[str, Any]] = field(default_factory=list)
    points: list[dict[str, Any]] = field(default_factory=list)
    floors: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _File:
    site: Site
    file: IO[bytes]
    name: str
    options: ReadOptions


Read = tuple[pl.DataFrame, Table | None]


def preview(site: Site, kind: str, file: IO[bytes], name: str, given: Options) -> Preview:
    recalled, (fields, read) = remembering.remembered_options(site, kind, file, name, given), KINDS[kind]
    found = Preview({**recalled, **given}, [each.name for each in fields])
    if recalled:
        found.notes.append(f"As remembered for these columns: {remembering.in_words(recalled)}.")
    options = ReadOptions.given(remembering.with_source(site, found.options), timezone=site.timezone)
    heads = remembering.top_rows(file, name, fields)
    found.top_rows = {
        head.row: quoted_row(head, ROW_CHARS) for head in sorted(heads, key=attrgetter("row")) if head.row
    }
    if heads:
        head = next((each for each in heads if each.row == options.header_row), heads[0])
        found.header_row, found.headers = head.row, unique_labels(head.filled_cells)
    try:
        remembering.require_source(site, found.options)
        file.seek(0)
        rows, table = read(_File(site, file, name, replace(options, most_rows=ROWS_READ)), found)
    except BadFile as error:
        matches = match_columns(found.headers, fields, options.columns)
        found.error, found.asks_for = str(error), error.option
        found.columns = {key: own[0].header for key, own in matches.items() if len(own) == 1}
        return found
    if table:
        found.header_row, found.headers = table.header_row, [*filter(None, unique_labels(table.headers))]
        found.columns, found.unused = table.mapping, table.unused_headers
        found.format = table.dialect.name if table.dialect else ""
        found.whole, found.rejections = not table.cut_short, table.rejections.reasons
        found.notes += table.notes
    if kind in LayoutChange.Kind.values and (outlook := outlook_in_words(site, kind, Validity.given(site, given))):
        found.notes.append(outlook)
    _describe(found, rows, options, table, site)
    return found


def _describe(found: Preview, rows: pl.DataFrame, options: ReadOptions, table: Table | None, site: Site) -> None:
    times = [name for name in TIMES if name in rows and rows[name].dtype == pl.Int64]
    rows = rows.with_columns(
        pl.when(pl.col(name).is_between(to_ms(ALWAYS.start), to_ms(ALWAYS.end), "none")).then(name) for name in times
    )
    rows = rows.select(column.name for column in rows if column.cast(pl.String).replace("", None).is_not_null().any())
    if times := [name for name in times if name in rows]:
        rows = rows.with_columns(pl.col(times).cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(site.timezone))
        every = pl.concat(rows[name] for name in times).drop_nulls().sort()
        utc = table and table.dialect and table.dialect.utc
        found.first, found.last, found.timezone = every[0], every[-1], "UTC" if utc else options.timezone
    if who := next((name for name in ("tag", "worker") if name in rows), None):
        names = rows[who].drop_nulls().replace("", None).drop_nulls().unique().sort()
        found.names, found.name_count = names.head(NAMES).to_list(), len(names)
    found.rows, found.sample = len(rows), rows.head(ROWS_SHOWN).with_columns(pl.col(pl.Float64).round(6)).to_dicts()
    floor = pl.col("floor") if "floor" in rows else pl.lit("").alias("floor")
    if ends := [rows.select(floor, x=f"x{end}", y=f"y{end}") for end in ("", "1", "2") if f"x{end}" in rows]:
        found.unit = found.unit or stated_unit(table.columns if table else {}, options.unit) or "m"
        found.floors = sorted(rows.select(floor).to_series().fill_null("").unique())
        found.points = pl.concat(ends).gather_every(len(ends) * len(rows) // POINTS + 1).to_dicts()


def _traces(given: _File, found: Preview) -> Read:
    reader = trace_reader(given.site, given.file, given.name, given.options)
    rows = pl.concat(trace.fixes.with_columns(tag=pl.lit(trace.tag)) for trace in reader.traces())
    found.unit, found.notes = reader.unit, found.notes + reader.notes
    return rows.select(
        "tag", "floor", time="t_ms", **{axis: pl.col(f"{axis}_mm") / 1000 for axis in "xyz"}
    ), reader.table


def _spans(read: Callable[..., tuple[list[spans.Span], Table]]) -> Callable[[_File, Preview], Read]:
    def rows_of(given: _File, found: Preview) -> Read:
        rows, table = read(given.file, given.options, site_vocabulary(given.site))
        texts = [
            {name: getattr(row, name) for name in spans.NAMES}
            | {"start": to_ms(row.period.start), "end": to_ms(row.period.end)}
            | {"breaks": breaks.as_text(row.breaks, given.site.zone)}
            for row in rows
        ]
        return pl.DataFrame(texts), table

    return rows_of


def _records(rows: Sequence[Any]) -> pl.DataFrame:
    plain = (
        {
            key.removesuffix("_m"): to_ms(value) if isinstance(value, datetime) else value
            for key, value in asdict(row).items()
        }
        for row in rows
    )
    return pl.DataFrame(list(plain), infer_schema_length=None)


def _workers(given: _File, found: Preview) -> Read:
    rows, table = workers.read_workers(given.file, given.options, site_vocabulary(given.site))
    return _records(rows), table


def _anchors(given: _File, found: Preview) -> Read:
    rows, table = anchors.read_anchors(given.file, given.options)
    found.notes += warnings_about(given.site, rows)
    return _records(rows), table


def _zones(given: _File, found: Preview) -> Read:
    rows, table = zones.read_zones(given.file, given.options)
    held = given.site.zone_versions.at().values_list("zone__floor__code", "zone__name", "kind")
    kinds = {(floor, name): kind for floor, name, kind in held}
    corners = [
        (row.name, row.kind if row.given_kind else kinds.get((row.floor, row.name), row.kind), row.floor, x, y)
        for row in rows
        for x, y in shapely.get_coordinates(row.shape)[:-1].tolist()
    ]
    return pl.DataFrame(corners, ["zone", "kind", "floor", "x", "y"], orient="row"), table


def _places(read: Callable[..., tuple[pl.DataFrame, Table]]) -> Callable[[_File, Preview], Read]:
    def rows_of(given: _File, found: Preview) -> Read:
        rows, table = read(given.file, given.options)
        return rows.drop("row"), table

    return rows_of


def _jobs(given: _File, found: Preview) -> Read:
    rows, table = jobs.read_jobs(given.file, given.options)
    details = [name for name in ("sku", "order", "client", "weight_kg") if name.removesuffix("_kg") in table.columns]
    return rows.select(*jobs.TEXTS[:-1], "quantity", *details, start="start_ms", time="ms"), table


def _walks(given: _File, found: Preview) -> Read:
    paths, table = labelled_paths.read_labelled_paths(given.file, given.name, given.options, known_site(given.site))
    parts = (
        pl.DataFrame(
            {
                "walk": each.name,
                "seconds": each.t_s,
                "x": each.xy_m[:, 0],
                "y": each.xy_m[:, 1],
                "length": each.length_m or 0.0,
            }
        )
        for each in paths
    )
    found.unit = table.unit
    return pl.concat(parts), table


KINDS: dict[str, tuple[Sequence[Field], Callable[[_File, Preview], Read]]] = {
    Upload.Kind.TRACES: (fixes.FIELDS, _traces),
    Upload.Kind.ROSTER: (spans.ROSTER, _spans(spans.read_roster)),
    Upload.Kind.ASSIGNMENTS: (spans.ASSIGNMENTS, _spans(spans.read_assignments)),
    Upload.Kind.WORKERS: (workers.FIELDS, _workers),
    Upload.Kind.ANCHORS: (anchors.FIELDS, _anchors),
    Upload.Kind.ZONES: (zones.FIELDS, _zones),
    Upload.Kind.AISLES: (places.AISLES, _places(places.read_aisles)),
    Upload.Kind.LOCATIONS: (places.LOCATIONS, _places(places.read_locations)),
    Upload.Kind.JOBS: (job_fields.FIELDS, _jobs),
    Upload.Kind.LABELLED_PATHS: (labelled_paths.FIELDS, _walks),
}
