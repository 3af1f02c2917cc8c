"""The bins, drop-offs and aisles that all runs so far have learnt, by floor, in metres of the traces' usual frame."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from mlcore.alignment import AisleNetwork, Alignment, BinPlace, DropOffPlace
from warehouse.readers.options import METRES_PER_UNIT

ENOUGH_LINES = 3  # with these, a later place of a bin counts over an earlier one


@dataclass
class FloorPlaces:
    """`last_day` is the latest date that they were learnt from. Bins are by their codes in upper case."""

    last_day: str = ""
    bins: dict[str, BinPlace] = field(default_factory=dict)
    drop_offs: list[DropOffPlace] = field(default_factory=list)
    aisles: AisleNetwork | None = None

    @classmethod
    def of(cls, found: Alignment, floor: int, last_day: str) -> "FloorPlaces":
        return cls(
            last_day,
            {each.code.upper(): each for each in found.bins if each.floor == floor},
            [each for each in found.drop_offs if each.floor == floor],
            next((each for each in found.aisles if each.floor == floor), None),
        )

    @classmethod
    def read(cls, stored: dict[str, Any]) -> "FloorPlaces":
        network = stored["aisles"]
        return cls(
            stored["last_day"],
            {each["code"].upper(): BinPlace(**each) for each in stored["bins"]},
            [DropOffPlace(**each) for each in stored["drop_offs"]],
            network and AisleNetwork(**network | {name: np.array(network[name]) for name in ("lines_m", "passes")}),
        )

    def stored(self) -> dict[str, Any]:
        network = self.aisles
        arrays = {"lines_m": network.lines_m.tolist(), "passes": network.passes.tolist()} if network else {}
        return {
            "last_day": self.last_day,
            "bins": [vars(each) for each in self.bins.values()],
            "drop_offs": [*map(asdict, self.drop_offs)],
            "aisles": network and vars(network) | arrays,
        }

    def add(self, new: "FloorPlaces") -> None:
        """Of two accounts of anything, the one from more work counts."""
        self.last_day = max(self.last_day, new.last_day)
        for key, place in new.bins.items():
            if key not in self.bins or place.agreeing >= min(self.bins[key].agreeing, ENOUGH_LINES):
                self.bins[key] = place
        self.drop_offs = max(new.drop_offs, self.drop_offs, key=lambda places: sum(each.jobs for each in places))
        networks = [each for each in (new.aisles, self.aisles) if each]
        self.aisles = max(networks, key=lambda each: (each.sure, each.passes.sum()), default=None)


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

    @property
    def metres_per_unit(self) -> float:
        return METRES_PER_UNIT[self.unit or "m"]
