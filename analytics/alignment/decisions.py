"""Accepting findings, and undoing or dismissing them."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db.models import Count, Exists, Max, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from analytics.alignment.effects.clock import apply_clock, withdraw_clock
from analytics.alignment.effects.frames import apply_frames, apply_scales, withdraw_frames, withdraw_scales
from analytics.alignment.effects.layout import apply_places, lay_out_learnt_places, withdraw_places
from analytics.alignment.effects.wearers import UNCLAIMED, UNNAMED, apply_wearers, withdraw_wearers
from analytics.alignment.models import IN_EFFECT, LEARNT_LAYOUT, PERSONAL, Finding, SiteAlignment
from warehouse.periods import Period
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.workforce.changes import changing
from warehouse.workforce.consequences import note_may_change, warn
from warehouse.workforce.models import Shift, overlapping
from warehouse.workforce.stand_ins import STANDING_IN, counts_only_wearers

Kind, State = Finding.Kind, Finding.State
DECISION = ["state", "conflict", "change", "decided_at", "assignment", "layout_change", "frame"]
LINKS_PER_WRITE = 100
NEEDS_TRUE_MAP = "The scale is applied only once you confirm that the location map is in true units."
EXPIRED_STAYS = "A link whose positions have expired stays, like the figures of its shift."
# Undoing such a link would leave the figures with the worker, and give the tag a second, empty shift.
EXPIRED_LINK = Q(kind=Kind.WEARER, state__in=IN_EFFECT) & Exists(
    Shift.objects.filter(
        frozen=True, worker=OuterRef("assignment__worker"), start__lt=OuterRef("end"), end__gt=OuterRef("start")
    )
)


class Effect(NamedTuple):
    apply: Callable[[Site, Sequence[Finding]], None]
    withdraw: Callable[[Site, Sequence[Finding]], None]


EFFECTS: dict[str, Effect] = {
    Kind.CLOCK: Effect(apply_clock, withdraw_clock),
    Kind.FRAME: Effect(apply_frames, withdraw_frames),
    Kind.SCALE: Effect(apply_scales, withdraw_scales),
    Kind.FRAME_SHIFT: Effect(apply_frames, withdraw_frames),
    **dict.fromkeys((*LEARNT_LAYOUT, Kind.MISPLACED_BIN), Effect(apply_places, withdraw_places)),
    Kind.WEARER: Effect(apply_wearers, withdraw_wearers),
}


def sure_findings(site: Site) -> QuerySet[Finding]:
    """Those that accepting all would consider. Whatever was undone, or contradicts an entry, is not among them."""
    return site.findings.filter(state=State.OPEN, sure=True).exclude(kind=Kind.FRAME_SHIFT)


def undoable_findings(site: Site) -> QuerySet[Finding]:
    """Those that undoing all takes back. The clock's correction stays, since nobody had to accept it."""
    accepted = site.findings.filter(state__in=(State.APPLIED, State.ACCEPTING))
    return accepted.exclude(kind=Kind.CLOCK).exclude(EXPIRED_LINK)


def sure_counts(site: Site) -> dict[str, int]:
    """By kind."""
    return dict(sure_findings(site).order_by().values_list("kind").annotate(Count("pk")))


def accept_sure(
    site: Site, *, link_people: bool, map_is_true: bool = False, kinds: Collection[str] = tuple(Kind)
) -> list[Finding]:
    """Returns those that were applied, and the links that the next analysis makes."""
    left_out = [kind for kind, allowed in ((Kind.WEARER, link_people), (Kind.SCALE, map_is_true)) if not allowed]
    due = sure_findings(site).filter(kind__in=kinds).exclude(kind__in=left_out)
    if not due.exists():
        return []
    with changing(site, "Findings were accepted"):
        later = _postpone_links(site, due, State.ACCEPTING)
        if later.exists() and counts_only_wearers(site) and site.shifts.filter(STANDING_IN).exists():
            warn(UNCLAIMED)
        applied = apply(site, list(due))
    return [*applied, *later]


def accept(finding: Finding, *, map_is_true: bool = False) -> None:
    """One finding, even if it is not sure or was undone."""
    if finding.kind == Kind.SCALE and not map_is_true:
        raise ValidationError(NEEDS_TRUE_MAP)
    with changing(finding.site, "A finding was accepted"):
        _read_again(finding)
        if finding.state in (State.APPLIED, State.ACCEPTING):
            return
        if not (finding.can_be_accepted and apply(finding.site, [finding])):
            raise ValidationError(finding.conflict or "There is nothing to apply in this finding.")


def decline(finding: Finding) -> None:
    """Undoes an applied finding, and dismisses any other. It does not come back by itself."""
    with changing(finding.site, "A finding was undone"):
        _read_again(finding)
        if finding.state == State.NOTED:
            raise ValidationError("Nothing was applied for this finding, so there is nothing to undo.")
        if Finding.objects.filter(EXPIRED_LINK, pk=finding.pk).exists():
            raise ValidationError(EXPIRED_STAYS)
        if finding.kind == Kind.FRAME_SHIFT and finding.state == State.OPEN:
            # The new frame is then the right one, so the places are learnt afresh from these days on.
            _forget_places(finding)
        withdraw(finding.site, [finding], State.DECLINED)


