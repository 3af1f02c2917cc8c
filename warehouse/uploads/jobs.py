"""Importing jobs."""

from collections import Counter
from collections.abc import Iterable
from typing import IO

import polars as pl
from django.db.models import QuerySet
from django.utils import timezone

from warehouse.jobs.clock import WmsClock
from warehouse.jobs.locations import location_map
from warehouse.jobs.merging import (
    BATCH_CODES,
    SHIFT_MARGIN,
    JobReport,
    merged,
    note_changed_jobs,
    reports_by_code,
    settle_jobs,
    shifts_with_lines,
)
from warehouse.jobs.models import NO_DETAILS, NUMBER_REUSED_AFTER_MS, JobPart, Line
from warehouse.periods import Period, from_ms, to_ms
from warehouse.readers.jobs import read_jobs, unknown_states
from warehouse.readers.problems import some_of
from warehouse.readers.table import Table
from warehouse.runs.lease import Lease
from warehouse.uploads.importers import Importer
from warehouse.workforce.models import Shift
from warehouse.workforce.naming import BY_WMS_USER, WorkerLookup

COLUMNS = [{"id": "line"}.get(name, name) for name in Line._fields]
IDENTIFYING = [name for name in COLUMNS if name not in ("client", "weight_kg", "due_ms")]


class JobImporter(Importer):
    def prepare(self, file: IO[bytes], lease: Lease) -> Table:
        rows, table = read_jobs(file, self.options)
        rows = rows.with_columns(opened_after_ms=_opened_after_ms())
        total, rows = len(rows), rows.filter(pl.struct("job", *IDENTIFYING).is_first_distinct() | _may_recur())
        self.codes, self.upload.new = list[str](), 0
        self._changed_ms: list[int] = []  # the first and last time of each job that changes
        replaced, detailed, received_ms = 0, 0, to_ms(self.upload.created_at)
        jobs = rows.group_by("job", maintain_order=True).agg(pl.struct(COLUMNS).alias("lines"))
        for batch in jobs.iter_slices(BATCH_CODES):
            parts = {code: [Line(*line.values()) for line in lines] for code, lines in batch.iter_rows()}
            earlier = reports_by_code(self.site, list(parts))
            for code, lines in parts.items():
                if code not in earlier:
                    self.upload.new += sum(not line.cancelled for line in lines)
                    self._changed_ms += _first_and_last_ms(lines)
                    continue
                was, now = merged(earlier[code]), merged([*earlier[code], JobReport(lines, received_ms)])
                before, after = _comparable(was), _comparable(now)
                if before == after:
                    detailed += (Counter(line.details for line in now) - Counter(line.details for line in was)).total()
                else:
                    self._changed_ms += _first_and_last_ms([*was, *now])
                self.upload.new += (after - before).total()
                if any(line.cancelled for line in lines):  # a row that takes a line away is no repeat
                    others = JobReport([line for line in lines if not line.cancelled], received_ms)
                    self.upload.new += max(len(merged([*earlier[code], others])) - after.total(), 0)
                replaced += sum(1 for line in before.keys() - after.keys() if line.ms)
            with lease.writing():
                JobPart.objects.bulk_create(
                    JobPart(site=self.site, upload=self.upload, code=code, lines=[line.in_part for line in own])
                    for code, own in parts.items()
                )
            self.codes += parts
            lease.report(0.6 * len(self.codes) / len(jobs))
        self.upload.repeated = total - self.upload.new
        if replaced:
            self.upload.notes.append(f"Done lines of earlier uploads that these replace: {replaced:,}.")
        if detailed:
            self.upload.notes.append(f"Known lines with a new SKU, order, client, weight or due time: {detailed:,}.")
        self._note(rows.filter(~pl.col("cancelled")), rows["cancelled"].any())
        return table

    def _note(self, rows: pl.DataFrame, some_cancelled: bool) -> None:
        names, notes, done = WorkerLookup(self.site), self.upload.notes, rows.drop_nulls("ms")
        waiting = rows.filter(pl.col("ms").is_null())
        notes.append(f"Jobs with lines that are done: {done['job'].n_unique():,}; open: {waiting['job'].n_unique():,}.")
        if some_cancelled:
            notes.append("Cancelled lines do not count.")
        if states := unknown_states(rows):
            notes.append(f"Lines with a time count as done, also in these unknown states: {some_of(states)}.")
        if len(odd := rows.filter("odd_quantity")):
            notes.append(
                f"Quantities that are no numbers count as unknown: {len(odd):,}, first in row {odd['row'][0]}."
            )
        if len(odd := rows.filter("odd_weight")):
            notes.append(
                f"Weights whose number or unit is unclear count as unknown: {len(odd):,}, first in row {odd['row'][0]}."
            )
        users = rows.filter(pl.col("worker") != "").group_by("worker").agg(pl.col("ms").max())
        if unknown := [
            user
            for user, ms in users.iter_rows()
            if not names.find(user, from_ms(ms) if ms else timezone.now(), BY_WMS_USER)
        ]:
            notes.append(f"Unknown workers, listed under Unmatched jobs: {some_of(unknown)}.")
        if nameless := int((done["worker"] == "").sum()):
            notes.append(f"{nameless:,} lines name no worker. Export the user too, or say whose they are.")
        bins, mapped = pl.concat([rows["location"], rows["destination"]]).unique(), location_map(self.site)["key"]
        if len(mapped) and (
            missing := bins.filter((bins != "") & ~bins.str.to_uppercase().is_in(mapped.implode())).to_list()
        ):
            notes.append(f"Locations that are not on the map: {some_of(missing)}.")

    def publish(self) -> None:
        note_changed_jobs(self.site, settle_jobs(self.site, self.codes))

    def shifts_in_reach(self) -> QuerySet[Shift]:
        if not (times := [*map(WmsClock.of(self.site).corrected_ms, self._changed_ms)]):
            return Shift.objects.none()
        return shifts_with_lines(self.site, Period.of_fixes(min(times), max(times)).padded(SHIFT_MARGIN))

    def undo(self) -> None:
        codes = list(self.upload.job_parts.order_by("id").values_list("code", flat=True))
        note_changed_jobs(self.site, settle_jobs(self.site, codes))
        self.upload.job_parts.all().delete()


def _first_and_last_ms(lines: Iterable[Line]) -> list[int]:
    times = [ms for line in lines if line.ms for ms in (line.start_ms or line.ms, line.ms)]
    return [min(times), max(times)] if times else []


def _opened_after_ms() -> pl.Expr:
    """An open line's creation. Without that, the file's latest confirmation shows until when it was open."""
    by_file = pl.col("ms").max() - NUMBER_REUSED_AFTER_MS
    return pl.when(pl.col("ms").is_null()).then(pl.coalesce("created_ms", by_file))


def _comparable(lines: Iterable[Line]) -> Counter[Line]:
    """Counts lines, leaving out what differs between two exports of the same one."""
    return Counter(line._replace(type=line.type.casefold(), opened_after_ms=None, **NO_DETAILS) for line in lines)


def _may_recur() -> pl.Expr:
    """Two items from one bin make two equal rows. Only a job whose every row recurs was listed twice."""
    return (pl.col("line") == "") & pl.struct(IDENTIFYING).is_unique().any().over("job")
