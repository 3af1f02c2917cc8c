"""The run that reads the days which are new or changed, and brings a site's findings up to date.

It reads and computes outside any transaction. If more days wait than it should hold, it asks for another run.
"""

import numpy as np

from analytics.alignment import decisions
from analytics.alignment.effects.clock import apply_clock
from analytics.alignment.effects.layout import learnt_changes
from analytics.alignment.inputs import FIRST_RUN_DAYS, Day, Window, days_with_data, first_day_to_read, next_days
from analytics.alignment.models import LEARNT_LAYOUT, NO_INPUTS, OF_FLOORS, UNDECIDED, Finding, SiteAlignment
from analytics.alignment.people import personal_findings
from analytics.alignment.proposals.clock import update_clock
from analytics.alignment.proposals.frames import MapFit, frame_shift
from analytics.alignment.proposals.layout import LayoutGaps
from analytics.alignment.proposals.places import FloorPlaces, Places
from analytics.alignment.proposals.storing import replace_findings
from analytics.alignment.proposals.wearers import judged_again, store_wearers, wearer_findings
from analytics.alignment.revising import revise_accepted
from analytics.alignment.upkeep import READ, follow_site, has_inputs, inputs_digest, request_alignment
from mlcore.alignment import Alignment, align
from warehouse.audit.models import Entry
from warehouse.audit.recording import write
from warehouse.jobs.clock import WmsClock
from warehouse.jobs.locations import location_map
from warehouse.jobs.retiming import retime_jobs
from warehouse.runs.execution import Outcome
from warehouse.runs.lease import Lease
from warehouse.runs.queue import request_analysis
from warehouse.sites.models import Site
from warehouse.traces.frames import Frames
from warehouse.uploads.models import Upload

Kind, State = Finding.Kind, Finding.State
NO_COMMON_DAY = "The positions that are kept and the jobs are from different days."
OUTCOME = ["first_day", "last_day", "lines", "explained", "reason"]


def run_alignment(lease: Lease) -> Outcome:
    site = lease.run.site
    with lease.writing():
        alignment, _ = SiteAlignment.objects.get_or_create(site=site)
        follow_site(site, alignment)
        digest, sources = inputs_digest(site), _uploads(site)
    retime_jobs(lease)
    days = days_with_data(site)
    _begin(lease, alignment, days, sources)
    if chosen := next_days(days, alignment.days):
        _read_days(lease, alignment, chosen, {kind: sources[kind] for kind in READ})
    places, is_complete = Places.read(alignment.places), not next_days(days, alignment.days)
    if is_complete:
        with lease.writing():
            revise_accepted(site, places, sources)
    _propose_for_floors(lease, places, sources)
    outdated = list(judged_again(site))
    with lease.writing():
        for finding in outdated:
            waiting = site.findings.filter(pk=finding.pk, state__in=UNDECIDED)
            waiting.update(state=finding.state, conflict=finding.conflict)
        SiteAlignment.objects.filter(site=site).update(digest=digest if is_complete else "")
        if is_complete:
            _accept_nightly(site)
        request_alignment(site, lease.run.reason)
    waiting_count = site.findings.filter(state__in=(State.OPEN, State.REVIEW)).count()
    return Outcome(alignment.reason or f"Findings that wait for a decision: {waiting_count:,}")


def _uploads(site: Site) -> dict[str, list[int]]:
    in_force = site.uploads.in_force().order_by("pk").values_list("pk", flat=True)
    return {kind: list(in_force.filter(kind=kind)) for kind in (*READ, Upload.Kind.LOCATIONS)}


def _begin(lease: Lease, alignment: SiteAlignment, days: list[Day], sources: dict[str, list[int]]) -> None:
    """Nothing tells which upload a place was learnt from, so all is read again once one of them is undone.

    What was learnt from days that are not read again stays.
    """
    uploads = [pk for kind in READ for pk in sources[kind]]
    starts_over = not alignment.uploads or not set(alignment.uploads) <= set(uploads)
    if starts_over:
        places = Places.read(alignment.places)
        places.forget_since(first_day_to_read(lease.run.site, days) if has_inputs(lease.run.site) else "")
        alignment.places, alignment.days = places.stored(), {day.key: day.stamp for day in days[:-FIRST_RUN_DAYS]}
        alignment.first_day, alignment.last_day, alignment.lines, alignment.explained = None, None, 0, 0
    if not alignment.last_day:
        alignment.reason = NO_COMMON_DAY if has_inputs(lease.run.site) else NO_INPUTS
    alignment.uploads = uploads
    with lease.writing():
        if starts_over:
            personal_findings(lease.run.site).filter(state__in=UNDECIDED).delete()
        alignment.save(update_fields=["places", "days", "uploads", *OUTCOME])


