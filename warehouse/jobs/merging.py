"""Jobs from what each upload says of them. Of two reports of one line, the later upload's counts."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from warehouse.jobs.clock import WmsClock
from warehouse.jobs.models import JOB_FIELDS, NUMBER_REUSED_AFTER_MS, Job, JobPart, Line
from warehouse.jobs.open_lines import OpenLines
from warehouse.periods import HOUR_MS, Period, from_ms, to_ms
from warehouse.sites.models import Site
from warehouse.workforce.causes import Cause
from warehouse.workforce.consequences import note_changed
from warehouse.workforce.models import Shift, overlapping
from warehouse.workforce.naming import BY_WMS_USER, WorkerLookup
from warehouse.workforce.wearing import Changes, stints

MAX_PAUSE_MS, HALF_DAY_MS = 6 * HOUR_MS, 12 * HOUR_MS
BATCH_CODES = 500
SHIFT_MARGIN = timedelta(hours=1)  # a confirmation also tells when the next job began
PUBLISHED = Q(upload__imported_at__isnull=False, upload__undone_at=None)


class JobReport(NamedTuple):
    """What one upload says of a job, and when the upload came."""

    lines: Sequence[Line]
    received_ms: int


def merged(reports: Iterable[JobReport]) -> list[Line]:
    """Merges a job's reports, oldest first, into its done lines in time order and then its open ones."""
    done: list[Line] = []
    waiting = OpenLines()
    for lines, received_ms in reports:
        new, cancelled = [line for line in lines if line.ms], [line for line in lines if line.cancelled]
        known = {line.confirmation for line in done}
        detailed = [line for line in (*done, *waiting.lines) if line.details]
        done, new = _not_timed_by(done, new), _not_timed_by(new, done)
        done = _not_cancelled(_not_repeated(done, new), cancelled)
        waiting.close([line for line in new if line.confirmation not in known])
        waiting.cancel(cancelled)
        if any(line.is_open for line in lines):
            waiting.relist(lines, done, received_ms)
        if detailed:
            kept = {*map(id, done), *map(id, waiting.lines)}
            replaced = [line for line in detailed if id(line) not in kept]
            completed = _with_details_of(replaced, [*new, *waiting.lines])
            new, waiting.lines = completed[: len(new)], completed[len(new) :]
        done += new
    return sorted(done, key=lambda line: line.ms or 0) + waiting.lines


def _with_details_of(replaced: Sequence[Line], lines: Sequence[Line]) -> list[Line]:
    """A confirmation often says less than the list before it. A line keeps what the one that it replaces said."""
    by_place = defaultdict(list)
    for old in replaced:
        by_place[old.location.upper()].append(old)

    def completed(line: Line) -> Line:
        same_place = by_place[line.location.upper()]
        for index, old in enumerate(same_place):
            if all(one == other for one, other in ((line.id, old.id), (line.sku, old.sku)) if one and other):
                return line.completed_by(same_place.pop(index))
        return line

    return [completed(line) for line in lines]


def _not_timed_by(lines: Sequence[Line], others: Sequence[Line]) -> list[Line]:
    """A line that has only a date gives way to one with a time, at its location on that date, whichever came first."""
    times = defaultdict(list)
    for other in others:
        if not other.date_only:
            times[other.location.upper()].append(other.ms or 0)

    def is_timed(line: Line) -> bool:
        return any(abs(ms - (line.ms or 0)) <= HALF_DAY_MS for ms in times[line.location.upper()])

    return [line for line in lines if not (line.date_only and is_timed(line))]


def _not_cancelled(done: Sequence[Line], cancelled: Sequence[Line]) -> list[Line]:
    """A cancellation takes the done line with its id, but only that part of it where both name one."""
    ids, parts = {line.id for line in cancelled} - {""}, {(line.id, line.part) for line in cancelled}
    return [old for old in done if old.id not in ids or (old.part and not parts & {(old.id, old.part), (old.id, "")})]


