"""What each analysis does first: it keeps accepted findings in step with the site, and asks for a run if one is due."""

import hashlib

from django.db.models import Exists, OuterRef, Q

from analytics.alignment import decisions
from analytics.alignment.effects.layout import lay_out_learnt_places
from analytics.alignment.effects.wearers import overruled_wearers
from analytics.alignment.models import LEARNT_LAYOUT, UNDER_WAY, Finding, SiteAlignment
from warehouse.jobs.retiming import retime_jobs
from warehouse.runs.execution import finish_imports, run_to_completion
from warehouse.runs.lease import Lease, OnProgress
from warehouse.runs.models import ACTIVE, Run
from warehouse.runs.queue import enqueue
from warehouse.sites.models import Site
from warehouse.traces.models import FrameCorrection, ScaleCorrection, TagHour
from warehouse.uploads.models import Upload
from warehouse.workforce.consequences import warn

Kind, State = Finding.Kind, Finding.State
READ = (Upload.Kind.TRACES, Upload.Kind.JOBS)
LEARNT_AGAIN = "Accepted bins and aisles are learnt again from the other files. Those that only this one gave go."
# What accepting wrote may be removed on its own page too.
TAKEN_BACK = Q(kind=Kind.WEARER, assignment=None) | Q(kind__in=(*LEARNT_LAYOUT, Kind.MISPLACED_BIN), layout_change=None)


def keep_findings_in_step(lease: Lease) -> None:
    site = lease.run.site
    decisions.finish_links(lease)
    with lease.writing():
        if alignment := SiteAlignment.objects.defer("places").filter(site=site).first():
            follow_site(site, alignment)
        if lease.run.night and alignment:
            SiteAlignment.objects.filter(site=site).update(is_night_due=True, digest="")
        request_alignment(site, lease.run.reason)
    retime_jobs(lease)


def follow_site(site: Site, alignment: SiteAlignment) -> None:
    """Call it with the site locked."""
    site.findings.filter(TAKEN_BACK, state=State.APPLIED).update(state=State.DECLINED)
    if alignment.digest != inputs_digest(site):  # a run may have stored findings of an upload that was just undone
        _take_back_unfounded(site)
    if overruled := overruled_wearers(site):
        decisions.withdraw(site, overruled, State.OPEN)
        decisions.apply(site, overruled)  # as far as what was entered leaves room
    if alignment.layout_revision != site.layout_revision:
        lay_out_learnt_places(site)


def take_back_findings_of(upload: Upload) -> None:
    """Part of undoing it, so that the action says what it does to measured shifts."""
    _take_back_unfounded(upload.site)
    sources = upload.site.findings.filter(kind__in=LEARNT_LAYOUT, state=State.APPLIED).values_list("sources", flat=True)
    if any(upload.pk in each.get(upload.kind, ()) for each in sources):
        warn(LEARNT_AGAIN)


def _take_back_unfounded(site: Site) -> None:
    if unfounded := _unfounded(site):
        decisions.take_back(site, unfounded)


def _unfounded(site: Site) -> list[Finding]:
    """Those of whose traces, jobs or map every upload has been undone, with no copy of it in force."""
    again = site.uploads.in_force().filter(live=False, sha256=OuterRef("sha256"), options=OuterRef("options"))
    if not (undone := set(site.uploads.filter(~Exists(again), undone_at__isnull=False).values_list("pk", flat=True))):
        return []
    sources = site.findings.exclude(kind=Kind.CLOCK, state=State.DECLINED).values_list("pk", "sources")
    ids = [pk for pk, by_kind in sources if any(own and undone.issuperset(own) for own in by_kind.values())]
    return list(site.findings.filter(pk__in=ids).exclude(decisions.EXPIRED_LINK))


def inputs_digest(site: Site) -> str:
    """It changes with all that findings depend on, but for live fixes and hand-outs, which wait for the night."""
    uploads = site.uploads.exclude(imported_at=None).filter(Q(live=False) | Q(undone_at__isnull=False))
    parts = [
        uploads.exclude(kind=Upload.Kind.RECORDINGS).values_list("pk", "undone_at"),
        Site.objects.filter(pk=site.pk).values_list("layout_revision", "names_revision"),
        *(table.objects.filter(site=site).values_list() for table in (FrameCorrection, ScaleCorrection)),
    ]
    return hashlib.sha256(repr([list(rows.order_by("pk")) for rows in parts]).encode()).hexdigest()


def request_alignment(site: Site, reason: str) -> Run | None:
    """None if the findings are current, or the site has never had both traces and done jobs."""
    digest = SiteAlignment.objects.filter(site=site).values_list("digest", flat=True).first()
    if digest == inputs_digest(site) if digest is not None else not has_inputs(site):
        return None
    queued = site.runs.filter(kind=Run.Kind.ALIGNMENT, state=Run.State.QUEUED).first()
    return queued or enqueue(site, Run.Kind.ALIGNMENT, reason)


def has_inputs(site: Site) -> bool:
    return site.jobs.exclude(end=None).exists() and TagHour.objects.filter(site=site).exists()


def is_aligning(site: Site) -> bool:
    """Whether findings are on their way."""
    active = site.runs.filter(state__in=ACTIVE)
    if active.filter(kind__in=(Run.Kind.IMPORT, Run.Kind.ALIGNMENT)).exists():
        return True
    if not active.filter(kind=Run.Kind.ANALYSIS).exists():
        return False
    digest = SiteAlignment.objects.filter(site=site).values_list("digest", flat=True).first()
    return site.findings.filter(state__in=UNDER_WAY).exists() or (has_inputs(site) and digest != inputs_digest(site))


def align_now(site: Site, reason: str, watch: OnProgress) -> Run | None:
    """Returns the last run once the findings are current, doing the work here unless a live process does."""
    finish_imports(site, watch)
    last = None
    while run := _active_run(site) or request_alignment(site, reason):
        last = run_to_completion(run, watch)
        if last.errors:
            break
    return last


def _active_run(site: Site) -> Run | None:
    return site.runs.filter(kind=Run.Kind.ALIGNMENT, state__in=ACTIVE).last()
