"""How to read a file: as it is told, else as its source says, else as was remembered for its columns."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from django.db.models import Max, QuerySet

from warehouse.readers.columns import Field
from warehouse.readers.headers import possible_headers
from warehouse.readers.options import Options, ReadOptions
from warehouse.readers.problems import BadFile
from warehouse.readers.sheets.base import HeaderCandidate
from warehouse.readers.table import Table
from warehouse.sites.models import Site
from warehouse.uploads.models import SavedMapping, Upload

REMEMBERED = (
    *("unit", "timezone", "date_order", "decimal", "columns", "source", "origin", "flip", "rotation_deg"),
    *("offset_x_m", "offset_y_m", "tag_height_m", "header_row", "floor"),
)


def top_rows(file: IO[bytes], name: str, fields: Sequence[Field] = ()) -> list[HeaderCandidate]:
    """The rows that could be the file's header, the likeliest first. A file that cannot be read has none."""
    with suppress(BadFile):
        return possible_headers(file, name, fields)
    return []


def shape_of(headers: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(sorted(filter(None, headers))).encode()).hexdigest()


def remembered_options(site: Site, kind: str, file: IO[bytes], name: str, given: Options) -> Options:
    """The remembered options that are not given. The header is known again in whichever row it now stands."""
    known = current(site.saved_mappings.filter(kind=kind))
    if given.get("afresh") or not known.exists():
        return {}
    rows = {shape_of(head.filled_cells): head.row for head in reversed(top_rows(file, name))}
    if not (found := known.filter(shape__in=rows).order_by("id").last()):
        return {}
    options = found.options | ({"header_row": rows[found.shape]} if "header_row" in found.options else {})
    settled = given if given.get("source") == options.get("source") else with_source(site, given)
    return {key: value for key, value in options.items() if key not in settled}


def current(mappings: QuerySet[SavedMapping]) -> QuerySet[SavedMapping]:
    """The latest for each set of columns, unless that one says to read them without options."""
    latest = mappings.values("kind", "shape").annotate(latest=Max("id")).values("latest")
    return mappings.filter(pk__in=latest).exclude(options={})


def header_to_remember(file: IO[bytes], name: str, table: Table | None) -> list[str]:
    """The header that `remembered_options` will look for: of the largest table, without a vendor's later keys."""
    heads = top_rows(file, name)
    read = (head for head in heads if table and set(head.filled_cells) == set(filter(None, table.headers)))
    return next(read, heads[0]).filled_cells if heads else []


def with_source(site: Site, options: Options) -> Options:
    source = site.sources.filter(name=str(options.get("source", ""))).first()
    return {**(source.options if source else {}), **options}


def require_source(site: Site, options: Options) -> None:
    """A file must not be read without the settings that it was meant to have."""
    if (name := options.get("source")) and not site.sources.filter(name=str(name)).exists():
        raise BadFile(f"There is no source named “{name}” any more. Choose one, or none.", option="source")


def remember(upload: Upload, headers: list[str]) -> None:
    """Earlier mappings stay, so that undoing this upload brings them back."""
    options = {name: upload.options[name] for name in REMEMBERED if name in upload.options}
    same_shape = {"kind": upload.kind, "shape": shape_of(headers)}
    if options or upload.site.saved_mappings.filter(**same_shape).exists():
        upload.site.saved_mappings.create(upload=upload, options=options, **same_shape)


def forget(mapping: SavedMapping) -> None:
    mapping.site.saved_mappings.filter(kind=mapping.kind, shape=mapping.shape).delete()


def in_words(options: Options) -> str:
    headers = ReadOptions.given(options).columns
    columns = [f"{name} from “{header}”" if header else f"no {name}" for name, header in headers.items()]
    return ", ".join(
        [*(f"{name.replace('_', ' ')} {value}" for name, value in options.items() if name != "columns"), *columns]
    )
