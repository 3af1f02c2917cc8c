"""Corrections of the traces' frame and scale."""

from collections.abc import Sequence

from analytics.alignment.effects.zones import move_zones, zones_of_the_traces
from analytics.alignment.models import Finding
from warehouse.floors.models import Zone
from warehouse.layouts.following import Followers, latest_follows
from warehouse.layouts.undoing import undo_change
from warehouse.sites.models import Site
from warehouse.traces.frames import Similarity
from warehouse.traces.models import FrameCorrection, ScaleCorrection
from warehouse.workforce.causes import Cause
from warehouse.workforce.consequences import warn
from warehouse.workforce.models import overlapping

PRIVATE_ZONES = (
    "Stored positions move, so some may come to lie in a private zone. To delete those, choose so under Privacy."
)


def apply_frames(site: Site, findings: Sequence[Finding]) -> None:
    for finding in findings:
        is_drift = finding.kind == Finding.Kind.FRAME_SHIFT
        if not is_drift:
            replaced = list(site.findings.filter(kind=finding.kind, floor=finding.floor, state=Finding.State.APPLIED))
            withdraw_frames(site, replaced)
            site.findings.filter(pk__in=[each.pk for each in replaced]).delete()
            _take_along(finding)
        finding.frame = FrameCorrection.objects.create(
            site=site,
            floor=finding.its_floor,
            is_drift=is_drift,
            start=finding.start,
            end=finding.end,
            metres_per_unit=finding.change.get("metres_per_unit", 1),
            **finding.change["similarity"],
        )
        finding.state = Finding.State.APPLIED
        _positions_moved(site, finding)


def _take_along(finding: Finding) -> None:
    """What people entered in the traces' own coordinates."""
    move = Similarity(**finding.change["similarity"])
    followers = Followers(finding.its_floor, move)
    followers.save()
    if latest_follows(followers.plans):
        warn("The floor plan lies under the traces, and moves with them.")
    if latest_follows(followers.layouts):
        warn("The anchors have the traces' coordinates, and move with them.")
    if zones := zones_of_the_traces(finding.its_floor, move):
        finding.change["zone_changes"] = move_zones(finding.its_floor, zones, move)
        warn("The zones that were drawn around the traces move with them.")


def withdraw_frames(site: Site, findings: Sequence[Finding]) -> None:
    for finding in findings:
        if finding.frame:
            finding.frame.delete()
        finding.frame = None
        for change in site.layout_changes.filter(pk__in=finding.change.pop("zone_changes", [])):
            undo_change(change)
        _positions_moved(site, finding)


def _positions_moved(site: Site, finding: Finding) -> None:
    site.shifts.filter(overlapping(finding.period)).changed(Cause.FIXES)
    zones = site.zone_versions.ever()
    if zones.filter(kind=Zone.Kind.CHARGER).exists():
        Site.objects.filter(pk=site.pk).update(parking_digest="")  # so that the next analysis judges parking again
    if (private := zones.filter(kind=Zone.Kind.PRIVATE)).exists():
        private.filter(past=Zone.Past.PURGED).update(past=Zone.Past.KEPT)
        warn(PRIVATE_ZONES)


def apply_scales(site: Site, findings: Sequence[Finding]) -> None:
    for finding in findings:
        site.findings.filter(kind=finding.kind, floor=finding.floor, state=Finding.State.APPLIED).delete()
        ScaleCorrection.objects.update_or_create(site=site, floor=finding.floor, defaults=finding.change)
        finding.state = Finding.State.APPLIED
        site.shifts.changed(Cause.FIXES)


def withdraw_scales(site: Site, findings: Sequence[Finding]) -> None:
    for finding in findings:
        ScaleCorrection.objects.filter(floor=finding.floor).delete()
        site.shifts.changed(Cause.FIXES)
