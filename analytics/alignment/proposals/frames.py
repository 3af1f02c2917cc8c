"""Findings about the traces' frame: how it lies on the location map, its scale, and whether it has shifted."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np
import polars as pl

from analytics.alignment.inputs import Window
from analytics.alignment.models import Finding
from analytics.alignment.proposals.entered import aisles_ground, on_floor
from analytics.alignment.proposals.places import FloorPlaces, Places
from mlcore.alignment import Frame, find_frame_shifts, fit_frames
from mlcore.distance.errors import Z_90
from warehouse.floors.models import Floor
from warehouse.layouts.following import fits_unmoved
from warehouse.periods import ALWAYS
from warehouse.traces.frames import Similarity
from warehouse.traces.models import ScaleCorrection
from warehouse.web.formats import share

Kind, State = Finding.Kind, Finding.State
SAME_FRAME_M = 1.0
MOST_MISPLACED = 100  # of a floor, the furthest off
UNIT_NAMES = {"m": "metres", "cm": "centimetres", "mm": "millimetres", "ft": "feet", "in": "inches"}


class MapFit:
    """One floor's learnt bins against the locations that people entered. `applied` is the correction in force."""

    def __init__(self, floor: Floor, places: Places, entered: pl.DataFrame, applied: Similarity) -> None:
        self._floor, self._places, self._applied = floor, places, applied
        self._entered = {key: place for key, *place in entered.select("key", "location", "floor", "x", "y").iter_rows()}
        own = places.floors[floor.pk]
        self._recorded = np.array([complex(each.x_m, each.y_m) for each in own.bins.values()]) / places.metres_per_unit
        mapped = {each.code: tuple(self._entered[key][2:]) for key, each in own.bins.items() if key in self._entered}
        fits = fit_frames(list(own.bins.values()), [own.aisles] if own.aisles else [], mapped, places.metres_per_unit)
        self._frame = fits[0] if fits else None

    def findings(self) -> Iterator[Finding]:
        frame = self._frame
        if frame is None:
            yield from self._unit_alone()
            return
        yield from self._frame_finding(frame)
        if frame.sure and frame.unit == self._places.unit:
            yield from self._scale_finding(frame)
            yield from self._misplaced(frame)

    def _finding(self, kind: str, summary: str, **values: object) -> Finding:
        return Finding(site=self._floor.site, floor=self._floor, kind=kind, summary=summary, **values)

    def _unit_alone(self) -> Iterator[Finding]:
        unit, factor = self._places.unit or "m", self._places.metres_per_unit
        if unit != "m" and self._applied == Similarity():
            yield self._finding(
                Kind.FRAME,
                f"The traces{on_floor(self._floor)} seem to be in {UNIT_NAMES[unit]}, and were read as metres.",
                sure=False,
                grounds="Only the walking pace says so.",
                evidence={"unit": unit},
                change={"similarity": asdict(Similarity(factor=factor)), "metres_per_unit": factor},
            )

    def _frame_finding(self, frame: Frame) -> Iterator[Finding]:
        metres_per_unit, where = self._places.metres_per_unit, on_floor(self._floor)
        due = Similarity(frame.flipped, frame.factor * metres_per_unit, frame.rotation_deg, *frame.offset_m)
        is_corrected = self._applied != Similarity()
        if (
            is_corrected
            and np.quantile(np.abs(due(self._recorded) - self._applied(self._recorded)), 0.9) < SAME_FRAME_M
        ):
            return
        finding = self._finding(
            Kind.FRAME,
            f"To lie on the map, the traces{where} must be {_steps_in_words(frame, metres_per_unit)}.",
            sure=frame.sure,
            grounds=f"{frame.fitting:,} of {frame.bins:,} bins then fit, typically within {frame.residual_m:.1f} m.",
            evidence=asdict(due) | {name: getattr(frame, name) for name in ("unit", "bins", "fitting", "residual_m")},
            change={"similarity": asdict(due), "metres_per_unit": metres_per_unit},
        )
        if frame.unit != self._places.unit:
            finding.sure, finding.state, finding.change = False, State.REVIEW, {}
            finding.conflict = (
                "People would then not move at a walking pace, so the location map seems not to be in metres. "
                "Undo its import, and import it with its unit."
            )
        elif frame.already_right and metres_per_unit == 1 and not is_corrected:
            finding.state, finding.summary = State.NOTED, f"The traces{where} lie on the map as they are."
        elif fits_unmoved(aisles_ground(self._floor), self._recorded, due):
            finding.state = State.REVIEW
            finding.conflict = (
                "The traces fit the aisles better as they are, and the location map does not. "
                "Correct the map, or accept this and enter those again."
            )
        yield finding

    def _scale_finding(self, frame: Frame) -> Iterator[Finding]:
        factor, error = frame.factor * self._places.metres_per_unit, frame.scale_error / frame.scale
        applied = ScaleCorrection.objects.filter(floor=self._floor).first()
        if applied and abs(factor / applied.factor - 1) <= max(error, 0.001) + Z_90 * applied.error:
            return
        yield self._finding(
            Kind.SCALE,
            f"If the location map is in true units, distances{on_floor(self._floor)} are "
            f"{abs(frame.scale - 1) * 100:.1f} % {'longer' if frame.scale > 1 else 'shorter'} than the traces say.",
            sure=True,
            grounds=f"By {frame.fitting:,} bins, that is within {error * 100:.1f} % nine times in ten.",
            evidence={"scale": frame.scale, "scale_error": frame.scale_error, "fitting": frame.fitting},
            change={"factor": factor, "error": error / Z_90},
        )

    def _misplaced(self, frame: Frame) -> Iterator[Finding]:
        for each in [each for each in frame.misplaced if each.sure][:MOST_MISPLACED]:
            code, floor, x_m, y_m = self._entered[each.code.upper()]
            place = round(each.x_m, 1), round(each.y_m, 1)
            yield self._finding(
                Kind.MISPLACED_BIN,
                "{} is picked at {:g}, {:g}, {:.0f} m from where the map has it.".format(code, *place, each.off_m),
                state=State.REVIEW,
                sure=True,
                subject=code,
                grounds=f"{each.lines:,} lines were picked there.",
                conflict=f"The location map has it at {x_m:g}, {y_m:g}.",
                evidence={"x_m": place[0], "y_m": place[1], "mapped_x_m": x_m, "mapped_y_m": y_m, "lines": each.lines},
                change={"place": [code, floor, *place]},
            )


