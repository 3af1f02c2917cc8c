"""From where people stand to where the bins are."""

import numpy as np

from mlcore.alignment.findings import AisleNetwork, BinPlace
from mlcore.alignment.lines import Lines
from mlcore.alignment.locating import Places
from mlcore.alignment.network import nearest_lines
from mlcore.alignment.stops import Floors

ARM_M = 0.6
STEPS_ASIDE_M = 0.3  # with less, people stay in the middle, and their side is only noise
CLEARLY_ASIDE_M, AISLE_REACH_M = 0.5, 2.5


def bin_places(lines: Lines, places: Places, floors: Floors, aisles: list[AisleNetwork]) -> list[BinPlace]:
    """Someone who steps from the middle of the aisle towards a rack reaches further in that direction."""
    known = np.flatnonzero(~np.isnan(places.at_m))
    floor, stand_m = floors.from_plane(places.at_m[known])
    at_m = stand_m.copy()
    for network in aisles:
        own = np.flatnonzero(floor == network.floor)
        line, middle_m = nearest_lines(network.lines_m[:, :4].reshape(-1, 2, 2) @ [1, 1j], stand_m[own], AISLE_REACH_M)
        aside_m = np.where(line >= 0, stand_m[own] - middle_m, 0)
        if len(own) and np.median(np.abs(aside_m)) >= STEPS_ASIDE_M:
            at_m[own] += ARM_M * aside_m / np.abs(aside_m).clip(CLEARLY_ASIDE_M)
    counts = np.bincount(lines.code[lines.code >= 0])
    return [
        BinPlace(
            code=lines.codes[code],
            floor=number,
            x_m=at.real,
            y_m=at.imag,
            stand_x_m=stand.real,
            stand_y_m=stand.imag,
            lines=int(counts[code]),
            agreeing=int(places.agreeing[code]),
            spread_m=float(places.spread_m[code]),
            sure=bool(places.sure[code]),
        )
        for code, number, at, stand in zip(known, floor.tolist(), at_m.tolist(), stand_m.tolist(), strict=True)
    ]
