"""Recording, editing and deleting a change."""

from collections.abc import Sequence

from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Q, QuerySet

from analytics.proof.forecasts import ProposedSwaps
from analytics.proof.models import Change, Result
from analytics.proof.windows import SIDE
from warehouse.jobs.locations import location_history
from warehouse.readers.problems import some_of
from warehouse.runs.queue import request_analysis
from warehouse.sites.access import STAFF, Viewer
from warehouse.web.editing import locked

MAX_SWAPS = 5000


def changes_seen_by(viewer: Viewer) -> QuerySet[Change]:
    changes = viewer.sees(Change).select_related("team")
    return changes if viewer.team_ids is None else changes.filter(Q(team=None) | Q(team__in=viewer.team_ids))


def may_edit(viewer: Viewer, change: Change) -> bool:
    """A manager of some teams keeps to changes of those."""
    return viewer.may(STAFF) and (viewer.team_ids is None or change.team_id in viewer.team_ids)


def save_change(viewer: Viewer, change: Change) -> None:
    with locked(viewer.site):
        stored = viewer.site.changes.filter(pk=change.pk).first()
        if stored:
            _require_editable(viewer, stored)
        if not may_edit(viewer, change):
            raise ValidationError({"team": "Choose one of your teams."})
        if not stored or stored.swaps != change.swaps:
            change.swaps = _on_the_map(viewer, change.swaps)
            _forecast_what_was_done(change)
        _refuse_repeat(change)
        change.inputs = stored.inputs if stored else ""
        change.save()
        if not stored or (stored.date, stored.team_id, stored.swaps) != (change.date, change.team_id, change.swaps):
            _estimate_again(change, stored or change)


def delete_change(viewer: Viewer, change: Change) -> None:
    with locked(viewer.site):
        _require_editable(viewer, change)
        _estimate_again(change)
        change.delete()


def _require_editable(viewer: Viewer, change: Change) -> None:
    if not may_edit(viewer, change):
        raise PermissionDenied("This change is the whole site's, so only a manager of all teams can alter it.")


def _on_the_map(viewer: Viewer, swaps: Sequence[Sequence[str]]) -> list[list[str]]:
    """The swaps, spelled as the map has them. A site without a map may name any location."""
    if len(swaps) > MAX_SWAPS:
        raise ValidationError({"swaps": f"A change has at most {MAX_SWAPS:,} swaps."})
    if same := {one for one, other in swaps if one.upper() == other.upper()}:
        raise ValidationError({"swaps": f"A bin cannot be swapped with itself: {some_of(same)}."})
    known = dict(location_history(viewer.site).select("key", "location").iter_rows()) if swaps else {}
    if known and (unknown := {code for pair in swaps for code in pair if code.upper() not in known}):
        raise ValidationError({"swaps": f"These locations are not on the map: {some_of(unknown)}."})
    return [[known.get(code.upper(), code) for code in pair] for pair in swaps]


def _forecast_what_was_done(change: Change) -> None:
    """Swaps that were taken off a proposal's list take their part of the forecast with them."""
    if change.proposed_swaps:
        proposed = ProposedSwaps(**change.proposed_swaps)
        if not change.swaps and not any(proposed.with_none):
            raise ValidationError({"swaps": "List the swaps that were done."})
        change.set_forecast(proposed.forecast(change.swaps))


def _refuse_repeat(change: Change) -> None:
    """A swap that is recorded twice would be taken to have been undone."""
    others = change.site.changes.exclude(pk=change.pk)
    if others.filter(date=change.date, team=change.team, name__iexact=change.name).exists():
        raise ValidationError({"name": "This change is already recorded for that date."})
    alike = Q(date=change.date)
    if change.proposal:
        alike |= Q(date__range=(change.date - SIDE, change.date + SIDE)) & ~Q(proposal="")
    recorded = {frozenset(pair) for swaps in others.filter(alike).values_list("swaps", flat=True) for pair in swaps}
    if repeated := {" with ".join(pair) for pair in change.swaps if frozenset(pair) in recorded}:
        raise ValidationError({"swaps": f"Another change already has these swaps: {some_of(repeated)}."})


def _estimate_again(*versions: Change) -> None:
    """Also for the changes whose windows these dates may cut."""
    site = versions[0].site
    for version in versions:
        near = site.changes.filter(date__range=(version.date - SIDE, version.date + SIDE))
        Result.objects.filter(change__in=near).delete()
        near.update(inputs="")
    request_analysis(site, "A change was recorded, edited or deleted")
