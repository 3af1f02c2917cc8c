"""Importing trace files."""

from collections import defaultdict
from typing import IO

import polars as pl
from django.db.models import Q

from warehouse.floors.layouts import anchor_rows
from warehouse.periods import HOUR_MS, Period, to_ms
from warehouse.readers.problems import BadFile, some_of
from warehouse.readers.table import Table
from warehouse.readers.traces import TraceReader
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.traces import activity, store
from warehouse.traces.clocks import note_clocks
from warehouse.traces.models import Tag, TagHour
from warehouse.uploads.importers import Importer
from warehouse.uploads.remembering import REMEMBERED
from warehouse.workforce.stand_ins import settle_stand_ins
from warehouse.workforce.tag_changes import tags_changed
from warehouse.workforce.wearing import Changes, assignments_during


class TraceImporter(Importer):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        upload = self.upload
        reader = TraceReader(file, upload.name, self.options, layouts=lambda: anchor_rows(self.site))
        self._impossible, self._latest_ms = reader.parser.wrong_clocks, dict[str, int]()
        self._new: Changes = {}
        self._hours: list[TagHour] = []
        for trace in reader.traces(lease.report):
            added = store.add_fixes(upload, trace.tag, trace.fixes, lease.writing)
            upload.new += len(added.new_ms)
            upload.repeated += len(trace.fixes) - len(added.new_ms)
            self._new[added.tag_id] = hourly_spans(added.new_ms)
            self._hours += added.hours
            self._latest_ms[trace.tag] = int(trace.fixes["t_ms"].to_numpy().max())
        self._refuse_second_reading()
        upload.mapping["unit"] = reader.unit
        upload.notes += reader.notes
        return reader.table

    def _refuse_second_reading(self) -> None:
        """Both would count, and one of them is wrong."""
        for earlier in self.site.uploads.filter(sha256=self.upload.sha256, imported_at__isnull=False, undone_at=None):
            differs = (earlier.options.get(name) != self.upload.options.get(name) for name in REMEMBERED)
            if self.upload.new and any(differs):
                raise BadFile(
                    f"This file is already imported, read in another way (upload {earlier.pk}). Undo that import first."
                )

    def publish(self) -> None:
        heard = store.heard(self.upload.blocks.all())
        codes = dict(self.site.tags.filter(pk__in=heard, kind=Tag.Kind.WORN).values_list("pk", "code"))
        # If an import was undone or live fixes were merged meanwhile, the hours that were prepared are out of date.
        since = self.upload.run.started_at
        if self.site.uploads.filter(Q(undone_at__gte=since) | Q(live=True, imported_at__gte=since)).exists():
            self._follow_store(heard)
        else:
            publish_hours(self.site, self._new, self._hours)
        note_clocks(self.site, self._impossible, self._latest_ms, to_ms(self.upload.created_at), self.upload)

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
        self.site.wrong_clocks.filter(upload=self.upload).delete()
        self._follow_store(heard)

    def _follow_store(self, changed: Changes) -> None:
        hours = {tag_id: {to_ms(span.start) // HOUR_MS for span in spans} for tag_id, spans in changed.items()}
        rows = [row for tag in self.site.tags.filter(pk__in=hours) for row in store.hours_as_stored(tag, hours[tag.pk])]
        tags_changed(self.site, changed, activity.replace_hours(self.site, hours, rows))
        settle_stand_ins(self.site)


def publish_hours(site: Site, new: Changes, rows: list[TagHour]) -> None:
    hours: dict[int, set[int]] = defaultdict(set)
    for row in rows:
        hours[row.tag_id].add(row.hour)
    tags_changed(site, new, activity.replace_hours(site, hours, rows))
    settle_stand_ins(site)


def hourly_spans(t_ms: pl.Series) -> list[Period]:
    ms = pl.col("t_ms")
    hours = t_ms.to_frame().group_by(hour=ms // HOUR_MS).agg(first=ms.min(), last=ms.max())
    return [Period.of_fixes(first_ms, last_ms) for _, first_ms, last_ms in hours.iter_rows()]
