"""What alignment finds, each with its evidence.

Places are in the traces' frame, in metres: their coordinates times `Alignment.metres_per_unit`. Times are seconds since
1970 on the tags' clock, unless they say otherwise.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class ClockPeriod:
    """From `since_s` on the WMS's clock, that clock is `offset_s` ahead of the tags'. The first also holds before.

    Offsets from `low_s` to `high_s` fit about as well. `explained` of the period's `lines` fall at their bins with the
    offset, and `explained_as_stated` without it.
    """

    since_s: float
    offset_s: float
    low_s: float
    high_s: float
    lines: int
    explained: int
    explained_as_stated: int
    sure: bool


@dataclass(frozen=True)
class Clock:
    periods: list[ClockPeriod]

    @property
    def sure(self) -> bool:
        return all(period.sure for period in self.periods)

    @property
    def already_right(self) -> bool:
        return all(period.offset_s == 0 for period in self.periods)

    def on_tags_clock(self, wms_s: ArrayLike) -> np.ndarray:
        wms_s = np.asarray(wms_s, float)
        period = np.searchsorted([each.since_s for each in self.periods[1:]], wms_s, "right")
        return wms_s - np.array([each.offset_s for each in self.periods])[period]


@dataclass(frozen=True)
class Wearing:
    """A user wore a tag. It stood at the bin for `explained` of their `lines`, and the next best tag for `runner_up`.

    Wearings never overlap for a user or a tag.
    """

    user: str
    tag: str
    start_s: float
    end_s: float
    lines: int
    explained: int
    runner_up: int
    sure: bool


@dataclass(frozen=True)
class Unlinked:
    """A user's lines for which no tag is named. `reason` is "shared login", "too few lines" or "no tag fits"."""

    user: str
    start_s: float
    end_s: float
    lines: int
    reason: str


@dataclass(frozen=True)
class BinPlace:
    """`agreeing` of its `lines` were picked at this place, `spread_m` apart. With none, its code's neighbours tell.

    People stand at `stand_x_m`, `stand_y_m`. The bin is an arm's reach further from the middle of the aisle.
    """

    code: str
    floor: int
    x_m: float
    y_m: float
    stand_x_m: float
    stand_y_m: float
    lines: int
    agreeing: int
    spread_m: float
    sure: bool


@dataclass(frozen=True)
class DropOffPlace:
    """`jobs` ended here, which is `share` of those followed. `code` is empty if the WMS has no name for it."""

    code: str
    floor: int
    x_m: float
    y_m: float
    jobs: int
    share: float
    sure: bool


@dataclass(frozen=True, eq=False)
class AisleNetwork:
    """`lines_m` has rows of x1, y1, x2, y2 and one-way, as `mlcore.routing.aisles.Aisles` takes them.

    `passes` counts the walks along each. `explained_share` of the traffic runs along them.
    """

    floor: int
    lines_m: np.ndarray
    passes: np.ndarray
    explained_share: float
    sure: bool


@dataclass(frozen=True)
class MisplacedBin:
    """`lines` were picked at `x_m`, `y_m` of the map, which is `off_m` from where the map has the bin."""

    code: str
    x_m: float
    y_m: float
    off_m: float
    lines: int
    sure: bool


@dataclass(frozen=True)
class Frame:
    """How a floor's places get onto the map: y negated if `flipped`, times `factor`, turned anticlockwise, and moved.

    If the map is in metres, the traces are in `unit`, and distances in it must be multiplied by `scale`, which is
    within `scale_error` nine times in ten. `fitting` of the `bins` on the map fit, with a median of `residual_m`.
    With `already_right`, the traces lie on the map as well as bins beside the aisles can tell, and need no change.
    """

    floor: int
    flipped: bool
    factor: float
    rotation_deg: float
    offset_m: tuple[float, float]
    unit: str
    scale: float
    scale_error: float
    bins: int
    fitting: int
    residual_m: float
    already_right: bool
    sure: bool
    misplaced: list[MisplacedBin] = field(default_factory=list)

    def to_map(self, xy_m: ArrayLike) -> np.ndarray:
        """For any shape that ends in pairs of x and y."""
        at_m = np.asarray(xy_m, float) @ [1, -1j if self.flipped else 1j]
        at_m = at_m * self.factor * np.exp(1j * np.radians(self.rotation_deg)) + complex(*self.offset_m)
        return np.stack([at_m.real, at_m.imag], -1)


@dataclass(frozen=True)
class FrameShift:
    """`moved` of the `bins` that both periods know lie in parts of the floor that moved.

    The largest move is `shift_m`, around `x_m`, `y_m` of the earlier period.
    """

    floor: int
    shift_m: float
    x_m: float
    y_m: float
    bins: int
    moved: int


@dataclass(frozen=True)
class Alignment:
    """`explained` of the `lines` were confirmed while their user's tag stood at the bin.

    If nothing was found, `reason` says why in a sentence, `clock` is None and the lists are empty.
    """

    lines: int
    explained: int = 0
    reason: str = ""
    unit: str = "m"
    metres_per_unit: float = 1.0
    clock: Clock | None = None
    wearings: list[Wearing] = field(default_factory=list)
    unlinked: list[Unlinked] = field(default_factory=list)
    bins: list[BinPlace] = field(default_factory=list)
    drop_offs: list[DropOffPlace] = field(default_factory=list)
    aisles: list[AisleNetwork] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)

    @property
    def explained_share(self) -> float:
        return self.explained / self.lines if self.lines else 0.0
