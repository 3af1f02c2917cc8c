"""Statuses and distances from position traces: arrays in, dataclasses out.

Importing this package does not import torch; the first estimate does.
"""

from mlcore.distance.timeline import Bout
from mlcore.estimator import Estimate, estimate
from mlcore.methods import METHODS
from mlcore.model_file import ModelError
from mlcore.statuses import STEP_S, Status
from mlcore.traces.fixes import MAX_DAYS

__all__ = ["MAX_DAYS", "METHODS", "STEP_S", "Bout", "Estimate", "ModelError", "Status", "estimate"]
