"""Which kind of file a table is: by its columns, and where several kinds have those, by its name and its rows."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from warehouse.readers import anchors, fixes, job_fields, labelled_paths, places, spans, workers, zones
from warehouse.readers.columns import Column, Field, match_columns, name_and_unit
from warehouse.readers.containers import Member
from warehouse.readers.headers import quoted_row, ranked_heads
from warehouse.readers.measurements import RAW
from warehouse.readers.phones import sensors
from warehouse.readers.problems import NotATable
from warehouse.readers.sheets import Sheet, sheet_of
from warehouse.readers.sheets.base import HeaderCandidate
from warehouse.readers.staff.forms import is_roster
from warehouse.readers.staff.hours import DATE_ALONE
from warehouse.readers.staff.people import COMPLETING_FIELDS
from warehouse.readers.vendors import VENDORS, WMS_VENDORS

WORDS_IN_NAMES = {
    "traces": "trace",
    "roster": r"roster|schedule|rotas?(?![a-z])|punch|time.?(sheet|card|clock)|attendance",
    "assignments": "assignment|hand.?out",
    "jobs": "job|wms",
    "workers": "workers|staff|employees|personnel",
    "locations": r"locations|bins",
    "anchors": "anchor",
    "zones": "zones",
    "aisles": "aisles",
    "labelled-paths": r"labell?ed.?(paths|walks)",
}
ALL_FIELDS = (
    *(*fixes.FIELDS, *job_fields.FIELDS, *spans.ROSTER, *spans.ASSIGNMENTS, *workers.FIELDS, *anchors.FIELDS),
    *(*zones.FIELDS, *places.AISLES, *places.LOCATIONS, *labelled_paths.FIELDS, *sensors.MOTION),
)
KNOWN_HEADERS = frozenset(name for each in ALL_FIELDS for name in each.names)
# Readers accept these headers once the kind is known, but any kind of file may have them.
VAGUE_HEADERS = frozenset(
    "id name label code type from to date day group position reference run distance x y z".split()  # noqa: SIM905
)
IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP", re.DOTALL)
GEOJSON_POLYGONS = re.compile(rb'(?s)[^\w\[{]*\{.*?"type"\s*:\s*"(Multi)?Polygon"')
DAY_ALONE = rf"{DATE_ALONE}|^(\d{{5}}|\d{{8}})(\.0)?$"  # also a spreadsheet's day number, or 20260302
START_BYTES, ROWS_READ, HEADER_CHARS = 1 << 16, 500, 100


@dataclass(frozen=True)
class Fit:
    """The kinds that a table's content fits. Of several, its rows may make one `likeliest`."""

    kinds: Sequence[str] = ()
    likeliest: str = ""
    header: HeaderCandidate | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Recognition:
    """The `kind` is empty if the file does not settle it. Then `reason` says what is unclear.

    If its columns fit several `candidates` or none, and it has a kind all the same, `reason` says what told that.
    """

    kind: str
    reason: str = ""
    candidates: Sequence[str] = ()


def recognise(fit: Fit, name: str) -> Recognition:
    """A name only chooses among the kinds that the content fits, unless it fits none."""
    if len(fit.kinds) == 1:
        return Recognition(fit.kinds[0])
    named = [kind for kind in kinds_named(name) if kind in fit.kinds or not fit.kinds]
    if len(named) == 1:
        return Recognition(named[0], "its columns and its name" if fit.kinds else "its name", fit.kinds)
    if fit.likeliest:
        return Recognition(fit.likeliest, "its columns and its rows", fit.kinds)
    columns = f"“{quoted_row(fit.header, HEADER_CHARS)}”" if fit.header else "these"
    if fit.kinds:
        return Recognition("", f"The columns {columns} could be of {' or '.join(fit.kinds)}.", fit.kinds)
    return Recognition("", f"No kind of file is known by the columns {columns}.")


def kinds_named(text: str) -> list[str]:
    """The kinds that a name speaks of. Beside another kind, as in “staff rota”, the workers only say whose it is."""
    kinds = [kind for kind, words in WORDS_IN_NAMES.items() if re.search(words, text, re.IGNORECASE)]
    return [kind for kind in kinds if kind != "workers"] or kinds


def fit_of(member: Member) -> Fit:
    """Reads only its start. Raises BadFile if it is neither a table, an image nor GeoJSON."""
    start = member.open().read(START_BYTES)
    if IMAGE.match(start):
        return Fit(["plan"])
    if start.startswith(b"%PDF"):
        raise NotATable("This is a PDF. Save a floor plan as a PNG image, and a table as CSV.")
    if GEOJSON_POLYGONS.match(start.replace(b"\0", b"")):
        return Fit(["zones"])
    table = _TableStart(sheet_of(member))
    return replace(_vendors(table) or _positions(table) or _shapes(table) or _work(table), header=table.header)


