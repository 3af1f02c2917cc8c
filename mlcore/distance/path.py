"""Where someone most likely went, for drawing. Distances do not come from it."""

import numpy as np
from numpy.typing import ArrayLike

from mlcore.runs import true_runs
from mlcore.statuses import STEP_S, UNOBSERVED, Status
from mlcore.traces.fixes import usable_fixes
from mlcore.traces.readings import readings_of

SMOOTHING_S = {
    Status.UNINTENTIONAL: 1.5,
    Status.SHORT_RANGE: 0.5,
    Status.LONG_RANGE: 0.6,
    Status.RIDING: 0.4,
    Status.UNCERTAIN: 0.5,
}
NEAR_A_FIX_S = 10.0


def cleaned_path(t_s: ArrayLike, xy_m: ArrayLike, status: np.ndarray, start_s: float) -> np.ndarray:
    """An x and a y for each step of `status`, from the fixes of one floor; NaN where they do not tell."""
    from scipy.ndimage import gaussian_filter1d

    fixes = usable_fixes(t_s, xy_m, span_s=(start_s, start_s + len(status) * STEP_S))
    if not len(fixes.t_s):
        return np.full((len(status), 2), np.nan)
    readings = readings_of(fixes.t_s - start_s, fixes.at_m)
    steps_s = np.arange(len(status)) * STEP_S
    even_m = np.interp(steps_s, readings.t_s, readings.at_m)
    path_m = even_m.copy()
    for movement, smoothing_s in SMOOTHING_S.items():
        smooth_m = gaussian_filter1d(even_m, smoothing_s / STEP_S, mode="nearest")
        path_m[status == movement] = smooth_m[status == movement]
    for start, end in zip(*true_runs(status == Status.STATIONARY), strict=True):
        path_m[start:end] = np.median(even_m[start:end].real) + 1j * np.median(even_m[start:end].imag)
    nearest = np.rint(np.interp(steps_s, readings.t_s, np.arange(len(readings.t_s)))).astype(int)
    path_m[
        np.isin(status, (*UNOBSERVED, Status.OFF_DUTY)) | (np.abs(readings.t_s[nearest] - steps_s) > NEAR_A_FIX_S)
    ] = np.nan + 1j * np.nan
    return np.c_[path_m.real, path_m.imag]
