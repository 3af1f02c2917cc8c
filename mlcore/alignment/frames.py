"""The traces' frame against a location map, or against the same bins at another time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from mlcore.alignment.findings import AisleNetwork, BinPlace, Frame, FrameShift, MisplacedBin
from mlcore.alignment.network import nearest_lines
from mlcore.alignment.stops import METRES_PER_UNIT

LocationMap = Mapping[str, tuple[float, float]]

MIN_BINS, SURE_BINS, SURE_SHARE = 8, 20, 0.6
TRIALS, TRIAL_BINS, ROUNDS = 300, 1000, 25
FITS_M, MISPLACED_M = 3.0, 4.0
AISLE_REACH_M, ONE_SIDED_SHARE = 4.0, 0.85
MIN_SPREAD_M, FULL_WEIGHT_LINES = 0.1, 4
PATCH_M, BLOCKS = 3.0, 5  # the latter along each axis
NINETY_PERCENT = 1.71  # of Student's t, for that many blocks
STANCE_SLOPE_M = 0.015  # by about this, the stance at a bin differs between the floor's middle and its outer parts
MIN_BREADTH_M, SURE_SCALE_ERROR = 2.0, 0.02
SAME_FRAME_M, SAME_SCALE = 2.0, 0.003  # racks that are all picked from one side hide an offset of half an aisle
SHIFT_NEIGHBOURS, MIN_SHIFT_M, MIN_SHIFT_ERRORS = 25, 0.75, 5.0


@dataclass(frozen=True)
class _Similarity:
    """Takes a place in the traces to `factor` times it plus `offset_m`. The factor is complex, so it also turns."""

    factor: complex
    offset_m: complex

    def misfit_m(self, at_m: np.ndarray, mapped_m: np.ndarray) -> np.ndarray:
        """In the traces' metres and directions."""
        return (mapped_m - self.offset_m) / self.factor - at_m


def fit_frames(
    bins: Sequence[BinPlace], aisles: Sequence[AisleNetwork], location_map: LocationMap, metres_per_unit: float = 1.0
) -> list[Frame]:
    """One for each floor with enough bins that were seen and are on the map."""
    seen = [each for each in bins if each.agreeing and np.isfinite(location_map.get(each.code, np.nan)).all()]
    networks = {network.floor: network for network in aisles}
    frames = (
        _fit_floor([each for each in seen if each.floor == floor], networks.get(floor), location_map, metres_per_unit)
        for floor in sorted({each.floor for each in seen})
    )
    return [frame for frame in frames if frame]


