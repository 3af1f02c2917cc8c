"""Importing trace files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import IO

import polars as pl
from django.db.models import Exists, OuterRef, Q

from warehouse.ahead import ahead
from warehouse.periods import Period, to_ms
from warehouse.readers.problems import some_of
from warehouse.readers.table import Table
from warehouse.readers.traces import Trace
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.sites.retention import first_kept
from warehouse.traces import activity, store
from warehouse.traces.clocks import note_clocks
from warehouse.traces.models import Tag, TagHour
from warehouse.uploads import expired, repeats
from warehouse.uploads.importers import Importer
from warehouse.uploads.models import ShiftSource
from warehouse.uploads.trace_reading import trace_reader
from warehouse.workforce.consequences import warn
from warehouse.workforce.stand_ins import settle_stand_ins
from warehouse.workforce.tag_changes import tags_changed
from warehouse.workforce.wearing import Changes, assignments_during

BATCH_TAGS, BATCH_FIXES = 50, 300_000  # in one transaction


class TraceImporter(Importer):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        upload = self.upload
        reader = trace_reader(self.site, file, upload.name, self.options)
        self._impossible, self._latest_ms = reader.parser.wrong_clocks, dict[str, int]()
        self._new: Changes = {}
        self._hours: list[TagHour] = []
        reframed = set[int]()

        def store_batch(by_tag: dict[str, pl.DataFrame]) -> list[store.Added]:
            added = store.add_fixes(upload.site, upload.pk, by_tag, lease.writing)
            for each, (code, fixes) in zip(added, by_tag.items(), strict=True):
                upload.new += len(each.new_ms)
                upload.repeated += len(fixes) - len(each.new_ms)
                reframed.update(repeats.in_another_frame(each, fixes))
                self._new.setdefault(each.tag.pk, []).extend(store.hourly_spans(each.new_ms))
                self._latest_ms[code] = int(fixes["t_ms"].to_numpy().max())
            return added

        traces = reader.traces(lease.report)
        if reader.parser.tags_are_file_names:
            traces = repeats.under_first_names(upload, traces)
        stored = map(store_batch, _in_batches(repeats.without_expired_times(upload, traces)))
        for hours in ahead(lambda added: [row for each in added for row in each.hours()], stored):
            self._hours += hours
        upload.mapping["unit"] = reader.unit
        repeats.refuse_second_reading(upload, reframed)
        upload.notes += reader.notes
        return reader.table

    def publish(self) -> None:
        heard = store.heard(self.upload.blocks.all())
        codes = dict(self.site.tags.filter(pk__in=heard, kind=Tag.Kind.WORN).values_list("pk", "code"))
        # If an import was undone or live fixes were merged meanwhile, the hours that were prepared are out of date.
        since = self.upload.run.started_at
        if self.site.uploads.filter(Q(undone_at__gte=since) | Q(live=True, imported_at__gte=since)).exists():
            self._follow_store(heard)
        else:
            publish_hours(self.site, self._new, self._hours)
        note_clocks(self.site, self._impossible, self._latest_ms, to_ms(self.upload.created_at), self.upload.pk)

        if not heard:
            return
        around = Period.around(span for spans in heard.values() for span in spans)
        if self.upload.new and self.site.local_date(around.start) < (kept_from := first_kept(self.site).fixes):
            self.upload.notes.append(
                f"Positions from before {kept_from.day} {kept_from:%b %Y} are older than this site keeps them. "
                "They are measured once and then deleted, so a later roster or assignment cannot change those figures."
            )
        worn = set(assignments_during(around).filter(tag__in=heard).values_list("tag", flat=True))
        if unknown := [code for tag_id, code in codes.items() if tag_id not in worn]:
            self.upload.notes.append(
                f"These tags were assigned to nobody: {some_of(unknown)}. Their fixes are kept, "
                "and count once a roster or an assignment names them."
            )

    def undo(self) -> None:
        if self.upload.new and not expired.heard(self.upload) and self._may_have_gone_into_untraced_shifts():
            warn(expired.UNTRACEABLE)
        heard = store.heard(self.upload.blocks.all())
        self.upload.blocks.all().delete()
        self.site.wrong_clocks.filter(upload=self.upload).delete()
        for tag_id, spans in expired.take_back(self.upload).items():
            heard[tag_id] += spans
        self._follow_store(heard)

    def _may_have_gone_into_untraced_shifts(self) -> bool:
        since_then = self.site.shifts.filter(frozen=True, result__computed_at__gte=self.upload.created_at)
        return since_then.exclude(Exists(ShiftSource.objects.filter(shift=OuterRef("pk")))).exists()

    def _follow_store(self, changed: Changes) -> None:
        hours = expired.hours_to_sum_up_again(changed)
        rows = [row for tag in self.site.tags.filter(pk__in=hours) for row in store.hours_as_stored(tag, hours[tag.pk])]
        tags_changed(self.site, changed, activity.replace_hours(self.site, hours, rows))
        settle_stand_ins(self.site)


def _in_batches(traces: Iterable[Trace]) -> Iterator[dict[str, pl.DataFrame]]:
    batch: dict[str, pl.DataFrame] = {}
    for trace in traces:
        if trace.tag in batch:  # a copy of its file, under another name
            yield batch
            batch = {}
        batch[trace.tag] = trace.fixes
        if len(batch) == BATCH_TAGS or sum(map(len, batch.values())) >= BATCH_FIXES:
            yield batch
            batch = {}
    if batch:
        yield batch


def publish_hours(site: Site, new: Changes, rows: list[TagHour]) -> None:
    hours: dict[int, set[int]] = defaultdict(set)
    for row in rows:
        hours[row.tag_id].add(row.hour)
    tags_changed(site, new, activity.replace_hours(site, hours, rows))
    settle_stand_ins(site)
