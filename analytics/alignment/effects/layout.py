"""Locations, drop-offs and aisles from findings, each as one change to the layout that holds for the past too.

A learnt place is kept in the traces' own frame. It follows the frame's correction, and gives way to what people enter.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from analytics.alignment.models import LEARNT_LAYOUT, Finding, SiteAlignment
from warehouse.floors.models import LINE, Aisle, LayoutChange, with_twin
from warehouse.jobs.locations import SCHEMA, location_history, sheet_of
from warehouse.jobs.models import LocationSheet
from warehouse.layouts.aisles import changing_aisles
from warehouse.layouts.dating import record_change, shifts_during
from warehouse.layouts.locations import changing_locations
from warehouse.layouts.undoing import undo_change
from warehouse.sites.models import Site
from warehouse.traces.frames import Frames, Similarity
from warehouse.validity import Validity
from warehouse.workforce.consequences import note_changed

FOR_THE_PAST_TOO = Validity(correct_past=True)


def learnt_changes(site: Site) -> list[int]:
    learnt = site.findings.filter(kind__in=LEARNT_LAYOUT, layout_change__isnull=False)
    return list(learnt.values_list("layout_change", flat=True))


def apply_places(site: Site, findings: Sequence[Finding]) -> None:
    for finding in findings:
        kind = LayoutChange.Kind.AISLES if finding.kind == Finding.Kind.AISLES else LayoutChange.Kind.LOCATIONS
        finding.layout_change = record_change(site, kind, finding.summary_as_change, FOR_THE_PAST_TOO)
        finding.state = Finding.State.APPLIED
        finding.save()
    if moved := [each for each in findings if each.kind == Finding.Kind.MISPLACED_BIN]:
        with changing_locations(site) as periods:
            for finding in moved:
                _write_sheet(finding, pl.DataFrame([finding.change["place"]], SCHEMA, orient="row"))
        note_changed(shifts_during(site, LayoutChange.Kind.LOCATIONS, periods))


def withdraw_places(site: Site, findings: Sequence[Finding]) -> None:
    for finding in findings:
        if finding.layout_change:
            undo_change(finding.layout_change)
            finding.layout_change = None


def lay_out_learnt_places(site: Site) -> None:
    """Makes the changes of the accepted findings hold what is due now. Doing it again changes nothing."""
    learnt = site.findings.filter(kind__in=LEARNT_LAYOUT, layout_change__isnull=False).select_related("floor")
    findings, frames = list(learnt.order_by("layout_change_id")), Frames.of(site.pk)
    if places := [each for each in findings if each.kind != Finding.Kind.AISLES]:
        entered = location_history(site, without=learnt_changes(site))["key"].implode()
        with changing_locations(site) as periods:
            for finding in places:
                rows = _locations(finding, frames.onto_map(finding.its_floor.pk))
                _write_sheet(finding, rows.filter(~pl.col("location").str.to_uppercase().is_in(entered)))
        note_changed(shifts_during(site, LayoutChange.Kind.LOCATIONS, periods))
    if networks := [each for each in findings if each.kind == Finding.Kind.AISLES]:
        latest = {each.floor_id: each for each in networks}
        with changing_aisles(site) as periods:
            for finding in networks:
                from_file = site.aisles.filter(floor__in=with_twin(finding.its_floor), change__upload__isnull=False)
                holds = latest[finding.floor_id] is finding and not from_file.exists()
                _write_aisles(finding, _lines(finding, frames.onto_map(finding.its_floor.pk)) if holds else [])
        note_changed(shifts_during(site, LayoutChange.Kind.AISLES, periods))
    site.refresh_from_db(fields=["layout_revision"])
    SiteAlignment.objects.filter(site=site).update(layout_revision=site.layout_revision)


def _locations(finding: Finding, onto_map: Similarity) -> pl.DataFrame:
    codes, x, y = zip(*finding.change["places"], strict=True)
    at_m = onto_map(np.array(x) + 1j * np.array(y)).round(2)
    columns = {"location": codes, "floor": [finding.its_floor.code] * len(codes), "x": at_m.real, "y": at_m.imag}
    return pl.DataFrame(columns, SCHEMA)


def _lines(finding: Finding, onto_map: Similarity) -> list[tuple]:
    lines = np.array(finding.change["lines"])
    starts_m, ends_m = onto_map(lines[:, :4].reshape(-1, 2, 2) @ [1, 1j]).round(3).T.tolist()
    return [
        (start.real, start.imag, end.real, end.imag, bool(one_way))
        for start, end, one_way in zip(starts_m, ends_m, lines[:, 4], strict=True)
    ]


def _write_sheet(finding: Finding, rows: pl.DataFrame) -> None:
    sheet = sheet_of(finding.site, rows)
    stored = LocationSheet.objects.filter(change=finding.layout_change_id)
    if finding.layout_change and not stored.exists():
        sheet.change = finding.layout_change
        sheet.save()
    stored.exclude(sha256=sheet.sha256).update(sha256=sheet.sha256, data=sheet.data)


def _write_aisles(finding: Finding, lines: list[tuple]) -> None:
    stored = Aisle.objects.filter(change=finding.layout_change_id)
    if list(stored.values_list(*LINE)) != lines:
        stored.delete()
        owner = {"site": finding.site, "floor": finding.floor, "change": finding.layout_change}
        Aisle.objects.bulk_create(Aisle(**owner, **dict(zip(LINE, line, strict=True))) for line in lines)
