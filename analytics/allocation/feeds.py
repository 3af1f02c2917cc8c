"""The BI feeds of jobs and of their lines.

A job's row changes with the job, with the shifts that it was done in, and with the site's ids. It is sent for the
latest of those, so that renaming a team or switching to pseudonyms writes to no job.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from itertools import islice
from typing import NamedTuple

from django.db.models import F, OuterRef, QuerySet, Subquery

from analytics.allocation.models import JobShare
from analytics.reporting.feed import CHANGED_AT, Feed, Gone, Window
from analytics.reporting.figures import Row
from analytics.reporting.job_feeds import (
    IS_MEASURED,
    JOB_PK,
    LINE,
    LINES,
    OF_SHARE,
    OF_SHARES,
    PLACE,
    STORED_LINES,
    JobFeedRow,
    LineFeedRow,
    line_id,
)
from analytics.reporting.report import Report
from warehouse.jobs.models import DeletedJob, Job, Line
from warehouse.sites.models import FormerIds
from warehouse.workforce.models import Shift

BATCH_JOBS = 500


class _GoneJob(NamedTuple):
    id: int
    lines: int
    lines_left: int  # a job that has moved to another time keeps its id, but perhaps not all its lines
    changed_at: datetime


class JobFeed(Feed):
    row_class: type[Row] = JobFeedRow
    title = "Jobs"

    def _stamped(self) -> list[QuerySet]:
        tables = Job, Shift, DeletedJob, FormerIds
        return [table._default_manager.filter(site=self.viewer.site) for table in tables]

    def _changed(self, window: Window, dates: Mapping[str, date]) -> Iterator[Row]:
        site, jobs = self.viewer.site, self._touched(self.viewer.sees(Job), window)
        if first := dates.get("from"):
            jobs = jobs.filter(end__gte=site.days(first, first).start)
        if last := dates.get("to"):
            jobs = jobs.filter(end__lt=site.days(last, last).end)
        switches = list(FormerIds.objects.filter(site=site).values_list("changed_at", flat=True))
        rows = iter(Report(self.row_class, site, site.in_public_order(jobs)))
        while batch := list(islice(rows, BATCH_JOBS)):
            shares = _shares([row.cells[JOB_PK] for row in batch])
            for row in batch:
                _complete(row, shares[row.cells[JOB_PK]], switches)
                if row.cells[CHANGED_AT] < window.before:
                    yield from self._rows_of_job(row)

    def _touched(self, jobs: QuerySet[Job], window: Window) -> QuerySet[Job]:
        """Those of the jobs whose rows have changed since the window began."""
        site = self.viewer.site
        if not window.after or window.of(FormerIds.objects.filter(site=site)).exists():
            return jobs
        own = site.jobs.filter(changed_at__gt=window.after).order_by().values("pk")
        in_shifts = JobShare.objects.filter(shift__site=site, shift__changed_at__gt=window.after, job__isnull=False)
        return jobs.filter(pk__in=own.union(in_shifts.values("job")))

    def _rows_of_job(self, row: Row) -> Iterator[Row]:
        yield row

    def _ids(self, job: _GoneJob) -> Iterable[int | str]:
        return [] if job.lines_left else [job.id]

    def _gone(self, window: Window) -> Iterator[Gone]:
        for job in sorted(self._gone_jobs(window)):
            yield from (Gone(each, job.changed_at) for each in self._ids(job))

    def _gone_jobs(self, window: Window) -> Iterator[_GoneJob]:
        site, deleted = self.viewer.site, DeletedJob.objects.filter(site=self.viewer.site)
        left = Subquery(Job.objects.filter(pk=OuterRef("job_id")).order_by().values("line_count"))
        for pk, lines, lines_left, at in window.of(deleted).values_list("job_id", "line_count", left, "changed_at"):
            yield _GoneJob(site.public_id("job", pk), lines, lines_left or 0, at)
        if not self.viewer.sees_everyone:
            hidden = self._touched(site.jobs.exclude(Job.of_teams(self.viewer.team_ids or ())), window)
            for pk, lines in hidden.values_list("pk", "line_count").iterator():
                yield _GoneJob(site.public_id("job", pk), lines, 0, window.latest)
        for former in window.of(FormerIds.objects.filter(site=site)):
            if former.id_key or site.has_pseudonyms:  # otherwise the ids are back
                # The deleted ones are read last, so that none is missed that goes meanwhile.
                for rows, pk_field in (site.jobs.all(), "pk"), (deleted.filter(changed_at__gt=window.after), "job_id"):
                    for pk, lines in rows.values_list(pk_field, "line_count").iterator():
                        yield _GoneJob(former.public_id("job", pk), lines, 0, former.changed_at)


class LineFeed(JobFeed):
    row_class, title = LineFeedRow, "Lines"

    def _rows_of_job(self, row: Row) -> Iterator[Row]:
        for place, line in enumerate(row.cells[LINES]):
            yield self.row_class(row.cells | {LINE: line, PLACE: place}, row.figures)

    def _ids(self, job: _GoneJob) -> Iterable[int | str]:
        return (line_id(job.id, place) for place in range(job.lines_left, job.lines))


def _shares(job_ids: list[int]) -> dict[int, list[dict]]:
    """Each job's, with the one in which it ended last. A share that was of another worker is out of date."""
    rows = JobShare.objects.filter(job__in=job_ids, shift__worker=F("job__worker")).order_by("jobs", "shift__start")
    found = defaultdict(list)
    for share in rows.values("job", "shift__changed_at", *OF_SHARE, *OF_SHARES):
        found[share["job"]].append(share)
    return found


def _complete(row: Row, shares: list[dict], switches: list[datetime]) -> None:
    cells = row.cells
    cells |= {column: shares[-1][lookup] if shares else None for lookup, column in OF_SHARE.items()}
    cells |= {column: sum(share[name] for share in shares) for name, column in OF_SHARES.items()}
    cells[IS_MEASURED] = cells[OF_SHARES["observed_ms"]] > 0
    cells[LINES] = [*map(Line.of_job, cells[STORED_LINES])]
    cells[CHANGED_AT] = max([cells[CHANGED_AT], *switches, *(share["shift__changed_at"] for share in shares)])