def _not_repeated(done: Sequence[Line], new: Sequence[Line]) -> list[Line]:
    """Without ids, a line is repeated if its worker is at its location again, or if another is at that very time.

    A report that repeats some of a worker's lines also replaces those that lie between its times.
    """
    by_id, by_place, by_worker = defaultdict(list), defaultdict(list), defaultdict(list)
    for line in new:
        by_id[line.id].append(line)
        by_place[line.location.upper()].append(line)
        by_worker[line.worker.casefold()].append(line.ms or 0)

    def is_repeated(old: Line) -> bool:
        ms, worker = old.ms or 0, old.worker.casefold()
        if old.id and "" not in by_id:
            return any(_is_same_part(old, line) for line in by_id.get(old.id, ()))
        return any(
            line.ms == ms
            or ((line.worker.casefold() in (worker, "") or not worker) and abs((line.ms or 0) - ms) < MAX_PAUSE_MS)
            for line in by_place.get(old.location.upper(), ())
        )

    kept = [old for old in done if not is_repeated(old)]
    for worker, times in by_worker.items():
        own = [old for old in done if old.worker.casefold() == worker and min(times) <= (old.ms or 0) <= max(times)]
        if "" in by_id and (any(map(is_repeated, own)) or {old.ms for old in own} == set(times)):
            kept = [old for old in kept if old not in own]
    return kept


def _is_same_part(old: Line, line: Line) -> bool:
    """For two done lines with one id. Where only the new one names its part, the time has to tell."""
    if line.part and not old.part:
        return old.ms == line.ms
    return line.part in (old.part, "") and abs((old.ms or 0) - (line.ms or 0)) < NUMBER_REUSED_AFTER_MS


def reports_by_code(site: Site, codes: Sequence[str]) -> dict[str, list[JobReport]]:
    """In the order of the codes, and each job's in the order of its uploads."""
    reports = defaultdict(list)
    rows = JobPart.objects.filter(PUBLISHED, site=site, code__in=codes).order_by("upload_id")
    for code, lines, received in rows.values_list("code", "lines", "upload__created_at"):
        reports[code].append(JobReport([Line(*each) for each in lines], to_ms(received)))
    return {code: reports[code] for code in codes if code in reports}


def settle_jobs(site: Site, codes: Sequence[str], *, retimed: bool = False) -> Changes:
    """Rebuilds these jobs from their uploads, on the tags' clock. One that is the same as before keeps its id.

    So does one that is only `retimed`. Types ignore letter case, and keep the spelling that the site has.
    Returns, per worker, the times around the done jobs that came or went.
    """
    names, clock, changed, done_changed = WorkerLookup(site), WmsClock.of(site), [], False
    types = {name.casefold(): name for name in site.jobs.order_by().values_list("type", flat=True).distinct()}
    for first in range(0, len(codes), BATCH_CODES):
        batch = codes[first : first + BATCH_CODES]
        old = {_content(job): job for job in site.jobs.filter(code__in=batch)}
        reports = reports_by_code(site, batch)
        due = [job for code, own in reports.items() for job in _jobs(site, code, clock.corrected(merged(own)))]
        for job in due:
            job.type = types.setdefault(job.type.casefold(), job.type)
        new, detailed = [], []
        for job in due:
            if (same := old.pop(_content(job), None)) is None:
                new.append(job)
            elif same.stored_lines != job.stored_lines:
                if _clients_and_weights(same) != _clients_and_weights(job):
                    changed.append((same.worker_id, same.start, same.end))
                same.stored_lines = job.stored_lines
                detailed.append(same)
        Job.objects.bulk_update(detailed, ["stored_lines"], batch_size=200)
        done_changed |= any(job.end for job in (*old.values(), *new, *detailed))
        for job in new:
            job.worker_id = names.find(job.user, job.end or timezone.now(), BY_WMS_USER)
        if retimed:
            _hand_on_ids(old.values(), new)
        Job.objects.filter(pk__in=[job.pk for job in old.values()]).discard()
        Job.objects.bulk_create(new)
        changed += [(job.worker_id, job.start, job.end) for job in (*old.values(), *new)]
    if done_changed:
        Site.objects.filter(pk=site.pk).update(done_jobs_revision=F("done_jobs_revision") + 1)
    return _outdate_shifts(site, changed)


