"""A worker in the files that uploads still hold: those that wait, and rejected rows."""

import csv
import io
from collections.abc import Collection

import polars as pl
from django.core.files.base import ContentFile

from analytics.privacy.mentions import names_of
from analytics.privacy.positions import Carried
from warehouse.readers.containers import Member, members_of
from warehouse.readers.problems import BadFile
from warehouse.readers.sheets import sheet_of
from warehouse.readers.sheets.frames import Parquet, Worksheet
from warehouse.readers.sheets.text import Text
from warehouse.traces import store
from warehouse.traces.models import TraceBlock
from warehouse.uploads import receiving
from warehouse.uploads.models import Upload
from warehouse.workforce.models import Worker
from warehouse.workforce.naming import BY_ID, BY_WMS_USER, WorkerLookup

OF_TAGS = (Upload.Kind.TRACES, Upload.Kind.LABELLED_PATHS)
OF_PEOPLE = (Upload.Kind.ROSTER, Upload.Kind.ASSIGNMENTS, Upload.Kind.WORKERS, Upload.Kind.JOBS)
BATCH_CHARS = 1 << 22


def uploads_waiting_with(worker: Worker) -> list[Upload]:
    """The uploads that are not imported, and whose file names the worker or a tag that they have had."""
    names = names_of(worker.site.workers.filter(pk=worker.pk))
    tags = set(worker.assignments.values_list("tag__code", flat=True))
    sought = {kind: tags if kind in OF_TAGS else {*names} for kind in OF_TAGS + OF_PEOPLE}
    sought[Upload.Kind.UNKNOWN] = {*tags, *names}
    waiting = worker.site.uploads.filter(imported_at=None, kind__in=sought).exclude(file="")
    return [each for each in waiting if _holds(each, sought[Upload.Kind(each.kind)])]


def _holds(upload: Upload, names: Collection[str]) -> bool:
    if not names:
        return False
    # A whole cell, JSON value or step of a topic, which also finds it in a file that could not be imported.
    cell = rf"""(?im)(?:^|[,;\t|"'/:])\s*(?:{"|".join(pl.escape_regex(name) for name in names)})\s*(?:$|[,;\t|"'/}}])"""
    try:
        with upload.open_file() as file:
            parts = members_of(file, upload.name)
            labels = [*(part.stem for part in parts), *(str(upload.options.get(each)) for each in ("tag", "worker"))]
            return _matches(labels, cell) or any(_part_holds(part, cell) for part in parts)
    except FileNotFoundError:  # it was imported or discarded meanwhile
        return False
    except BadFile:  # what cannot be looked through cannot be kept
        return True


def _part_holds(part: Member, cell: str) -> bool:
    sheet = sheet_of(part)
    if isinstance(sheet, Worksheet | Parquet):
        return any(
            _matches(head.cells, cell) or any(_matches(column, cell) for rows in batches for column in rows)
            for head in sheet.heads()[:1]
            for batches in [sheet.batches(head, range(len(head.cells)))]
        )
    with Text(part).opened() as text:
        return any(_matches(lines, cell) for lines in iter(lambda: text.readlines(BATCH_CHARS), []))


def _matches(texts: list[str] | pl.Series, pattern: str) -> bool:
    return pl.Series(texts).cast(pl.String).str.contains(pattern).any()


def erase_rejected_rows(worker: Worker, carried: Carried) -> None:
    """Others' rows stay. Call it while the worker's positions are still stored."""
    names = WorkerLookup(worker.site)
    own = {name.casefold() for name in names_of(worker.site.workers.filter(pk=worker.pk))}
    for upload in worker.site.uploads.filter(kind__in=OF_TAGS + OF_PEOPLE).exclude(rejects=""):
        with upload.rejects.storage.open(upload.rejects.name) as file:
            header, *rows = csv.reader(io.StringIO(file.read().decode("utf-8-sig"), newline=""))
        field = "tag" if upload.kind in OF_TAGS else "worker"
        column = header.index(upload.mapping[field]) if upload.mapping.get(field) in header else None
        keys = [str(upload.options.get(field, "")) if column is None else _text(row[column]) for row in rows]
        if field == "tag":
            tags = _tags_in(upload, carried)
            theirs = [key in tags if key else column is None and _is_all_of(upload, tags) for key in keys]
        else:
            kinds = BY_WMS_USER if upload.kind == Upload.Kind.JOBS else BY_ID
            owners = [names.find(key, upload.created_at, kinds) for key in keys]
            theirs = [
                owner == worker.pk if owner else any(_text(cell).casefold() in own for cell in row[:-2])
                for owner, row in zip(owners, rows, strict=True)
            ]
        if any(theirs):
            _keep_rejected(upload, header, [row for row, goes in zip(rows, theirs, strict=True) if not goes])


def _text(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return cell.removeprefix("'").strip()


def _tags_in(upload: Upload, carried: Carried) -> set[str]:
    """Their tags, but for those of which the upload has only other people's hours. A rejected row may have no time."""
    return {
        tag.code
        for tag, periods in carried.items()
        for stored in [TraceBlock.objects.filter(upload=upload, tag=tag)]
        if not stored.exists() or any(store.in_period(stored, period).exists() for period in periods)
    }


def _is_all_of(upload: Upload, tags: Collection[str]) -> bool:
    return upload.blocks.exists() and not upload.blocks.exclude(tag__code__in=tags).exists()


def _keep_rejected(upload: Upload, header: list[str], rows: list[list[str]]) -> None:
    upload.rejects.delete(save=False)
    csv.writer(text := io.StringIO()).writerows([header, *rows])
    name = receiving.store_file(ContentFile(text.getvalue().encode("utf-8-sig"))) if rows else ""
    Upload.objects.filter(pk=upload.pk).update(rejects=name)
