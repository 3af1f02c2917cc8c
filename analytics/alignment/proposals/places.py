"""The bins, drop-offs and aisles that all runs so far have learnt, by floor, in metres of the traces' usual frame."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any

import numpy as np

from mlcore.alignment import AisleNetwork, Alignment, BinPlace, DropOffPlace
from warehouse.readers.options import METRES_PER_UNIT

SAME_BIN_M = 2.0
ENOUGH_LINES = 3  # with these, a later place of a bin counts over an earlier one


@dataclass
class FloorPlaces:
    """`last_day` is the latest date that they were learnt from. Bins are by their codes in upper case.

    The other days say since when each has been known to lie where it does, and are empty if that was not noted.
    """

    last_day: str = ""
    bins: dict[str, BinPlace] = field(default_factory=dict)
    drop_offs: list[DropOffPlace] = field(default_factory=list)
    aisles: AisleNetwork | None = None
    bin_days: dict[str, str] = field(default_factory=dict)
    drop_offs_day: str = ""
    aisles_day: str = ""

    @classmethod
    def of(cls, found: Alignment, floor: int, days: Sequence[date]) -> "FloorPlaces":
        bins, first_day = {each.code.upper(): each for each in found.bins if each.floor == floor}, days[0].isoformat()
        return cls(
            days[-1].isoformat(),
            bins,
            [each for each in found.drop_offs if each.floor == floor],
            next((each for each in found.aisles if each.floor == floor), None),
            dict.fromkeys(bins, first_day),
            first_day,
            first_day,
        )

    @classmethod
    def read(cls, stored: dict[str, Any]) -> "FloorPlaces":
        network = stored["aisles"]
        return cls(
            stored["last_day"],
            {each["code"].upper(): BinPlace(**each) for each in stored["bins"]},
            [DropOffPlace(**each) for each in stored["drop_offs"]],
            network and AisleNetwork(**network | {name: np.array(network[name]) for name in ("lines_m", "passes")}),
            **stored.get("days", {}),
        )

    def stored(self) -> dict[str, Any]:
        network = self.aisles
        arrays = {"lines_m": network.lines_m.tolist(), "passes": network.passes.tolist()} if network else {}
        return {
            "last_day": self.last_day,
            "bins": [vars(each) for each in self.bins.values()],
            "drop_offs": [*map(asdict, self.drop_offs)],
            "aisles": network and vars(network) | arrays,
            "days": {name: getattr(self, name) for name in ("bin_days", "drop_offs_day", "aisles_day")},
        }

    def add(self, new: "FloorPlaces") -> None:
        """Of two accounts of anything, the one from more work counts."""
        self.last_day = max(self.last_day, new.last_day)
        for key, place in new.bins.items():
            known = self.bins.get(key)
            if known is None or place.agreeing >= min(known.agreeing, ENOUGH_LINES):
                self.bins[key] = place
                if known is None or math.dist((known.x_m, known.y_m), (place.x_m, place.y_m)) > SAME_BIN_M:
                    self.bin_days[key] = new.bin_days[key]
        if sum(each.jobs for each in new.drop_offs) >= sum(each.jobs for each in self.drop_offs):
            self.drop_offs, self.drop_offs_day = new.drop_offs, new.drop_offs_day
        networks = [each for each in (new.aisles, self.aisles) if each]
        if max(networks, key=lambda each: (each.sure, each.passes.sum()), default=None) is new.aisles:
            self.aisles, self.aisles_day = new.aisles, new.aisles_day

    def forget_since(self, day: str) -> None:
        self.last_day = min(self.last_day, day)
        self.bins = {key: place for key, place in self.bins.items() if self.bin_days.get(key, "") < day}
        self.bin_days = {key: learnt for key, learnt in self.bin_days.items() if learnt < day}
        if self.drop_offs_day >= day:
            self.drop_offs = []
        if self.aisles_day >= day:
            self.aisles = None


@dataclass
class Places:
    """`unit` is what the walking pace says that the stored coordinates are in. It is None until a run has told."""

    unit: str | None
    floors: dict[int, FloorPlaces]

    @classmethod
    def read(cls, stored: dict[str, Any]) -> "Places":
        return cls(stored.get("unit"), {int(pk): FloorPlaces.read(own) for pk, own in stored.get("floors", {}).items()})

    def stored(self) -> dict[str, Any]:
        return {"unit": self.unit, "floors": {str(pk): own.stored() for pk, own in self.floors.items()}}

    def forget_since(self, day: str) -> None:
        """All, for an empty day."""
        for own in self.floors.values():
            own.forget_since(day)
        self.floors = {pk: own for pk, own in self.floors.items() if own.bins}
        self.unit = self.unit if self.floors else None

    @property
    def metres_per_unit(self) -> float:
        return METRES_PER_UNIT[self.unit or "m"]
