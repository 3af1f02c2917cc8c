"""The default method: the network over a whole track of any length."""

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d

from mlcore.methods import Steps, Weights
from mlcore.methods.unet import COARSEST_STEPS, Network
from mlcore.statuses import MOVEMENTS
from mlcore.traces.track import ResampledTrack

# Small enough for the processor's cache. The margin is wider than all that the network looks at.
CHUNK_STEPS = 32_768
MARGIN_STEPS = 6 * COARSEST_STEPS
VOTING_STEPS = 5


class Adaptive:
    def __init__(self, weights: Weights) -> None:
        self.network = Network()
        self.network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
        self.network.eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def steps(self, track: ResampledTrack) -> Steps:
        return _predict(self.network, track.channels)


@torch.inference_mode()
def _predict(network: Network, channels: np.ndarray) -> Steps:
    length = channels.shape[1]
    padded = torch.from_numpy(np.pad(channels, ((0, 0), (COARSEST_STEPS, COARSEST_STEPS + -length % COARSEST_STEPS))))
    parts = []
    for start in range(0, padded.shape[1], CHUNK_STEPS):
        before = min(start, MARGIN_STEPS)
        logits, step_m, variance_m2 = network(padded[None, :, start - before : start + CHUNK_STEPS + MARGIN_STEPS])
        outputs = torch.cat([logits[0].contiguous().softmax(0), step_m, variance_m2])
        parts.append(outputs[:, before : before + CHUNK_STEPS])
    *probabilities, lengths_m, variances_m2 = torch.cat(parts, 1)[:, COARSEST_STEPS : COARSEST_STEPS + length].numpy()
    votes = uniform_filter1d(np.stack(probabilities, 1), VOTING_STEPS, axis=0)
    return Steps(np.array(MOVEMENTS, np.uint8)[votes.argmax(1)], lengths_m, variances_m2)
