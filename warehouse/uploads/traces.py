"""Importing trace files."""

from collections import defaultdict
from typing import IO

import polars as pl

from warehouse.periods import HOUR_MS, Period
from warehouse.readers.problems import BadFile, some_of
from warehouse.readers.table import Table
from warehouse.readers.traces import TraceReader
from warehouse.runs.lease import Lease
from warehouse.traces import store
from warehouse.uploads.importers import Importer
from warehouse.workforce.shifts import inputs_changed
from warehouse.workforce.stand_ins import settle_stand_ins
from warehouse.workforce.wearing import Changes, assignments_during

READING_OPTIONS = ("unit", "timezone", "date_order")


class TraceImporter(Importer):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        upload = self.upload
        reader = TraceReader(file, upload.name, self.options)
        self._new_by_tag: dict[str, list[Period]] = {}
        for trace in reader.traces(lease.report):
            new_ms = store.add_fixes(upload, trace.tag, trace.fixes, lease.writing)
            upload.new += len(new_ms)
            upload.repeated += len(trace.fixes) - len(new_ms)
            self._new_by_tag[trace.tag] = _hourly_spans(new_ms)
        self._refuse_second_reading()
        upload.mapping["unit"] = reader.unit
        if reader.unit != "m":
            upload.notes.append(f"Coordinates were read as {reader.unit}.")
        return reader.table

    def _refuse_second_reading(self) -> None:
        """Both would count, and one of them is wrong."""
        for earlier in self.site.uploads.filter(sha256=self.upload.sha256, imported_at__isnull=False, undone_at=None):
            differs = (earlier.options.get(name) != self.upload.options.get(name) for name in READING_OPTIONS)
            if self.upload.new and any(differs):
                raise BadFile(
                    f"This file is already imported, with another unit, time zone or date order (upload {earlier.pk}). "
                    "Undo that import first."
                )

    def publish(self) -> None:
        heard = store.heard(self.upload.blocks.all())
        codes = dict(self.site.tags.filter(pk__in=heard).values_list("pk", "code"))
        # If an import was undone meanwhile, what was counted as repeated may be new after all.
        if self.site.uploads.filter(undone_at__gte=self.upload.run.started_at).exists():
            changed = heard
        else:
            changed = {tag_id: self._new_by_tag[code] for tag_id, code in codes.items()}
        inputs_changed(self.site, _of_wearers(changed))
        settle_stand_ins(self.site)

        around = Period.around(span for spans in heard.values() for span in spans)
        worn = set(assignments_during(around).filter(tag__in=heard).values_list("tag", flat=True))
        if unknown := [code for tag_id, code in codes.items() if tag_id not in worn]:
            self.upload.notes.append(
                f"These tags were assigned to nobody: {some_of(unknown)}. Their fixes are kept, "
                "and count once a roster or an assignment names them."
            )

    def undo(self) -> None:
        heard = store.heard(self.upload.blocks.all())
        self.upload.blocks.all().delete()
        inputs_changed(self.site, _of_wearers(heard))
        settle_stand_ins(self.site)


def _hourly_spans(t_ms: pl.Series) -> list[Period]:
    ms = pl.col("t_ms")
    hours = t_ms.to_frame().group_by(hour=ms // HOUR_MS).agg(first=ms.min(), last=ms.max())
    return [Period.of_fixes(first_ms, last_ms) for _, first_ms, last_ms in hours.iter_rows()]


def _of_wearers(by_tag: Changes) -> Changes:
    by_worker: Changes = defaultdict(list)
    if spans := [span for spans in by_tag.values() for span in spans]:
        for assignment in assignments_during(Period.around(spans)).filter(tag__in=by_tag):
            worn = assignment.period
            by_worker[assignment.worker_id] += filter(None, (span & worn for span in by_tag[assignment.tag_id]))
    return by_worker