class _TableStart:
    """A table's header, which is the row that names the most fields of any kind, and its first rows."""

    def __init__(self, sheet: Sheet) -> None:
        heads = [head for head in sheet.heads() if head.filled_cells]
        if not heads:
            raise NotATable("The file is empty. Export the data again.")
        self._sheet = sheet
        self.header = max(ranked_heads(heads, ALL_FIELDS), key=lambda head: len(_names(head) & KNOWN_HEADERS))

    def columns(self, fields: Sequence[Field]) -> dict[str, Column]:
        return {name: found[0] for name, found in match_columns(self.header.cells, fields, {}).items()}

    def plainly_named(self, fields: Sequence[Field]) -> set[str]:
        """The fields that it has under a header which means little else."""
        cells = [cell for cell in self.header.cells if name_and_unit(cell)[0] not in VAGUE_HEADERS]
        return set(match_columns(cells, fields, {}))

    def cells(self, column: Column) -> pl.Series:
        return self._rows[str(column.index)].str.strip_chars().replace("", None)

    def repeats(self, column: Column) -> bool:
        """Whether most of its values are there more than once."""
        values = self.cells(column).drop_nulls()
        return 2 * values.n_unique() <= len(values)

    def is_roster(self) -> bool:
        header = pl.DataFrame([self.header.cells], self._rows.columns, orient="row")
        return is_roster(io.BytesIO(pl.concat([header, self._rows]).write_csv(include_header=False).encode()))

    @cached_property
    def _rows(self) -> pl.DataFrame:
        wanted = range(len(self.header.cells))
        schema = dict.fromkeys(map(str, wanted), pl.String)
        rows = next(self._sheet.batches(self.header, wanted), pl.DataFrame(schema=schema))
        return rows.head(ROWS_READ).select(pl.col(list(schema)).cast(pl.String))


def _names(head: HeaderCandidate) -> set[str]:
    return {name_and_unit(cell)[0] for cell in head.cells}


def _mostly(conditions: pl.Series) -> bool:
    return 2 * conditions.sum() > len(conditions)


def _vendors(table: _TableStart) -> Fit | None:
    for kind, dialects in ("traces", (*RAW, *VENDORS)), ("jobs", WMS_VENDORS):
        if any(dialect.fits(table.header.cells) for dialect in dialects):
            return Fit([kind])
    # Sensor Logger heads accelerations just x, y and z. Some tags send accelerations beside their position.
    has_accelerations = table.plainly_named(sensors.MOTION) >= set(sensors.AXES)
    is_of_a_tag = "tag" in table.plainly_named(fixes.FIELDS) or _names(table.header) >= {"x", "y"}
    if (has_accelerations and not is_of_a_tag) or _names(table.header) >= {"secondselapsed", "x", "y", "z"}:
        return Fit(["recordings"])
    return None


def _positions(table: _TableStart) -> Fit | None:
    """Tables with an x and a y."""
    found = table.columns(fixes.FIELDS)
    if not found.keys() >= {"x", "y"}:
        return None
    has_tag = "tag" in table.plainly_named(fixes.FIELDS)
    ids = {"locations": places.LOCATIONS[0], "anchors": anchors.FIELDS[0], "zones": zones.FIELDS[0]}
    named = [kind for kind, id_field in ids.items() if table.plainly_named([id_field])]
    if not has_tag and table.plainly_named(job_fields.FIELDS) >= {"job", "location"}:
        return Fit(["jobs"])
    if "time" in found:
        # A list of bins or anchors may say when each was surveyed.
        for kind in named:
            (id_column,) = table.columns([ids[kind]]).values()
            if not has_tag and kind != "zones" and id_column != found["x"] and not table.repeats(id_column):
                return Fit([kind, "traces"], kind if table.cells(id_column).drop_nulls().is_unique().all() else "")
        return _timed_positions(table)
    if named:
        return Fit(named[:1])
    if has_tag:
        return Fit(["traces", "anchors"], "traces" if table.repeats(found["tag"]) else "")
    fitting = {kind: column for kind, id_field in ids.items() for column in table.columns([id_field]).values()}
    if fitting and table.repeats(next(iter(fitting.values()))):  # a zone's corners, or a tag's fixes without a time
        return Fit(["zones", "traces"])
    return Fit([kind for kind in fitting if kind != "zones"])


