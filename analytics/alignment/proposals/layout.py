"""Findings about the locations, drop-offs and aisles that a floor lacks."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
import polars as pl

from analytics.alignment.models import Finding
from analytics.alignment.proposals.entered import aisles_ground, on_floor
from analytics.alignment.proposals.places import SAME_BIN_M, Places
from mlcore.alignment import BinPlace, DropOffPlace
from warehouse.floors.models import Floor, with_twin
from warehouse.layouts.following import covered_share
from warehouse.traces.frames import Frames
from warehouse.web.formats import share

Kind, State = Finding.Kind, Finding.State
SAME_DROP_OFF_M = 5.0
WORTH_NEW_AISLES = 1.1  # times the length of the accepted ones
MIN_SHARE_BESIDE_AISLES = 0.8
OFF_THE_AISLES = (
    "Many bins are picked far from the aisles that were entered. Either aisles are missing, or the traces have another "
    "frame, which a location map would show."
)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _length_m(lines_m: np.ndarray) -> float:
    return float(np.hypot(*(lines_m[:, 2:4] - lines_m[:, :2]).T).sum())


def _is_at(drop_off: DropOffPlace, at_m: complex) -> bool:
    return abs(at_m - complex(drop_off.x_m, drop_off.y_m)) <= SAME_DROP_OFF_M


class LearntLayout:
    """Findings for what was learnt of a floor."""

    def __init__(self, floor: Floor, places: Places) -> None:
        self._floor, self._own, self._metres_per_unit = floor, places.floors[floor.pk], places.metres_per_unit

    def of_bins(self, bins: list[BinPlace], *, sure: bool) -> Finding:
        seen = sum(each.agreeing > 0 for each in bins)
        grounds = f"From where tags stood at {_counted(sum(each.agreeing for each in bins), 'pick')}."
        if seen < len(bins):
            grounds += f" For {_counted(len(bins) - seen, 'bin')}, only those with neighbouring codes tell."
        return self._finding(
            Kind.LOCATIONS,
            f"{'Places' if sure else 'Rough places'} for {_counted(len(bins), 'bin')}{on_floor(self._floor)}.",
            sure=sure,
            subject="sure" if sure else "rough",
            grounds=grounds,
            evidence={"bins": len(bins), "seen": seen, "from_neighbours": len(bins) - seen},
            change=self._change([each.code for each in bins], bins),
        )

    def of_drop_offs(self, by_name: dict[str, DropOffPlace]) -> Finding:
        places = list(by_name.values())
        jobs, of_all = sum(each.jobs for each in places), sum(each.share for each in places)
        return self._finding(
            Kind.DROP_OFFS,
            f"{_counted(len(places), 'drop-off')}{on_floor(self._floor)}.",
            sure=True,
            grounds=f"{_counted(jobs, 'job')} ended there, {share(of_all)} of those followed.",
            evidence={"drop_offs": len(places), "jobs": jobs},
            change=self._change(list(by_name), places),
        )

    def of_aisles(self) -> Finding | None:
        network = self._own.aisles
        if not network or not len(network.lines_m):
            return None
        length_m, one_way_m = _length_m(network.lines_m), _length_m(network.lines_m[network.lines_m[:, 4] > 0])
        directions = f"{one_way_m:,.0f} m of them one-way" if one_way_m else "all two-way"
        return self._finding(
            Kind.AISLES,
            f"{length_m:,.0f} m of aisles{on_floor(self._floor)}, {directions}.",
            sure=network.sure,
            grounds=f"{share(network.explained_share)} of the traffic runs along them.",
            evidence={"length_m": length_m, "one_way_m": one_way_m, "explained_share": network.explained_share},
            change={"lines": (network.lines_m / ([self._metres_per_unit] * 4 + [1])).round(3).tolist()},
        )

    def as_now(self, accepted: Finding) -> Finding | None:
        """What is known today of that finding's places, as surely as when it was accepted."""
        if accepted.kind == Kind.AISLES:
            aisles = self.of_aisles()
            return aisles if aisles and (aisles.sure or not accepted.sure) else None
        if accepted.kind == Kind.LOCATIONS:
            known = (self._own.bins.get(code.upper()) for code, *_ in accepted.change["places"])
            bins = [each for each in known if each and (each.sure or not accepted.sure)]
            return self.of_bins(bins, sure=accepted.sure) if bins else None
        by_name = {
            name: each
            for name, x, y in accepted.change["places"]
            for each in self._own.drop_offs
            if each.sure and _is_at(each, complex(x, y) * self._metres_per_unit)
        }
        return self.of_drop_offs(by_name) if by_name else None

    def _finding(self, kind: str, summary: str, **values: object) -> Finding:
        return Finding(site=self._floor.site, floor=self._floor, kind=kind, summary=summary, **values)

    def _change(self, codes: Sequence[str], places: Sequence[BinPlace] | Sequence[DropOffPlace]) -> dict[str, list]:
        recorded = np.array([(each.x_m, each.y_m) for each in places]) / self._metres_per_unit
        return {"places": [[code, *at] for code, at in zip(codes, recorded.round(3).tolist(), strict=True)]}