def _hand_on_ids(old: Iterable[Job], new: Iterable[Job]) -> None:
    ids = defaultdict(list)
    for job in old:
        ids[job.code, job.user].append(job.pk)
    for job in new:
        job.pk = own.pop(0) if (own := ids[job.code, job.user]) else None


def _clients_and_weights(job: Job) -> list[tuple[str, float | None]]:
    """The details that a shift's figures rest on."""
    return [(line.client, line.weight_kg) for line in job.lines]


def _content(job: Job) -> tuple:
    """A done job's is without its lines' details, which an upload may add later."""
    lines = (tuple(line[:JOB_FIELDS] if job.end else line) for line in job.stored_lines)
    return job.code, job.user, job.type, job.date_only, *lines


def _jobs(site: Site, code: str, lines: Sequence[Line]) -> Iterator[Job]:
    sessions: list[list[Line]] = []
    latest: dict[tuple[str, bool, bool], list[Line]] = {}
    for line in lines:
        key = (line.worker.casefold(), True, line.date_only) if line.ms else ("", False, False)
        if key not in latest or (line.ms or 0) - (latest[key][-1].ms or 0) > MAX_PAUSE_MS:
            sessions.append([])
            latest[key] = sessions[-1]
        latest[key].append(line)
    for own in sessions:
        times = [ms for line in own for ms in (line.start_ms, line.ms) if ms]
        yield Job(
            site=site,
            code=code,
            user=own[0].worker,
            type=own[0].type,
            start=from_ms(min(times)) if times else None,
            end=from_ms(max(times)) if times else None,
            date_only=own[0].date_only,
            line_count=len(own),
            stored_lines=[line.in_job for line in own],
        )


def match_workers_again(site: Site) -> None:
    """After ids or aliases have changed. The caller has locked the site."""
    if site.jobs_matched_at == site.names_revision:
        return
    names, now, changed, moved = WorkerLookup(site), timezone.now(), [], defaultdict(list)
    for pk, user, before, start, end in (
        site.jobs.exclude(user="").values_list("pk", "user", "worker", "start", "end").iterator()
    ):
        if (worker_id := names.find(user, end or now, BY_WMS_USER)) != before:
            changed += [(before, start, end), (worker_id, start, end)]
            moved[worker_id].append(pk)
    for worker_id, ids in moved.items():
        for first in range(0, len(ids), BATCH_CODES):
            Job.objects.filter(pk__in=ids[first : first + BATCH_CODES]).update(worker=worker_id)
    _outdate_shifts(site, changed)
    Site.objects.filter(pk=site.pk).update(jobs_matched_at=site.names_revision)


def _outdate_shifts(site: Site, jobs: Collection[tuple]) -> Changes:
    """Each job is a worker's id, a start and an end."""
    periods = defaultdict(list)
    for worker_id, start, end in jobs:
        if worker_id and end:
            periods[worker_id].append(Period.between(start, end).padded(SHIFT_MARGIN))
    for worker_id, own in periods.items():
        shifts = site.shifts.filter(overlapping(Period.around(own)), worker=worker_id)
        shifts.changed(Cause.JOBS)
    return periods


def shifts_with_lines(site: Site, period: Period) -> QuerySet[Shift]:
    """Those that have figures of jobs. A shift's first jobs add to it, and change nothing that was said of it."""
    return site.shifts.filter(overlapping(period), work__lines__gt=0)


def note_changed_jobs(site: Site, changes: Changes) -> None:
    """Counts the shifts whose figures of jobs change, given what `settle_jobs` returned."""
    if not changes:
        return
    around = Period.around(period for own in changes.values() for period in own)
    shifts = stints(shifts_with_lines(site, around).filter(worker__in=changes))
    ids = [each.pk for each in shifts if any(each.period & period for period in changes[each.worker_id])]
    for first in range(0, len(ids), BATCH_CODES):
        note_changed(Shift.objects.filter(pk__in=ids[first : first + BATCH_CODES]))