def _read_days(lease: Lease, alignment: SiteAlignment, days: list[Day], sources: dict[str, list[int]]) -> None:
    site, places = lease.run.site, Places.read(alignment.places)
    window = Window(site, days)
    confirmations = window.confirmations()
    found = align(window.traces(lambda share: lease.report(0.6 * share)), confirmations, unit=places.unit)
    lease.report(0.9)
    _note_outcome(alignment, window, found, np.asarray(confirmations.t_s))
    shifts = _learn_places(window, found, places)
    alignment.places = places.stored()
    alignment.days |= {day.key: day.stamp for day in days}
    job_uploads = window.job_uploads(confirmations, found)
    with lease.writing():
        store_wearers(window, wearer_findings(window, found, sources, job_uploads))
        _store_shifts(window, shifts, sources)
        if found.clock:
            _store_clock(update_clock(window, found.clock), sources)
        alignment.save(update_fields=["places", "days", *OUTCOME])
    retime_jobs(lease)


def _note_outcome(alignment: SiteAlignment, window: Window, found: Alignment, stated_s: np.ndarray) -> None:
    """The page tells of the latest days that were read."""
    if alignment.last_day and alignment.last_day > window.dates[-1] and not alignment.reason:
        return
    alignment.first_day, alignment.last_day = window.dates[0], window.dates[-1]
    alignment.explained, alignment.reason = found.explained, found.reason
    # Lines of the days around are read too, lest the clock be far off.
    alignment.lines = int(window.contains(found.clock.on_tags_clock(stated_s)).sum()) if found.clock else found.lines


def _learn_places(window: Window, found: Alignment, places: Places) -> dict[int, Finding | None]:
    """Returns, for each floor that was seen, the shift of its frame. A floor with one learns nothing."""
    shifts: dict[int, Finding | None] = {}
    for floor in window.site.floors.filter(pk__in={each.floor for each in found.bins}):
        places.unit = found.unit
        known = places.floors.setdefault(floor.pk, FloorPlaces())
        new = FloorPlaces.of(found, floor.pk, window.dates)
        shifts[floor.pk] = frame_shift(window, floor, places, new)
        if not shifts[floor.pk]:
            known.add(new)
    return shifts


def _store_shifts(window: Window, shifts: dict[int, Finding | None], sources: dict[str, list[int]]) -> None:
    """An alert keeps the day on which it began, and goes once a later day is as before."""
    for floor_id, shift in shifts.items():
        begun = window.site.findings.filter(
            kind=Kind.FRAME_SHIFT, floor=floor_id, start__lt=window.end, end__gt=window.start
        )
        if shift is None:
            begun.filter(state=State.OPEN).delete()
        elif not begun.exclude(state=State.APPLIED).exists():
            traces = {upload for own in window.trace_uploads().values() for upload, _ in own}
            shift.sources = sources | {Upload.Kind.TRACES: sorted(traces)}
            shift.save()


def _store_clock(finding: Finding, sources: dict[str, list[int]]) -> None:
    """A sure correction is applied without asking, since job figures are wrong without it."""
    site, state = finding.site, finding.state
    before = WmsClock.of(site)
    if state in (State.APPLIED, State.NOTED) or (state == State.OPEN and finding.sure):
        apply_clock(site, [finding])
        finding.state = State.NOTED if state == State.NOTED else State.APPLIED
    finding.sources = sources
    finding.save()
    if WmsClock.of(site) != before:
        write(site, Entry.Act.CHANGED, "correction of the WMS's clock", finding.summary, by=None, who="Footwork")
        request_analysis(site, "The WMS's clock was corrected")


def _propose_for_floors(lease: Lease, places: Places, sources: dict[str, list[int]]) -> None:
    site, proposals = lease.run.site, list[Finding]()
    entered, frames, digest = location_map(site, without=learnt_changes(site)), Frames.of(site.pk), inputs_digest(site)
    for floor in site.floors.filter(pk__in=places.floors).select_related("site"):
        proposals += MapFit(floor, places, entered, frames.onto_map(floor.pk)).findings()
        proposals += LayoutGaps(floor, places, entered).findings()
    for finding in proposals:
        finding.sources = {kind: sources[kind] for kind in (READ if finding.kind in LEARNT_LAYOUT else sources)}
    with lease.writing():
        if inputs_digest(site) == digest:  # otherwise someone has just decided something, and another run follows
            replace_findings(site.findings.filter(kind__in=OF_FLOORS), proposals)


def _accept_nightly(site: Site) -> None:
    alignment = SiteAlignment.objects.defer("places").get(site=site)
    if not alignment.is_night_due:
        return
    SiteAlignment.objects.filter(site=site).update(is_night_due=False)
    # Places that were learnt in a doubtful frame would not lie on the map.
    in_doubt = site.findings.filter(kind__in=(Kind.FRAME, Kind.FRAME_SHIFT), state__in=(State.OPEN, State.REVIEW))
    kinds = (Kind.WEARER, *(LEARNT_LAYOUT if alignment.accept_layout_nightly and not in_doubt.exists() else ()))
    if applied := decisions.accept_sure(site, link_people=alignment.accept_wearers_nightly, kinds=kinds):
        what = "nightly acceptance of findings"
        write(site, Entry.Act.CHANGED, what, decisions.in_words(applied), by=None, who="Footwork")