def _steps_in_words(frame: Frame, metres_per_unit: float) -> str:
    steps = []
    if metres_per_unit != 1:
        steps.append(f"read in {UNIT_NAMES[frame.unit]}")
    if frame.flipped:
        steps.append("mirrored")
    if percent := round((frame.factor - 1) * 100, 1):
        steps.append(f"{'stretched' if percent > 0 else 'shrunk'} by {abs(percent):g} %")
    if degrees := round(frame.rotation_deg, 1):
        steps.append(f"turned {abs(degrees):g}° {'anticlockwise' if degrees > 0 else 'clockwise'}")
    moved = "moved by {:z.1f}, {:z.1f} m".format(*frame.offset_m)
    return f"{', '.join(steps)} and {moved}" if steps else moved


def frame_shift(window: Window, floor: Floor, places: Places, new: FloorPlaces) -> Finding | None:
    """It can be accepted if one move of the whole floor brings the traces back, which a single moved anchor may not."""
    known = places.floors[floor.pk]
    earlier, later = list(known.bins.values()), list(new.bins.values())
    if not (shifts := find_frame_shifts(earlier, later)):
        return None
    shift, day = shifts[0], window.dates[0]
    is_backfill = new.last_day < known.last_day
    finding = Finding(
        site=window.site,
        floor=floor,
        kind=Kind.FRAME_SHIFT,
        sure=False,
        summary=f"On {day.day} {day:%b %Y}, positions{on_floor(floor)} lay up to {shift.shift_m:.1f} m from where they "
        "did on other days. An anchor may have been moved.",
        grounds=f"People stood elsewhere for {share(shift.moved / shift.bins)} of the {shift.bins:,} bins compared.",
        evidence={"shift_m": shift.shift_m, "bins": shift.bins, "moved": shift.moved},
        start=window.start,
        end=window.end if is_backfill else ALWAYS.end,
    )
    usual = {each.code: (each.x_m, each.y_m) for each in earlier if each.agreeing}
    for frame in fit_frames(later, [new.aisles] if new.aisles else [], usual):
        stands_m = frame.to_map([(each.stand_x_m, each.stand_y_m) for each in later]).tolist()
        back = [replace(each, stand_x_m=x, stand_y_m=y) for each, (x, y) in zip(later, stands_m, strict=True)]
        if frame.sure and not find_frame_shifts(earlier, back):
            offset = (each / places.metres_per_unit for each in frame.offset_m)
            finding.change = {
                "similarity": asdict(Similarity(frame.flipped, frame.factor, frame.rotation_deg, *offset))
            }
            finding.grounds += " Accepting moves the traces back from that day on."
    return finding