class LayoutGaps(LearntLayout):
    """What was learnt of a floor, less what people `entered` and what was accepted before."""

    def __init__(self, floor: Floor, places: Places, entered: pl.DataFrame) -> None:
        super().__init__(floor, places)
        self._entered = set(entered["key"])
        self._applied = floor.site.findings.filter(floor=floor, state=State.APPLIED).order_by("layout_change_id")

    def findings(self) -> list[Finding]:
        findings = [*self._locations(), *self._drop_offs(), *self._aisles()]
        if self._is_off_the_aisles():
            for finding in findings:
                finding.state, finding.conflict = State.REVIEW, OFF_THE_AISLES
        return findings

    def _is_off_the_aisles(self) -> bool:
        """With a location map, the frame's own finding tells that."""
        if not self._entered.isdisjoint(self._own.bins) or self._applied.filter(kind=Kind.AISLES).exists():
            return False
        at_m = np.array([complex(each.x_m, each.y_m) for each in self._own.bins.values()]) / self._metres_per_unit
        ground, onto_map = aisles_ground(self._floor), Frames.of(self._floor.site_id).onto_map(self._floor.pk)
        return not ground.is_empty and covered_share(ground, onto_map(at_m)) < MIN_SHARE_BESIDE_AISLES

    def _accepted_m(self, kind: str) -> dict[str, complex]:
        changes = self._applied.filter(kind=kind).values_list("change", flat=True)
        return {code.upper(): complex(x, y) * self._metres_per_unit for own in changes for code, x, y in own["places"]}

    def _locations(self) -> Iterator[Finding]:
        accepted_m = self._accepted_m(Kind.LOCATIONS)

        def is_news(key: str, place: BinPlace) -> bool:
            if key not in accepted_m:
                return key not in self._entered
            is_elsewhere = abs(accepted_m[key] - complex(place.x_m, place.y_m)) > SAME_BIN_M
            return is_elsewhere and place.sure and place.agreeing > 1 and key not in self._entered

        new = [place for key, place in self._own.bins.items() if is_news(key, place)]
        for sure in True, False:
            if bins := [each for each in new if each.sure == sure]:
                yield self.of_bins(bins, sure=sure)

    def _drop_offs(self) -> Iterator[Finding]:
        """Those that the WMS names are among the bins."""
        accepted_m = self._accepted_m(Kind.DROP_OFFS)
        new = [
            each
            for each in self._own.drop_offs
            if each.sure and not each.code and not any(_is_at(each, at_m) for at_m in accepted_m.values())
        ]
        if not new:
            return
        taken = {*self._entered, *self._own.bins, *accepted_m}
        names = ("-".join(filter(None, ("DROP-OFF", self._floor.code, str(number)))) for number in count(1))
        free = (name for name in names if name.upper() not in taken)
        yield self.of_drop_offs({next(free): each for each in new})

    def _aisles(self) -> Iterator[Finding]:
        finding, accepted = self.of_aisles(), self._applied.filter(kind=Kind.AISLES).last()
        holding = self._floor.site.aisles.at().filter(floor__in=with_twin(self._floor))
        if not finding or holding.exclude(change=accepted.layout_change_id if accepted else None).exists():
            return
        length = _length_m(np.array(finding.change["lines"]))
        if not accepted or length >= WORTH_NEW_AISLES * _length_m(np.array(accepted.change["lines"])):
            yield finding
