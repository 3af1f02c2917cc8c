"""Tag assignments from findings. They fill only the time that nobody has spoken for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q

from analytics.alignment.models import Finding
from warehouse.periods import Period
from warehouse.sites.models import Site
from warehouse.traces.models import Tag
from warehouse.workforce.changes import add_assignments, names_changed, remove_assignments
from warehouse.workforce.consequences import warn
from warehouse.workforce.models import Assignment, Dismissal, Worker, overlapping
from warehouse.workforce.naming import BY_WMS_USER, WorkerLookup
from warehouse.workforce.people import forget_unmentioned_workers
from warehouse.workforce.reviewing import LONGEST_SWAP_S
from warehouse.workforce.shift_log import MEASURED
from warehouse.workforce.shifts import inputs_changed
from warehouse.workforce.stand_ins import STANDING_IN, confine_stand_ins, counts_only_wearers, settle_stand_ins
from warehouse.workforce.wearing import Stint, assignments_during, stints

LONGEST_SWAP = timedelta(seconds=LONGEST_SWAP_S)
UNCLAIMED = "Some of these tags were also worn by people who are not linked. That time is kept on Review, to be named."
UNNAMED = "The positions of shifts that lose their link are kept. They go by their tags again, or wait on Review."
SOMEONE_ELSES = (
    "The tag is assigned to someone else in that time. If that is the same person, give them this WMS user. "
    "Otherwise correct the assignment."
)


class Records:
    """What the site says of tags and people in the time of some findings."""

    def __init__(self, site: Site, findings: Sequence[Finding]) -> None:
        period = Period.around(each.period for each in findings)
        self.names = WorkerLookup(site)
        self._of_tag: dict[int | None, list[Stint]] = defaultdict(list)
        self._of_worker: dict[int | None, list[Stint]] = defaultdict(list)
        for stint in stints(assignments_during(period).filter(site=site).exclude(STANDING_IN)):
            self.add(stint)
        self._dismissed = defaultdict(list)
        for dismissal in Dismissal.objects.filter(overlapping(period), site=site):
            self._dismissed[dismissal.tag_id].append(dismissal.period)
        self._trucks = set(site.tags.exclude(kind=Tag.Kind.WORN).values_list("pk", flat=True))
        self._works_until = dict(site.workers.exclude(left_on=None).values_list("pk", "works_until"))

    def add(self, stint: Stint) -> None:
        self._of_tag[stint.tag_id].append(stint)
        self._of_worker[stint.worker_id].append(stint)

    def worker_id(self, finding: Finding) -> int | None:
        return self.names.find(finding.subject, finding.start, BY_WMS_USER)

    def free_time(self, finding: Finding) -> Period:
        """The longest part of its period in which the tag is nobody's."""
        parts = finding.period.without(each.period for each in self._of_tag[finding.tag_id])
        return max(parts, key=lambda part: part.length, default=Period(finding.start, finding.start))

    def judge(self, finding: Finding) -> None:
        """Sets its state to open, to review, or to noted if the site knows it already."""
        finding.conflict = next(self._conflicts(finding), "")
        if finding.conflict:
            finding.state = Finding.State.REVIEW
        elif self.free_time(finding).length < finding.period.length / 2:
            finding.state = Finding.State.NOTED
        else:
            finding.state = Finding.State.OPEN

    def _conflicts(self, finding: Finding) -> Iterator[str]:
        """These name nobody, so that erasing someone else leaves nothing behind here."""
        worker_id, tag_id = self.worker_id(finding), finding.tag_id

        def clashes(period: Period) -> bool:
            return (period & finding.period).length > min(LONGEST_SWAP, finding.period.length / 2)

        if tag_id in self._trucks:
            yield "The tag is set up as being on a truck."
        if worker_id in self._works_until and self._works_until[worker_id] <= finding.start:
            yield "This worker had left by then."
        if any(each.worker_id != worker_id and clashes(each.period) for each in self._of_tag[tag_id]):
            yield SOMEONE_ELSES
        if any(each.tag_id != tag_id and clashes(each.period) for each in self._of_worker[worker_id]):
            yield "This worker is assigned another tag in that time."
        if any(map(clashes, self._dismissed[tag_id])):
            yield "That time of the tag was dismissed on Review."


