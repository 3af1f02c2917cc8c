"""Accepted findings that rested in part on an upload which was undone, once the rest has been read again."""

import numpy as np

from analytics.alignment import decisions
from analytics.alignment.effects.layout import lay_out_learnt_places
from analytics.alignment.models import OF_FLOORS, Finding
from analytics.alignment.proposals.layout import LearntLayout
from analytics.alignment.proposals.places import SAME_BIN_M, FloorPlaces, Places
from warehouse.sites.models import Site
from warehouse.traces.frames import Frames
from warehouse.workforce.changes import changing

Kind, State = Finding.Kind, Finding.State


def revise_accepted(site: Site, places: Places, sources: dict[str, list[int]]) -> None:
    """Each keeps what the remaining `sources` bear out, and goes if that is nothing."""
    undone = set(site.uploads.filter(undone_at__isnull=False).values_list("pk", flat=True))
    applied = site.findings.filter(kind__in=OF_FLOORS, state=State.APPLIED)
    ids = [pk for pk, before in applied.values_list("pk", "sources") if any(map(undone.intersection, before.values()))]
    if not ids:
        return
    with changing(site, "Accepted places were learnt again"):
        unfounded = []
        for finding in applied.filter(pk__in=ids).select_related("floor__site"):
            if not _revise(finding, places):
                unfounded.append(finding)
                continue
            finding.sources = {kind: sources[kind] for kind in finding.sources}
            finding.save()
            if change_id := finding.layout_change_id:
                site.layout_changes.filter(pk=change_id).update(summary=finding.summary_as_change)
        decisions.take_back(site, unfounded)
        lay_out_learnt_places(site)


def _revise(finding: Finding, places: Places) -> bool:
    """Whether anything of it is left. A frame or a scale that no longer fits is offered anew by the run."""
    own = places.floors.get(finding.its_floor.pk, FloorPlaces())
    if not own.bins:
        return False
    if finding.kind in (Kind.FRAME, Kind.SCALE):
        return True
    if finding.kind == Kind.MISPLACED_BIN:
        if not (place := own.bins.get(finding.subject.upper())) or not place.agreeing:
            return False
        onto_map = Frames.of(finding.site_id).onto_map(finding.its_floor.pk)
        at_m = onto_map(np.array(complex(place.x_m, place.y_m)) / places.metres_per_unit)
        return abs(at_m - complex(*finding.change["place"][2:])) <= SAME_BIN_M
    if revised := LearntLayout(finding.its_floor, places).as_now(finding):
        for name in "summary", "grounds", "evidence", "change":
            setattr(finding, name, getattr(revised, name))
    return revised is not None
