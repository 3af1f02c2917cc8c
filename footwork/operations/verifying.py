"""Reading everything that is stored, against its checksums."""

import hashlib
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from django.db import connection, transaction
from django.db.models import QuerySet
from PIL import Image

from analytics.allocation.models import BinDay
from analytics.floor.models import FloorDay
from analytics.trained.models import Artifact
from analytics.workload.models import ShiftSeries, ShiftTrack
from analytics.workload.tracks import Track
from mlcore.model_file import model_bytes, read_model, shipped_model
from mlcore.statuses import WALKED
from warehouse.feeds.models import LiveBatch
from warehouse.floors.models import FloorPlan
from warehouse.jobs.models import LocationSheet
from warehouse.labels.models import LabelledPath
from warehouse.phones.models import Recording
from warehouse.runs.execution import TRANSIENT_ERRORS
from warehouse.runs.queue import request_analysis
from warehouse.traces.models import TraceBlock
from warehouse.uploads.models import Upload
from warehouse.workforce.causes import Cause
from warehouse.workforce.models import Shift


@dataclass(frozen=True)
class StoredKind:
    """One kind of stored row. `check` is false, or raises, for a damaged one. `repair` says if it could rebuild it."""

    rows: QuerySet[Any]
    check: Callable[[Any], object]
    hint: str
    repair: Callable[[Any], bool] | None = None


def _matches(row: TraceBlock | Recording | LocationSheet) -> bool:
    return hashlib.sha256(row.data).hexdigest() == row.sha256


def _is_parquet(row: LiveBatch | FloorDay | BinDay) -> bool:
    return pl.read_parquet(bytes(row.data)).width > 0


def _adds_up(series: ShiftSeries) -> bool:
    result, walked_mm = series.shift.result, int(series.step_mm[np.isin(series.status, WALKED)].sum())
    return (walked_mm, series.shift.measured_revision) == (result.distance_mm, result.revision)


def _copy_matches(upload: Upload) -> bool:
    with upload.file.open("rb") as file:
        return hashlib.file_digest(file.file, "sha256").hexdigest() == upload.sha256


def _analyse_again(row: ShiftSeries | ShiftTrack) -> bool:
    Shift.objects.filter(pk=row.pk).changed(Cause.DAMAGE)
    return not row.shift.frozen


def _summarise_again(row: FloorDay | BinDay) -> bool:
    return not row.site.shifts.filter(date=row.date, frozen=True).exists() and bool(
        type(row).objects.filter(site=row.site, date=row.date).delete()
    )


def _from_the_package(artifact: Artifact) -> bool:
    data = model_bytes(shipped_model(artifact.method))
    return (
        not artifact.site
        and read_model(data).version == artifact.version
        and bool(Artifact.keep(None, data, artifact.origin))
    )


def stored_kinds() -> dict[str, StoredKind]:
    again, derived = "Undo upload {row.upload_id}, and import its file again.", "Run `footwork verify --repair`."
    return {
        "trace blocks": StoredKind(TraceBlock.objects.all(), _matches, again),
        "live batches": StoredKind(
            LiveBatch.objects.all(), _is_parquet, "The next analysis drops it. Send that time again."
        ),
        "recordings": StoredKind(Recording.objects.all(), _matches, "Upload it again."),
        "labelled paths": StoredKind(
            LabelledPath.objects.all(), LabelledPath.read, "Delete it, and label that walk again."
        ),
        "location maps": StoredKind(
            LocationSheet.objects.all(), _matches, "Undo the layout change “{row.change}”, and make it again."
        ),
        "floor plans": StoredKind(
            FloorPlan.objects.all(), lambda row: Image.open(io.BytesIO(row.upload.plan.read())).load(), again
        ),
        "waiting uploads": StoredKind(
            Upload.objects.exclude(file="").exclude(kind="recordings").filter(imported_at=None),
            _copy_matches,
            "Upload it again.",
        ),
        "models": StoredKind(
            Artifact.objects.all(),
            Artifact.is_intact,
            f"Add its file again. For a shipped one: {derived}",
            _from_the_package,
        ),
        "timelines": StoredKind(ShiftSeries.objects.select_related("shift__result"), _adds_up, derived, _analyse_again),
        "tracks": StoredKind(ShiftTrack.objects.all(), lambda row: Track.read(row.data, 0), derived, _analyse_again),
        "floor summaries": StoredKind(FloorDay.objects.all(), _is_parquet, derived, _summarise_again),
        "bin summaries": StoredKind(BinDay.objects.all(), _is_parquet, derived, _summarise_again),
    }


def damage(name: str, kind: StoredKind, *, repair: bool) -> Iterator[tuple[str, bool]]:
    """A sentence for each damaged row, and whether it was repaired."""
    for pk in [row.pk for row in kind.rows.iterator(20) if not _is_sound(kind, row)]:
        # It may only have been replaced or deleted while it was read.
        if (row := kind.rows.filter(pk=pk).first()) and not _is_sound(kind, row):
            with transaction.atomic():
                if repaired := bool(repair and kind.repair and kind.repair(row)):
                    for site in [row.site] if row.site else ():
                        request_analysis(site, "Damaged results are made again")
            yield (
                f"Among the {name}, “{row}” is damaged. "
                + ("It is being made again." if repaired else f"{kind.hint.format(row=row)} Or restore a backup."),
                repaired,
            )


def _is_sound(kind: StoredKind, row: Any) -> bool:
    try:
        return kind.check(row) is not False
    except (Exception, pl.exceptions.PanicException) as error:
        if isinstance(error, TRANSIENT_ERRORS) and not isinstance(error, OSError):
            raise
        return False


def database_is_sound() -> bool:
    """PostgreSQL checks its own pages."""
    return connection.vendor != "sqlite" or connection.cursor().execute("PRAGMA quick_check").fetchall() == [("ok",)]