def apply_wearers(site: Site, findings: Sequence[Finding]) -> None:
    """Each is judged again first, and one that does not turn out open is left in its new state."""
    if not findings:
        return
    records, made, due = Records(site, findings), dict[str, int](), dict[Finding, Assignment]()
    for finding in findings:
        records.judge(finding)
        if finding.state != Finding.State.OPEN:
            continue
        user, free = finding.subject.casefold(), records.free_time(finding)
        if not (worker_id := records.worker_id(finding) or made.get(user)):
            worker_id = made[user] = site.workers.create(code=finding.subject, origin=Worker.Origin.IMPORTED).pk
        due[finding] = Assignment(
            site=site, worker_id=worker_id, tag_id=finding.tag_id, start=free.start, planned_end=free.end
        )
        records.add(Stint(0, worker_id, due[finding].tag_id, free))
    if made:
        names_changed(site)
    if counts_only_wearers(site) and _leaves_time_unclaimed(site, due.values()):
        warn(UNCLAIMED)
    # A finding says who had a pooled tag in one shift, and nothing of its other shifts.
    confine_stand_ins(site, {each.tag_id for each in due.values()})
    inputs_changed(site, add_assignments(list(due.values())))
    settle_stand_ins(site)
    for finding, assignment in due.items():
        finding.state, finding.assignment = Finding.State.APPLIED, assignment


def _leaves_time_unclaimed(site: Site, assignments: Iterable[Assignment]) -> bool:
    """Whether one of their tags stands in for a measured shift that none of them touches."""
    given = defaultdict(list)
    for each in assignments:
        given[each.tag_id].append(Period.between(each.start, each.planned_end))
    shifts = site.shifts.filter(MEASURED, STANDING_IN, frozen=False, worker__assignments__tag__in=given)
    return any(
        not any(Period.between(start, end) & period for period in given[tag_id])
        for tag_id, start, end in shifts.values_list("worker__assignments__tag", "start", "end")
    )


def withdraw_wearers(site: Site, findings: Sequence[Finding]) -> None:
    """A worker who was made for these goes too, unless anything else mentions them."""
    if not findings:
        return
    assignments = Assignment.objects.filter(pk__in=[each.assignment_id for each in findings if each.assignment_id])
    linked = assignments.filter(worker=OuterRef("worker"), start__lt=OuterRef("end"), end__gt=OuterRef("start"))
    if site.shifts.filter(MEASURED, Exists(linked), frozen=False).exists():
        warn(UNNAMED)
    inputs_changed(site, *remove_assignments(assignments))
    forget_unmentioned_workers(site)
    names_changed(site)
    for finding in findings:
        finding.assignment = None


def overruled_wearers(site: Site) -> list[Finding]:
    """Accepted ones that a later entry bears on: it has the tag or the worker then, or gives the user to another."""
    applied = site.findings.filter(kind=Finding.Kind.WEARER, state=Finding.State.APPLIED).exclude(assignment=None)
    start, end = OuterRef("assignment__start"), OuterRef("assignment__planned_end")
    # A hand-out ends the one before it, so an entry that began earlier now ends just where the finding begins.
    entered = Assignment.objects.filter(finding=None, start__lt=end, end__gte=start, planned_end__gt=start)
    entered = entered.filter(~Q(roster_entry__superseded=True), pk__gt=OuterRef("assignment"))
    same_tag, same_worker = Q(tag=OuterRef("tag")), Q(worker=OuterRef("assignment__worker"))
    bearing = applied.filter(
        Exists(entered.filter(same_tag, ~same_worker)) | Exists(entered.filter(same_worker, ~same_tag))
    )
    ids = set(bearing.values_list("pk", flat=True))
    if rows := list(applied.values_list("pk", "subject", "start", "assignment__worker")):
        names = WorkerLookup(site)
        ids |= {pk for pk, user, at, worker_id in rows if names.find(user, at, BY_WMS_USER) not in (worker_id, None)}
    return list(applied.filter(pk__in=ids))