def _timed_positions(table: _TableStart) -> Fit:
    """Labelled paths have labels. A trace may have a status of its own, such as OK."""
    found, names = table.columns(labelled_paths.FIELDS), _names(table.header)
    if not found.keys() >= {"time", "x", "y"}:
        return Fit(["traces"])
    is_of_walks = "walk" in found and name_and_unit(found["walk"].header)[0].startswith(("walk", "trial"))
    if is_of_walks and found.keys() & {"truex", "status", "length"}:
        return Fit(["labelled-paths"])
    if "truex" in found:
        return Fit(["labelled-paths", "traces"])
    if "status" in found:
        statuses = table.cells(found["status"]).drop_nulls().str.to_lowercase().str.replace_all(r"[ -]", "_")
        if len(statuses) and statuses.is_in(list(labelled_paths.STATUS_CODES)).all():
            return Fit(["labelled-paths", "traces"])
    if "length" in found and "distance" not in names:
        return Fit(["labelled-paths", "traces"])
    return Fit(["traces"])


def _shapes(table: _TableStart) -> Fit | None:
    """Tables of lines, rectangles or outlines."""
    as_zones = table.columns(zones.FIELDS).keys()
    are_zones = "zone" in as_zones and (as_zones >= set(zones.BOX) or "outline" in as_zones)
    as_aisles = table.columns(places.AISLES).keys()
    if not as_aisles >= set(places.ENDS):
        return Fit(["zones"]) if are_zones else None
    if not are_zones or as_aisles & {"one_way", "two_way"} or any("aisle" in name for name in _names(table.header)):
        return Fit(["aisles"])
    if "zone" in table.plainly_named(zones.FIELDS):
        return Fit(["zones"])
    # A line along an axis cannot be the diagonal of a rectangle.
    x1, y1, x2, y2 = (table.cells(table.columns(places.AISLES)[end]) for end in places.ENDS)
    return Fit(["aisles", "zones"], "aisles" if _mostly((x1 == x2) | (y1 == y2)) else "")


def _work(table: _TableStart) -> Fit:
    """Tables of jobs and of people. A roster may have a job title and a location too."""
    found, staff = table.columns(job_fields.FIELDS), _staff(table)
    if "job" not in found or not found.keys() & {"location", "destination", "quantity", "time"}:
        return staff
    are_numbered = _mostly(table.cells(found["job"]).str.contains(r"\d"))
    if not staff.kinds or (are_numbered and "roster" not in staff.kinds):
        return Fit(["jobs"])
    if "location" in found:
        return Fit(["jobs", *staff.kinds], "jobs" if are_numbered else "")
    return Fit(["jobs", *staff.kinds], "" if are_numbered else staff.likeliest or staff.kinds[0])


def _staff(table: _TableStart) -> Fit:
    as_spans, as_workers = table.columns(spans.ASSIGNMENTS), table.columns((*workers.FIELDS, *COMPLETING_FIELDS))
    if "worker" not in as_spans and "worker" not in as_workers:
        return Fit()
    about_people = table.plainly_named(workers.FIELDS) | as_workers.keys() & {"first_name", "last_name"}
    has_details = bool((about_people | as_workers.keys() & {"name"}) - {"worker", "tag", "start", "end"})
    # Shifts begin at a time of day, while employment begins on a date.
    has_hours = "start" in as_spans and _mostly(~table.cells(as_spans["start"]).drop_nulls().str.contains(DAY_ALONE))
    is_a_roster = table.is_roster() and (has_hours or "start" not in as_spans)
    if as_spans.keys() >= {"worker", "tag", "start"}:
        if "own" in as_spans or not (is_a_roster or (has_details and not has_hours)):
            return Fit(["assignments"])
        if not is_a_roster:
            return Fit(["workers", "assignments"], "workers" if about_people & {"team", "role", "employer"} else "")
        starts, ends = (table.cells(as_spans.get(edge, as_spans["start"])) for edge in ("start", "end"))
        return Fit(
            ["roster", "assignments"], "assignments" if _mostly(ends.is_null() & starts.is_not_null()) else "roster"
        )
    if is_a_roster:
        return Fit(["roster"])
    is_a_list = about_people and (has_details or len(about_people) == len(table.header.filled_cells))
    is_a_log = has_hours or "time" in table.columns(fixes.FIELDS[:1])
    if is_a_list and "worker" in as_workers:
        return Fit(["workers"]) if not is_a_log or not table.repeats(as_workers["worker"]) else Fit()
    return Fit()