def undo_all(site: Site) -> list[Finding]:
    """All that an admin accepted is open again."""
    with changing(site, "Findings were undone"):
        if site.findings.filter(EXPIRED_LINK).exists():
            warn(EXPIRED_STAYS)
        later = _postpone_links(site, undoable_findings(site), State.UNDOING)
        if later.exists():
            warn(UNNAMED)
        findings = list(undoable_findings(site))
        withdraw(site, findings, State.OPEN)
    return [*findings, *later]


def _postpone_links(site: Site, findings: QuerySet[Finding], state: str) -> QuerySet[Finding]:
    """Gives this state to the links among them if they are too many for one write, and returns those."""
    links, now = findings.filter(kind=Kind.WEARER), timezone.now()
    if links.count() <= LINKS_PER_WRITE:
        return links.none()
    period = Period.between(*links.aggregate(Min("start"), Max("end")).values())
    note_may_change(site.shifts.filter(overlapping(period)))
    links.update(state=state, decided_at=now)
    return site.findings.filter(kind=Kind.WEARER, decided_at=now).select_related("tag")


def finish_links(lease: Lease) -> None:
    """Makes and takes back the postponed links, in short writes between which others have their turn."""
    site = lease.run.site
    links = site.findings.filter(kind=Kind.WEARER).order_by("start", "id")
    while (undoing := links.filter(state=State.UNDOING)).exists():
        with lease.writing():
            some = links.filter(pk__in=list(undoing.values_list("pk", flat=True)[:LINKS_PER_WRITE]))
            some.filter(EXPIRED_LINK).update(state=State.APPLIED)
            withdraw(site, list(some.filter(state=State.UNDOING)), State.OPEN)
    while (accepting := links.filter(state=State.ACCEPTING)).exists():
        with lease.writing():
            apply(site, list(accepting[:LINKS_PER_WRITE]))


def apply(site: Site, findings: Sequence[Finding]) -> list[Finding]:
    """Returns those that could be. Call it with the site locked."""
    for kind, effect in EFFECTS.items():
        if own := [each for each in findings if each.kind == kind]:
            effect.apply(site, own)
    _record(site, findings)
    return [each for each in findings if each.state == State.APPLIED]


def withdraw(site: Site, findings: Sequence[Finding], state: str) -> None:
    """Takes back what those that are applied wrote, and gives all this state. Call it with the site locked."""
    for kind, effect in reversed(EFFECTS.items()):
        if own := [each for each in findings if each.kind == kind and each.state in IN_EFFECT]:
            effect.withdraw(site, own)
    for finding in findings:
        finding.state = state
    _record(site, findings)


def take_back(site: Site, findings: Sequence[Finding]) -> None:
    """Withdraws and deletes those that nothing bears out any more. Call it with the site locked."""
    withdraw(site, findings, State.OPEN)
    site.findings.filter(pk__in=[each.pk for each in findings]).delete()


def _record(site: Site, findings: Sequence[Finding]) -> None:
    now = timezone.now()
    for finding in findings:
        finding.decided_at = now
        finding.save(update_fields=DECISION)
    if any(each.kind not in PERSONAL for each in findings):
        lay_out_learnt_places(site)


def _read_again(finding: Finding) -> None:
    try:
        finding.refresh_from_db()
    except Finding.DoesNotExist:
        raise ValidationError("Newer data has replaced this finding meanwhile.") from None


def _forget_places(finding: Finding) -> None:
    alignment = SiteAlignment.objects.get(site=finding.site)
    alignment.places.get("floors", {}).pop(str(finding.floor_id), None)
    first_day = finding.site.local_date(finding.start).isoformat()
    alignment.days = {day: stamp for day, stamp in alignment.days.items() if day < first_day}
    alignment.digest = ""
    alignment.save(update_fields=["places", "days", "digest"])


def in_words(findings: Collection[Finding]) -> str:
    """For a notice and for the access log. It names nobody."""
    counts = Counter(each.kind for each in findings)
    parts = [Kind(kind).label.lower() for kind in Kind.values if counts[kind] and kind != Kind.WEARER]
    if links := counts[Kind.WEARER]:
        parts.append(f"{links:,} link{'' if links == 1 else 's'} of a tag to a person")
    return ", ".join(parts) or "nothing"


def choose_nightly(site: Site, choices: Mapping[str, bool]) -> str:
    """Sets those of NIGHTLY that are given. Returns what now holds, in words."""
    alignment, _ = SiteAlignment.objects.update_or_create(site=site, defaults=choices)
    allowed = (
        (alignment.accept_layout_nightly, "new places"),
        (alignment.accept_wearers_nightly, "links of tags to people"),
    )
    return f"Accepted every night: {' and '.join(what for is_on, what in allowed if is_on) or 'nothing'}"