def _fit_floor(
    bins: list[BinPlace], network: AisleNetwork | None, location_map: LocationMap, metres_per_unit: float
) -> Frame | None:
    stand_m = np.array([complex(each.stand_x_m, each.stand_y_m) for each in bins])
    mapped_m = np.array([complex(*location_map[each.code]) for each in bins])
    if len(np.unique(mapped_m)) < MIN_BINS:
        return None
    # The fit tells the reach to the racks from those that face each other. Without such, an arm's length must do.
    arms_m = np.array([complex(each.x_m, each.y_m) for each in bins]) - stand_m
    if abs(arms_m.mean()) > ONE_SIDED_SHARE * np.abs(arms_m).mean():
        stand_m = stand_m + arms_m.mean()
    along = np.ones(len(bins), complex)
    if network:
        lines_m = network.lines_m[:, :4].reshape(-1, 2, 2) @ [1, 1j]
        along = np.exp(1j * np.angle(np.diff(lines_m)[nearest_lines(lines_m, stand_m, AISLE_REACH_M)[0], 0]))
    (_, rough), flipped = max(
        ((_consensus(stand_m.conj() if flipped else stand_m, mapped_m), flipped) for flipped in (False, True)),
        key=lambda each: each[0][0],
    )
    if rough is None:
        return None
    if flipped:
        stand_m, along = stand_m.conj(), along.conj()

    # Bins of one patch share the positioning system's error there, so together they count as little more than one.
    patch = np.unique(np.round(stand_m / PATCH_M), return_inverse=True)[1]
    weights = np.array([min(each.agreeing, FULL_WEIGHT_LINES) for each in bins]) ** 0.5
    weights /= np.sqrt(np.bincount(patch, weights))[patch]
    fit = _refined(rough, stand_m, mapped_m, along, weights)
    off_m = np.abs(fit.misfit_m(stand_m, mapped_m))
    fits = off_m < FITS_M
    if fits.sum() < MIN_BINS:
        return None

    # Leaving out one part of the floor at a time (the jackknife) shows the errors that neighbouring bins share.
    block = sum(
        BLOCKS**power * (np.argsort(np.argsort(axis)) * BLOCKS // len(axis))
        for power, axis in enumerate((stand_m.real, stand_m.imag))
    )
    factors = [
        abs(_refined(fit, stand_m, mapped_m, along, weights * (block != each)).factor) for each in np.unique(block)
    ]
    factor = abs(fit.factor)
    # It cannot show one that grows evenly across the floor, as when people stop a little short on the side they came
    # from. That looks just like a scale, and more bins do not lessen it.
    scatter = np.std(factors) * np.sqrt(len(factors) - 1) / factor
    error = NINETY_PERCENT * float(np.hypot(scatter, STANCE_SLOPE_M / max(stand_m[fits].std(), MIN_SPREAD_M)))
    unit = min(METRES_PER_UNIT, key=lambda each: abs(np.log(factor * metres_per_unit / METRES_PER_UNIT[each])))
    # Bins along a single aisle fit just as well when flipped.
    breadth_m = np.sqrt(np.linalg.eigvalsh(np.cov(stand_m[fits].real, stand_m[fits].imag))[0].clip(0))
    sure = fits.sum() >= SURE_BINS and fits.mean() >= SURE_SHARE and breadth_m >= MIN_BREADTH_M
    sure = bool(sure and error <= SURE_SCALE_ERROR)
    on_map_m = fit.factor * stand_m + fit.offset_m
    in_place = not flipped and np.abs(on_map_m - stand_m)[fits].max() <= SAME_FRAME_M
    misplaced = [
        MisplacedBin(
            each.code, at.real, at.imag, off * factor, each.agreeing, sure and each.agreeing >= max(3, each.lines / 2)
        )
        for each, at, off in zip(bins, on_map_m.tolist(), off_m.tolist(), strict=True)
        if off > MISPLACED_M and each.sure and each.agreeing >= 2
    ]
    scale = factor * metres_per_unit / METRES_PER_UNIT[unit]
    return Frame(
        floor=bins[0].floor,
        flipped=flipped,
        factor=factor,
        rotation_deg=float(np.degrees(np.angle(fit.factor))),
        offset_m=(fit.offset_m.real, fit.offset_m.imag),
        unit=unit,
        scale=scale,
        scale_error=error * scale,
        bins=len(bins),
        fitting=int(fits.sum()),
        residual_m=float(np.median(off_m[fits])) * factor,
        already_right=bool(in_place and abs(factor - 1) <= max(2 * error, SAME_SCALE)),
        sure=sure,
        misplaced=sorted(misplaced, key=lambda each: -each.off_m),
    )


def _consensus(stand_m: np.ndarray, mapped_m: np.ndarray) -> tuple[float, _Similarity | None]:
    """Of the similarities through random pairs of bins, how well the best fits, and that one (RANSAC)."""
    rng = np.random.default_rng(0)
    one, other = rng.integers(len(stand_m), size=(2, TRIALS))
    apart = (np.abs(stand_m[one] - stand_m[other]) > FITS_M) & (mapped_m[one] != mapped_m[other])
    one, other, some = one[apart], other[apart], rng.permutation(len(stand_m))[:TRIAL_BINS]
    factors = (mapped_m[one] - mapped_m[other]) / (stand_m[one] - stand_m[other])
    trials = [_Similarity(*each) for each in zip(factors, mapped_m[one] - factors * stand_m[one], strict=True)]
    fits = [np.exp(-(np.abs(each.misfit_m(stand_m[some], mapped_m[some]) / FITS_M) ** 2)).sum() for each in trials]
    return (max(fits), trials[np.argmax(fits)]) if trials else (0.0, None)


def _refined(
    fit: _Similarity, stand_m: np.ndarray, mapped_m: np.ndarray, along: np.ndarray, weights: np.ndarray
) -> _Similarity:
    """By reweighted least squares, along and across each bin's aisle.

    People stand short of the bin, by a reach that is fitted too, and is slanted where the racks are. Otherwise the
    outermost racks, which are picked from one side only, would stretch the scale. The map is the regressor, since the
    noise is in the traces.
    """
    middle_m, reach_m = mapped_m.mean(), 0j
    for done in range(ROUNDS):
        from_middle_m = (mapped_m - middle_m) / fit.factor
        misfit_m = fit.misfit_m(stand_m, mapped_m) / along
        # At first the offset is too rough to tell the sides apart.
        side = np.sign(misfit_m.imag) if done >= 5 else np.zeros(len(along))
        columns = np.c_[
            np.c_[from_middle_m, 1j * from_middle_m, np.ones(len(along)), np.full(len(along), 1j)] / along[:, None],
            side,
            1j * side,
        ]
        fitting = np.abs(misfit_m) < FITS_M
        if not (fitting & (weights > 0)).any():
            break
        rows, targets = [], []
        for part in np.real, np.imag:
            rest_m = part(misfit_m - reach_m * side)
            spread_m = max(1.48 * np.median(np.abs(rest_m[fitting])), MIN_SPREAD_M)
            roots = np.sqrt(np.where(fitting, weights, 0) / (spread_m**2 + rest_m**2 / 4))
            rows.append(part(columns) * roots[:, None])
            targets.append(part(misfit_m) * roots)
        stretch, turn, x_m, y_m, *reach = np.linalg.lstsq(np.concatenate(rows), np.concatenate(targets))[0]
        reach_m = complex(*reach)
        factor = fit.factor / (1 - complex(stretch, turn))
        fit = _Similarity(
            complex(factor), complex(middle_m - factor * ((middle_m - fit.offset_m) / fit.factor - complex(x_m, y_m)))
        )
    return fit


def find_frame_shifts(earlier: Sequence[BinPlace], later: Sequence[BinPlace]) -> list[FrameShift]:
    """The floors on which people now stand elsewhere for the same bins, all over or in one part.

    A bin that was moved on its own changes nothing, since each is judged by the median of those around it.
    """
    now = {each.code: each for each in later if each.agreeing}
    both = [(each, now[each.code]) for each in earlier if each.agreeing and each.code in now]
    shifts = []
    for floor in sorted({before.floor for before, _ in both}):
        own = [pair for pair in both if pair[0].floor == pair[1].floor == floor]
        if len(own) < SHIFT_NEIGHBOURS:
            continue
        before_m, after_m = np.array([[(each.stand_x_m, each.stand_y_m) for each in pair] for pair in own]).swapaxes(
            0, 1
        )
        moves_m = (after_m - before_m)[KDTree(before_m).query(before_m, SHIFT_NEIGHBOURS)[1]]
        usual_m = np.median(moves_m, axis=1)
        sizes_m, scatter_m = np.hypot(*usual_m.T), np.median(np.hypot(*(moves_m - usual_m[:, None]).T), axis=0)
        moved = (sizes_m >= MIN_SHIFT_M) & (sizes_m >= MIN_SHIFT_ERRORS * scatter_m / np.sqrt(SHIFT_NEIGHBOURS))
        if moved.sum() >= SHIFT_NEIGHBOURS / 2:
            most = np.where(moved, sizes_m, 0).argmax()
            x_m, y_m = before_m[most].tolist()
            shifts.append(FrameShift(floor, float(sizes_m[most]), x_m, y_m, len(own), int(moved.sum())))
    return shifts
