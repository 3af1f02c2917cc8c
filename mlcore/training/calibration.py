"""A site's scale and error range, from walks of known length."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from mlcore.distance.errors import Z_90, Calibration
from mlcore.estimator import Estimate, estimate
from mlcore.labelled import LabelledPath
from mlcore.model_file import read_model
from mlcore.scores import Scored

MIN_PATHS = 3
MIN_LENGTH_M = 20
MIN_COVERAGE = 0.98
MAX_DISAGREEMENT = 0.15
TAPE_ERROR = 0.015  # nobody walks exactly the line that was measured
PLAUSIBLE_SCALE = (0.7, 1.4)
MIN_HELD_OUT, MIN_WALKS_FOR_QUANTILE = 8, 40
PRIOR_WALKS = 2  # the weight of the method's own view, so that a few lucky walks cannot shrink the range to nothing


class UnfitPaths(ValueError):
    """The text says what to collect or to check."""


def require_enough(measured: int, with_gaps: Sequence[str] = ()) -> None:
    if measured < MIN_PATHS:
        gaps = f" The tag fell silent in: {', '.join(with_gaps[:8])}." if with_gaps else ""
        raise UnfitPaths(
            f"Training needs at least {MIN_PATHS} walks of a known length, {MIN_LENGTH_M} m or more each, with the tag "
            f"heard throughout; there {'is' if measured == 1 else 'are'} {measured}. Walk a measured route with a "
            f"tag: ten walks of 50 to 200 m, in different parts of the site, calibrate it well.{gaps}"
        )


def has_usable_length(path: LabelledPath, found: Estimate) -> bool:
    return (path.length_m or 0) >= MIN_LENGTH_M and found.coverage >= MIN_COVERAGE


def _lengths_m(scored: Scored) -> tuple[np.ndarray, np.ndarray]:
    """The true lengths and the estimated ones."""
    true_m, found_m = np.array([(path.length_m, found.distance_m) for path, found in scored]).T
    return true_m, np.maximum(found_m, 0.1)


def mislabelled(scored: Scored) -> list[LabelledPath]:
    """Walks whose given length disagrees grossly with the rest, as a mistyped one does."""
    measured = _of_usable_length(scored)
    require_enough(len(measured), [path.name for path, found in scored if found.coverage < MIN_COVERAGE])
    ratios = np.divide(*_lengths_m(measured))
    typed = np.array([path.true_xy_m is None for path, _ in measured])
    disagrees = typed & (np.abs(ratios / np.median(ratios) - 1) > MAX_DISAGREEMENT)
    too_many = disagrees.mean() >= 0.5 or (~disagrees).sum() < MIN_PATHS
    if too_many or not PLAUSIBLE_SCALE[0] <= np.median(ratios) <= PLAUSIBLE_SCALE[1]:
        path, found = measured[int(np.argmax(np.abs(np.log(ratios))))]
        raise UnfitPaths(
            f"The labelled lengths are too far from the traces: “{path.name}” is given as {path.length_m:,.1f} m and "
            f"measures {found.distance_m:,.1f} m. Check their units, and that each length is for the whole walk."
        )
    return [path for (path, _), wrong in zip(measured, disagrees, strict=True) if wrong]


def _of_usable_length(scored: Scored) -> Scored:
    return [pair for pair in scored if has_usable_length(*pair)]


def scale_of(scored: Scored) -> float:
    true_m, found_m = _lengths_m(_of_usable_length(scored))
    return float(true_m.sum() / found_m.sum())


def with_error_range(train: Scored, held_out: Scored, model: bytes, *, fine_tuned: bool) -> Calibration:
    """The scale comes from the walks that were trained on, so that the others can test it.

    The range comes from the others too, unless they are very few or the network never saw any.
    """
    scale, held_out = scale_of(train), _of_usable_length(held_out)
    walks = _of_usable_length(held_out if fine_tuned and len(held_out) >= MIN_HELD_OUT else [*train, *held_out])
    scaled_model = read_model(model).calibrated(Calibration(scale, scale_error=0)).to_bytes()
    walks = [(path, estimate(path.t_s, path.xy_m, model=scaled_model)) for path, _ in walks]
    true_m, found_m = _lengths_m(walks)
    predicted_sd_m = np.array([found.errors.sd_m for _, found in walks])
    degrees_of_freedom = len(walks) - 1 + PRIOR_WALKS
    spread = np.sqrt(((((true_m - found_m) / predicted_sd_m) ** 2).sum() + PRIOR_WALKS) / degrees_of_freedom)
    spread *= stdtrit(degrees_of_freedom, 0.95) / Z_90
    # Walks along one route share its errors, so only different routes make the scale surer.
    paths = [path for path, _ in _of_usable_length(train)]
    routes = len({path.route or path.length_m for path in paths})
    tape_error = TAPE_ERROR * np.mean([path.true_xy_m is None for path in paths])
    scale_error = np.hypot(spread * predicted_sd_m.sum() / found_m.sum(), tape_error) / np.sqrt(routes)
    calibration = Calibration(scale, float(scale_error), float(spread))
    if len(walks) < MIN_WALKS_FOR_QUANTILE:
        return calibration
    # Errors have heavy tails, so with walks enough the range is made to hold nine in ten by count.
    calibrated_model = read_model(model).calibrated(calibration).to_bytes()
    low_m = np.array([estimate(path.t_s, path.xy_m, model=calibrated_model).distance_low_m for path, _ in walks])
    factor = max(0.5, np.quantile(np.abs(true_m - found_m) / (found_m - low_m), 0.9, method="weibull"))
    return Calibration(scale, float(max(tape_error / np.sqrt(routes), scale_error * factor)), float(spread * factor))
