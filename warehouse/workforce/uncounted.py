"""Time in which a tag moved about, and which is in nobody's shift: overtime to accept, or unclaimed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from django.db.models import Max
from django.utils import timezone

from warehouse.periods import Period, from_ms, joined, total_s
from warehouse.phones.models import Purpose, Recording
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.traces import activity
from warehouse.traces.models import Tag, TagHour
from warehouse.workforce.inference import MIN_REST
from warehouse.workforce.models import Correction, Dismissal, Shift, Worker, overlapping
from warehouse.workforce.stand_ins import STANDING_IN, has_roster
from warehouse.workforce.wearing import Stint, assignments_during, stints, worn_tags

MIN_LENGTH = timedelta(minutes=12)  # people put their tag on a little before the shift
MIN_MOVING_S = 300
MAX_GAP, MAX_EDGE_GAP = timedelta(minutes=45), timedelta(minutes=10)
MAX_DAYS, USUAL_DAYS, MAX_WORKER_DAYS = 31, 8, 3000  # a week's last night ends on the eighth day
LIKELY_OVERLAP = 0.5


@dataclass
class Uncounted:
    """With a `shift` it is overtime. Else `candidates` were at work without a tag then, the best fit first.

    One without a tag is of a phone's recording. `cancelled_for` had the tag, in a shift that was cancelled.
    """

    tag: Tag | None
    period: Period
    moving_s: float | None
    shift: Shift | None = None
    candidates: list[Worker] = field(default_factory=list)
    likely: Worker | None = None
    cancelled_for: Worker | None = None


def days_to_review(viewer: Viewer, first: date | None, last: date | None) -> tuple[date, date]:
    """The first and last day to review: at most a month, less on a large site, and by default the latest week."""
    if last is None:
        hour = TagHour.objects.filter(site=viewer.site).aggregate(last=Max("hour"))["last"]
        last = viewer.site.local_date(from_ms(hour * 3_600_000) if hour else timezone.now())
    max_days = min(
        MAX_DAYS, max(USUAL_DAYS, MAX_WORKER_DAYS // (viewer.site.workers.filter(left_on=None).count() or 1))
    )
    return max(first or last - timedelta(days=USUAL_DAYS - 1), last - timedelta(days=max_days - 1)), last


def uncounted(viewer: Viewer, first: date, last: date, *, dismissed: bool = False) -> list[Uncounted]:
    """What starts on those days, the latest first: that which waits for a decision, or else that which was `dismissed`.

    Those who see only some shifts get only those shifts' overtime.
    """
    site, days = viewer.site, viewer.site.days(first, last)
    around = days.padded(timedelta(days=1))
    hours = activity.in_period(TagHour.objects.filter(site=site, tag__kind=Tag.Kind.WORN), around)
    dismissals = _Dismissals(site, around, wanted=dismissed)
    if dismissed and not dismissals.periods:
        return []
    crew = _Crew(site, around)
    parts = {
        tag_id: dismissals.select([part for each in spans for part in each.without(crew.counted[tag_id])], tag_id)
        for tag_id, spans in activity.in_use(hours, MAX_GAP).items()
    }
    tags = site.tags.in_bulk([tag_id for tag_id, own in parts.items() if own])
    moving, docks = (activity.marked(hours.filter(tag__in=tags), name) for name in ("moving", "docks"))
    found = []
    for tag_id, tag in tags.items():
        edges = [
            *(dock.end for dock in docks[tag_id]),
            *(edge for each in crew.held[tag_id] for edge in (each.period.start, each.period.end)),
        ]
        for part in (piece for whole in parts[tag_id] for piece in whole.split(edges)):
            moves = [each & part for each in moving[tag_id] if each & part]
            if total_s(moves) >= MIN_MOVING_S and (active := Period.around(moves)).length >= MIN_LENGTH:
                shift = crew.shift_beside(tag_id, part, docks[tag_id])
                if shift and part.start < shift.start:
                    part = Period(active.start, part.end)
                elif shift:
                    part = Period(part.start, active.end)
                if days.start <= part.start < days.end:
                    found.append(Uncounted(tag, part, total_s(moves), shift))
    recordings = Recording.objects.filter(overlapping(around), site=site, purpose=Purpose.SHIFT).defer("data")
    found += [each for each in crew.by_phone(recordings, dismissals) if days.start <= each.period.start < days.end]
    if not viewer.totals_only:
        crew.suggest([each for each in found if not each.shift])
    seen = viewer.sees(Shift).select_related("worker").in_bulk([each.shift.pk for each in found if each.shift])
    found = [
        replace(each, shift=each.shift and seen[each.shift.pk])
        for each in found
        if (each.shift.pk in seen if each.shift else viewer.sees_tags)
    ]

    def order(each: Uncounted) -> tuple[Period, str]:
        # Tags are often handed out in the order of the staff list.
        return each.period, each.shift.worker.shown_code if each.shift and site.has_pseudonyms else str(each.tag)

    return sorted(found, key=order, reverse=True)


class _Dismissals:
    def __init__(self, site: Site, period: Period, *, wanted: bool) -> None:
        self._wanted = wanted
        self.periods: dict[tuple[int | None, int | None], list[Period]] = defaultdict(list)  # by tag and worker
        for each in Dismissal.objects.filter(overlapping(period), site=site):
            self.periods[each.tag_id, each.worker_id].append(each.period)

    def select(self, stretches: list[Period], tag_id: int | None = None, worker_id: int | None = None) -> list[Period]:
        """The dismissed parts if those are wanted, and else the others. Any that is too short to list is left out."""
        own = joined(self.periods.get((tag_id, worker_id), []))
        if self._wanted:
            parts = [stretch & each for stretch in stretches for each in own]
        else:
            parts = [part for stretch in stretches for part in stretch.without(own)]
        return [part for part in parts if part.length >= MIN_LENGTH]


class _Crew:
    def __init__(self, site: Site, period: Period) -> None:
        self._workers = site.workers.in_bulk()
        self.held: dict[int, list[Stint]] = defaultdict(list)
        self.counted: dict[int, list[Period]] = defaultdict(list)
        self._cancelled = list(Correction.objects.filter(overlapping(period), site=site, cancelled=True))
        self._worn_in: dict[int, list[tuple[Stint, Period]]] = defaultdict(list)
        self._shifts: dict[int, list[Stint]] = defaultdict(list)
        self._tagless: list[tuple[Stint, Period]] = []
        by_worker = defaultdict(list)
        assignments, shifts = assignments_during(period).filter(site=site), site.shifts.filter(overlapping(period))
        if has_roster(site):  # a tag that stands in was probably worn by someone in it
            assignments, shifts = assignments.exclude(STANDING_IN), shifts.exclude(STANDING_IN)
        for assignment in stints(assignments):
            by_worker[assignment.worker_id].append(assignment)
            self.held[assignment.tag_id].append(assignment)
        worn = {worker_id: worn_tags(own, period) for worker_id, own in by_worker.items()}
        for shift in stints(shifts):
            self._shifts[shift.worker_id].append(shift)
            hours = shift.period
            own = [
                (tag_id, part & hours)
                for tag_id, part in worn.get(shift.worker_id, [])
                if part.start < hours.end and hours.start < part.end
            ]
            for tag_id, part in own:
                self.counted[tag_id].append(part)
                self._worn_in[tag_id].append((shift, part))
            self._tagless += [
                (shift, part) for part in hours.without(part for _, part in own) if part.length >= MIN_LENGTH
            ]

    def shift_beside(self, tag_id: int, part: Period, docks: list[Period]) -> Shift | None:
        """The nearest shift of whoever has the tag; or the one that it was worn in a moment ago, or is about to be."""
        if holder := next((each.worker_id for each in self.held[tag_id] if each.period & part), None):
            near = [(shift, shift.period) for shift in self._shifts[holder] if not shift.period & part]
            within = MIN_REST
        else:
            near = [
                (shift, worn)
                for shift, worn in self._worn_in[tag_id]
                if part.length <= MIN_REST and not shift.period & part
            ]
            within = MAX_EDGE_GAP
        gaps = [
            (Period(*sorted([max(part.start, worn.start), min(part.end, worn.end)])), shift) for shift, worn in near
        ]
        gaps = [
            (gap, shift)
            for gap, shift in gaps
            if gap.length <= within and (holder or not any(gap.start <= dock.end <= gap.end for dock in docks))
        ]
        gaps = [(gap, shift) for gap, shift in gaps if not self._workers[shift.worker_id].is_stand_in]
        return _stub(min(gaps, key=lambda each: each[0].length)[1]) if gaps else None

    def by_phone(self, recordings: Iterable[Recording], dismissals: _Dismissals) -> Iterator[Uncounted]:
        """A recording of a shift that runs on beyond it, where no tag tells the same."""
        for record in recordings:
            whole, own = record.period, self._shifts[record.worker_id]
            assert whole
            tagged = [each.period for held in self.held.values() for each in held if each.worker_id == record.worker_id]
            outside = whole.without([*(shift.period for shift in own), *tagged])
            for part in dismissals.select(outside, worker_id=record.worker_id):
                beside = [shift for shift in own if part.start == shift.period.end or part.end == shift.period.start]
                if beside:
                    yield Uncounted(None, part, None, _stub(beside[0]))

    def suggest(self, unclaimed: list[Uncounted]) -> None:
        """Someone is the likely wearer only if they alone fit this tag, and this tag alone fits them."""
        fits = [list(self._fitting(each.period)) for each in unclaimed]
        wanted: dict[Stint, list[Period]] = defaultdict(list)
        for each, own in zip(unclaimed, fits, strict=True):
            best = sorted(own, key=lambda fit: (-fit[0], self._workers[fit[1].worker_id].shown_code))
            each.candidates = [self._workers[shift.worker_id] for _, shift in best]
            for _, shift in own:
                wanted[shift].append(each.period)
        for each, own in zip(unclaimed, fits, strict=True):
            if len(own) == 1 and sum(bool(each.period & other) for other in wanted[own[0][1]]) == 1:
                each.likely = each.candidates[0]
            held = self.held[each.tag.pk if each.tag else 0]
            if holder := next((one.worker_id for one in held if one.period & each.period), None):
                each.likely, each.candidates = self._workers[holder], []
                if any(one.worker_id == holder and one.period & each.period for one in self._cancelled):
                    each.likely, each.cancelled_for = None, each.likely

    def _fitting(self, period: Period) -> Iterator[tuple[float, Stint]]:
        for shift, free in self._tagless:
            if (shared := (free & period).length) >= LIKELY_OVERLAP * period.length:
                yield shared / Period.around([free, period]).length, shift


def _stub(shift: Stint) -> Shift:
    """A Shift with only its id and start. Only those that the viewer sees are later read whole."""
    return Shift(pk=shift.pk, start=shift.period.start)
