"""Running a model over a track of any length."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d

from mlcore.status.model_file import ModelError, read_model
from mlcore.status.network import COARSEST_STEPS, Network
from mlcore.statuses import MOVEMENTS

# Small enough for the processor's cache. The margin is wider than all that the network looks at.
CHUNK_STEPS = 8192
MARGIN_STEPS = 6 * COARSEST_STEPS
VOTING_STEPS = 5


@dataclass(frozen=True)
class Steps:
    status: np.ndarray
    step_m: np.ndarray
    variance_m2: np.ndarray


@lru_cache(maxsize=4)
def load_network(data: bytes) -> tuple[Network, str]:
    """With the model's version."""
    model = read_model(data)
    network = Network()
    try:
        network.load_state_dict({name: torch.tensor(values) for name, values in model.weights.items()})
    except RuntimeError as error:
        raise ModelError(f"The model is for the method “{model.method}”, or for another network.") from error
    return network.eval().to(memory_format=torch.channels_last), model.version  # type: ignore[call-overload]


@torch.inference_mode()
def predict(network: Network, channels: np.ndarray) -> Steps:
    length = channels.shape[1]
    padded = torch.from_numpy(np.pad(channels, ((0, 0), (COARSEST_STEPS, COARSEST_STEPS + -length % COARSEST_STEPS))))
    parts = []
    for start in range(0, padded.shape[1], CHUNK_STEPS):
        before = min(start, MARGIN_STEPS)
        logits, step_m, variance_m2 = network(padded[None, :, start - before : start + CHUNK_STEPS + MARGIN_STEPS])
        outputs = torch.cat([logits[0].contiguous().softmax(0), step_m, variance_m2])
        parts.append(outputs[:, before : before + CHUNK_STEPS])
    *shares, lengths_m, variances_m2 = torch.cat(parts, 1)[:, COARSEST_STEPS : COARSEST_STEPS + length].numpy()
    votes = uniform_filter1d(np.stack(shares, 1), VOTING_STEPS, axis=0)
    return Steps(np.array(MOVEMENTS, np.uint8)[votes.argmax(1)], lengths_m, variances_m2)
