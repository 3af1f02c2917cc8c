"""Keeping each shift's breakdown by hour and by client up to date.

It reads only a shift's series and its jobs' shares, so it also does the shifts whose positions have expired.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Coalesce

from analytics.allocation.models import JobShare, ShiftBreakdown
from analytics.allocation.weights import Handovers
from analytics.reporting.breakdown import AMOUNTS, Kind, Parts, as_text
from analytics.workload.empty_shifts import MIN_ALIKE
from analytics.workload.models import ShiftSeries
from mlcore.statuses import STEP_S, TRAVELLING, UNOBSERVED, WALKED, Status
from warehouse.bulk import copy_for_each
from warehouse.jobs.models import Line
from warehouse.periods import from_ms, to_ms
from warehouse.runs.helping import batches
from warehouse.runs.lease import Lease, OnProgress
from warehouse.sites.models import Site
from warehouse.workforce.inference import REACH
from warehouse.workforce.models import Shift

BATCH_SHIFTS, BATCH_EMPTY_SHIFTS = 50, 5000
STEP_MS = int(STEP_S * 1000)
QUARTER_MS = 900_000  # every time zone's hours begin with a quarter of UTC's
OF_TIME = ("distance_mm", "on_duty_ms", "observed_ms", "travel_ms")
OF_LINES = ("lines", "weighed_lines", "weight_g")
TIME_PLACES, LINE_PLACES = ([AMOUNTS.index(name) for name in names] for names in (OF_TIME, OF_LINES))


class _Share(NamedTuple):
    lines: list[Line]  # all of the job's, also those outside the shift
    amounts: Sequence[int]  # as in OF_TIME


def break_down_shifts(lease: Lease, watch: OnProgress) -> None:
    """Newest first."""
    site = lease.run.site
    handovers = Handovers(site)
    empty = _due(site).filter(result__has_data=False, work=None).order_by("-start", "id")
    for shifts in batches(lease, empty, BATCH_EMPTY_SHIFTS, lambda _: watch(0)):
        _break_down_alike(lease, shifts, site.zone)
    for shifts in batches(lease, _due(site).order_by("-start", "id"), BATCH_SHIFTS, watch):
        revisions = {pk: own for pk, *own in shifts.values_list("pk", "result__revision", "work__jobs_revision")}
        shares, found = _shares(revisions, handovers), []
        for series in ShiftSeries.objects.filter(pk__in=revisions):
            found.append(_breakdown(series, shares[series.pk], site.zone))
            found[-1].revision, found[-1].jobs_revision = revisions[series.pk]
        with lease.writing():
            kept = set(site.shifts.filter(pk__in=revisions).values_list("pk", flat=True))
            ShiftBreakdown.objects.filter(pk__in=kept).delete()
            ShiftBreakdown.objects.bulk_create(each for each in found if each.pk in kept)


def _break_down_alike(lease: Lease, shifts: QuerySet[Shift], zone: ZoneInfo) -> None:
    """Shifts without jobs have the same breakdown if they have the same series at the same local times."""
    groups = defaultdict(list)
    for pk, revision, start, statuses, steps in shifts.order_by().values_list(
        "pk", "result__revision", "series__start", "series__statuses", "series__steps"
    ):
        local = start.astimezone(zone)
        clocks_change = local.utcoffset() != (start + REACH).astimezone(zone).utcoffset()
        groups[revision, start if clocks_change else local.time(), bytes(statuses), bytes(steps)].append((pk, start))
    for (revision, _, statuses, steps), own in groups.items():
        if len(own) >= MIN_ALIKE:
            found = _breakdown(ShiftSeries(start=own[0][1], statuses=statuses, steps=steps), [], zone)
            found.revision, alike = revision, Shift.objects.filter(pk__in=[pk for pk, _ in own])
            with lease.writing():
                ShiftBreakdown.objects.filter(shift__in=alike).delete()
                copy_for_each(found, alike, shift="pk")


def _due(site: Site) -> QuerySet[Shift]:
    """A shift that has yet to be split into jobs again waits for that."""
    shifts = site.shifts.filter(
        Q(work=None) | Q(work__revision=F("result__revision")) | Q(frozen=True), series__isnull=False
    ).alias(read=Coalesce("breakdown__jobs_revision", -1), present=Coalesce("work__jobs_revision", -1))
    return shifts.exclude(breakdown__isnull=False, breakdown__revision=F("result__revision"), read=F("present"))


def _shares(shift_ids: Iterable[int], handovers: Handovers) -> dict[int, list[_Share]]:
    found = defaultdict(list)
    rows = JobShare.objects.filter(shift__in=shift_ids, job__isnull=False)
    for shift_id, stored, *amounts in rows.values_list("shift", "job__stored_lines", *OF_TIME):
        found[shift_id].append(_Share(handovers.weighed([*map(Line.of_job, stored)]), amounts))
    return found


def _breakdown(series: ShiftSeries, shares: list[_Share], zone: ZoneInfo) -> ShiftBreakdown:
    start_ms, status = to_ms(series.start), series.status
    within_ms = range(start_ms, start_ms + len(status) * STEP_MS)
    lines = [line for share in shares for line in share.lines if (line.ms or 0) in within_ms]
    on_duty = status != Status.OFF_DUTY
    steps = np.array(
        [
            np.where(np.isin(status, WALKED), series.step_mm, 0),
            STEP_MS * on_duty,
            STEP_MS * (on_duty & ~np.isin(status, UNOBSERVED)),
            STEP_MS * np.isin(status, TRAVELLING),
        ]
    )
    return ShiftBreakdown(
        shift_id=series.pk,
        **dict(zip(OF_LINES, _of_lines(lines), strict=True)),
        by_hour=as_text(_by_hour(steps, start_ms, lines, zone)),
        by_client=as_text(_by_client(steps.sum(1), within_ms, shares)),
    )


def _of_lines(lines: Sequence[Line]) -> tuple[int, int, int]:
    """The amounts in OF_LINES."""
    weights_g = [round(1000 * line.weight_kg) for line in lines if line.weight_kg is not None]
    return len(lines), len(weights_g), sum(weights_g)


def _by_hour(steps: np.ndarray, start_ms: int, lines: list[Line], zone: ZoneInfo) -> Parts:
    """`steps` has a row for each amount in OF_TIME. A line counts in the hour of its confirmation."""
    parts: dict[tuple[Kind, str], np.ndarray] = defaultdict(lambda: np.zeros(len(AMOUNTS), int))
    confirmed = defaultdict(list)
    for line in lines:
        step = ((line.ms or 0) - start_ms) // STEP_MS
        confirmed[(start_ms + step * STEP_MS) // QUARTER_MS].append(line)
    quarters, firsts = np.unique((start_ms + STEP_MS * np.arange(steps.shape[1])) // QUARTER_MS, return_index=True)
    for quarter, own in zip(quarters.tolist(), np.split(steps, firsts, axis=1)[1:], strict=True):
        part = parts[Kind.NAMED, f"{from_ms(quarter * QUARTER_MS).astimezone(zone):%H}"]
        part[TIME_PLACES] += own.sum(1)
        part[LINE_PLACES] += _of_lines(confirmed[quarter])
    return {key: part.tolist() for key, part in parts.items() if part.any()}


def _by_client(whole: np.ndarray, within_ms: range, shares: list[_Share]) -> Parts:
    """A job's walking and time go to its clients by their lines in this shift, or by all its lines if none is."""
    parts: dict[tuple[Kind, str], np.ndarray] = defaultdict(lambda: np.zeros(len(AMOUNTS), int))
    between = whole.copy()
    for share in shares:
        inside, by_client = [line for line in share.lines if (line.ms or 0) in within_ms], defaultdict(list)
        for line in inside or share.lines:
            by_client[line.client].append(line)
        counts = np.cumsum([0, *map(len, by_client.values())])
        divided = np.diff(np.outer(counts, share.amounts) // counts[-1], axis=0)
        for (client, lines), amounts in zip(by_client.items(), divided, strict=True):
            part = parts[Kind.NAMED if client else Kind.NO_CLIENT, client]
            part[TIME_PLACES] += amounts
            part[LINE_PLACES] += _of_lines(lines if inside else [])
        between -= share.amounts
    parts[Kind.BETWEEN_JOBS, ""][TIME_PLACES] = between
    return {key: part.tolist() for key, part in parts.items() if part.any()}
