"""Importing trace files."""

from collections import defaultdict
from typing import IO

import polars as pl

from warehouse.periods import HOUR_MS, Period, to_ms
from warehouse.readers.problems import BadFile, some_of
from warehouse.readers.table import Table
from warehouse.readers.traces import TraceReader
from warehouse.runs.lease import Lease
from warehouse.traces import activity, store
from warehouse.traces.models import Tag, TagHour
from warehouse.uploads.importers import Importer
from warehouse.workforce.stand_ins import settle_stand_ins
from warehouse.workforce.tag_changes import tags_changed
from warehouse.workforce.wearing import Changes, assignments_during

READING_OPTIONS = ("unit", "timezone", "date_order")


class TraceImporter(Importer):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        upload = self.upload
        reader = TraceReader(file, upload.name, self.options)
        self._new: Changes = {}
        self._hours: list[TagHour] = []
        for trace in reader.traces(lease.report):
            added = store.add_fixes(upload, trace.tag, trace.fixes, lease.writing)
            upload.new += len(added.new_ms)
            upload.repeated += len(trace.fixes) - len(added.new_ms)
            self._new[added.tag_id] = _hourly_spans(added.new_ms)
            self._hours += added.hours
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
        codes = dict(self.site.tags.filter(pk__in=heard, kind=Tag.Kind.WORN).values_list("pk", "code"))
        # If an import was undone meanwhile, what was counted as repeated may be new after all.
        if self.site.uploads.filter(undone_at__gte=self.upload.run.started_at).exists():
            self._follow_store(heard)
        else:
            hours: dict[int, set[int]] = defaultdict(set)
            for row in self._hours:
                hours[row.tag_id].add(row.hour)
            tags_changed(self.site, self._new, activity.replace_hours(self.site, hours, self._hours))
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
        self._follow_store(heard)

    def _follow_store(self, changed: Changes) -> None:
        hours = {tag_id: {to_ms(span.start) // HOUR_MS for span in spans} for tag_id, spans in changed.items()}
        rows = [row for tag in self.site.tags.filter(pk__in=hours) for row in store.hours_as_stored(tag, hours[tag.pk])]
        tags_changed(self.site, changed, activity.replace_hours(self.site, hours, rows))
        settle_stand_ins(self.site)


def _hourly_spans(t_ms: pl.Series) -> list[Period]:
    ms = pl.col("t_ms")
    hours = t_ms.to_frame().group_by(hour=ms // HOUR_MS).agg(first=ms.min(), last=ms.max())
    return [Period.of_fixes(first_ms, last_ms) for _, first_ms, last_ms in hours.iter_rows()]
