"""Measuring by the scale that a confirmed location map has shown."""

from dataclasses import replace

import numpy as np
import polars as pl

from mlcore import Estimate
from mlcore.distance.errors import Calibration
from mlcore.model_file import read_model
from warehouse.sites.models import Site
from warehouse.traces.models import FrameCorrection, ScaleCorrection
from warehouse.workforce.models import Shift

# A fit cannot see an error of the map itself, or that the installation's metre differs from place to place.
UNSEEN_SCALE_ERROR = 0.007


class Scaling:
    """For one shift's fixes. A model that test walks have calibrated corrects the scale itself, and so gets none."""

    def __init__(self, site: Site, model: bytes, fixes: pl.DataFrame) -> None:
        scales = list(site.scale_corrections.select_related("floor"))
        self.scales = scales if scales and not _is_calibrated(model) else []
        self._fixes = fixes

    def narrowed(self, found: Estimate) -> Estimate:
        """With the range of a known scale, if every floor that the fixes are on has one."""
        errors = {each.floor.code: each.error for each in self.scales}
        if not errors or not set(self._fixes["floor"].unique()) <= errors.keys():
            return found
        scale_error = float(np.hypot(max(errors.values()), UNSEEN_SCALE_ERROR))
        return replace(found, calibration=replace(found.calibration, scale_error=scale_error))


def metres_per_map_metre(shift: Shift) -> dict[int, float]:
    """By floor id, where the traces were stretched to lie on the map but the shift is measured in their own metres."""
    scaled = ScaleCorrection.objects.filter(site=shift.site_id).values("floor")
    frames = list(FrameCorrection.objects.filter(site=shift.site_id, is_drift=False).exclude(floor__in=scaled))
    if not frames or _is_calibrated(shift.result.model.read()):
        return {}
    return {each.floor_id: each.metres_per_unit / each.factor for each in frames}


def _is_calibrated(model: bytes) -> bool:
    return read_model(model).calibration != Calibration()
