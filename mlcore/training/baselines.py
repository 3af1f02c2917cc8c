"""Training or tuning every method but `adaptive` on labelled paths."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlcore.distance.errors import Z_90, Calibration
from mlcore.estimator import estimate
from mlcore.labelled import LabelledPath, truth_of
from mlcore.methods import method_class
from mlcore.model_file import Model

RANGE_WALKS = 60
MIN_LENGTH_M = 10


def fit_baseline(method: str, paths: Sequence[LabelledPath], provenance: dict[str, Any], **options: Any) -> Model:
    """Fits a method and calibrates it. These methods predict no variance, so their range is their training error."""
    fitted: Any = method_class(method)
    model = Model(method, fitted.fit([truth_of(path) for path in paths], **options), provenance)
    data, walks = model.to_bytes(), [(path, path.length_m) for path in paths if (path.length_m or 0) >= MIN_LENGTH_M]
    errors = [
        abs((true_m or 0) / max(estimate(path.t_s, path.xy_m, model=data).distance_m, 1) - 1)
        for path, true_m in walks[:: len(walks) // RANGE_WALKS + 1]
    ]
    scale_error = float(np.hypot(np.quantile(errors, 0.9) / Z_90, Calibration.scale_error))
    return model.calibrated(Calibration(scale_error=min(scale_error, 1.0)))
