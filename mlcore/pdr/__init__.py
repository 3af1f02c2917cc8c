"""Distance from a phone's accelerometer (pedestrian dead reckoning). Importing this does not import torch."""

from mlcore.pdr.estimator import PhoneEstimate, estimate
from mlcore.pdr.recording import Recording, recording_of

__all__ = ["PhoneEstimate", "Recording", "estimate", "recording_of"]
