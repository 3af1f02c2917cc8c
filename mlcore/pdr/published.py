"""The published method: a trimmed AlexNet sorts each second into a class of speed, and the classes' speeds add up.

From "Transfer Learning Approach for Indoor Localization with Small Datasets". Its rival, a multiscale CNN-RNN, is here
too. The paper gives neither the layers' sizes nor the window, so those are chosen for this data.
"""

import numpy as np
import torch
from scipy.signal import lfilter
from torch import Tensor, nn

from mlcore.methods import Weights
from mlcore.pdr.methods import Paces
from mlcore.pdr.recording import Recording
from mlcore.pdr.sway import SWAY_HZ, sway_of

CLASSES = 16
FASTEST_MPS = 3.0
WINDOW = 4 * SWAY_HZ
CHANNELS = 2
NOISE_RATIO = 2.0  # of the process to the measurement, as variances
ERROR = 0.2


def speeds_of(classes: int) -> np.ndarray:
    """The speed at the middle of each class."""
    return np.linspace(0, FASTEST_MPS, classes)


def class_of(speed_mps: np.ndarray, classes: int) -> np.ndarray:
    return np.rint(speed_mps.clip(0, FASTEST_MPS) / FASTEST_MPS * (classes - 1)).astype(np.int64)


def earth_frame(recording: Recording) -> np.ndarray:
    """(CHANNELS, samples): vertical and horizontal acceleration, Kalman-smoothed.

    East and north are taken together, since a heading says nothing about speed.
    """
    sway = sway_of(recording, by_orientation=True)
    axes = np.c_[sway.vertical, sway.horizontal]
    # A Kalman filter for a random walk soon settles to a constant gain.
    predicted = (NOISE_RATIO + np.sqrt(NOISE_RATIO**2 + 4 * NOISE_RATIO)) / 2
    gain = predicted / (predicted + 1)
    axes = lfilter([gain], [1, gain - 1], axes, axis=0)
    return np.stack([axes[:, 0], np.linalg.norm(axes[:, 1:], axis=1)]).astype(np.float32)


def windows_of(channels: np.ndarray) -> np.ndarray:
    """(seconds, CHANNELS, WINDOW), each centred on its second."""
    margin = (WINDOW - SWAY_HZ) // 2
    padded = np.pad(channels, ((0, 0), (margin, margin + -channels.shape[1] % SWAY_HZ)), "reflect")
    return np.lib.stride_tricks.sliding_window_view(padded, WINDOW, axis=1)[:, ::SWAY_HZ].transpose(1, 0, 2)


class AlexNet(nn.Module):
    """Five convolutions with same padding, one hidden dense layer with dropout, and no batch normalisation."""

    def __init__(self, classes: int = CLASSES) -> None:
        super().__init__()

        def layer(inputs: int, outputs: int, size: int, *, pooled: bool) -> nn.Sequential:
            pool = [nn.MaxPool1d(2)] if pooled else []
            return nn.Sequential(nn.Conv1d(inputs, outputs, size, padding="same"), nn.ReLU(), *pool)

        self.early = nn.Sequential(layer(CHANNELS, 24, 7, pooled=True), layer(24, 48, 5, pooled=True))
        self.late = nn.Sequential(
            layer(48, 64, 3, pooled=False),
            layer(64, 64, 3, pooled=False),
            layer(64, 48, 3, pooled=True),
            nn.Flatten(),
            nn.Dropout(0.3),
            nn.Linear(48 * WINDOW // 8, 96),
            nn.ReLU(),
            nn.Linear(96, classes),
        )

    def forward(self, windows: Tensor) -> Tensor:
        return self.late(self.early(windows / 3))


class MultiscaleCrnn(nn.Module):
    """Convolutions at three scales side by side, read in order by a GRU."""

    def __init__(self, classes: int = CLASSES) -> None:
        super().__init__()
        self.scales = nn.ModuleList(
            nn.Sequential(nn.Conv1d(CHANNELS, 16, size, padding="same"), nn.ReLU(), nn.MaxPool1d(4))
            for size in (3, 7, 15)
        )
        self.memory = nn.GRU(48, 48, batch_first=True)
        self.head = nn.Linear(48, classes)

    def forward(self, windows: Tensor) -> Tensor:
        seen = torch.cat([scale(windows / 3) for scale in self.scales], 1)
        return self.head(self.memory(seen.mT)[0].mean(1))


@torch.inference_mode()
def classify(network: nn.Module, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The class of each window, and its speed."""
    logits = torch.cat([network.eval()(part) for part in torch.tensor(windows).split(1024)])
    classes = logits.argmax(1).numpy()
    return classes, speeds_of(logits.shape[1])[classes]


def predicted_speeds(network: nn.Module, recording: Recording) -> np.ndarray:
    return np.repeat(classify(network, windows_of(earth_frame(recording)))[1], 2)[: recording.steps]


class Transfer:
    def __init__(self, weights: Weights) -> None:
        self.network = AlexNet()
        self.network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})

    def paces(self, recording: Recording) -> Paces:
        return Paces(predicted_speeds(self.network, recording), ERROR)
