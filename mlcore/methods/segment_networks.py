"""The published encoder-decoder (`fixed`), and CNN-S, which is the same without its trajectory decoder."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mlcore.labelled import Truth
from mlcore.methods import Weights
from mlcore.methods.segments import SEGMENT_FIXES, SegmentMethod, Segments, segments_of, tuned_smoothing
from mlcore.methods.smoothing import positions
from mlcore.methods.unet import weights_of
from mlcore.statuses import MOVEMENTS

WIDTHS = (2, 64, 128, 256)
EPOCHS = 100
BATCH = 64
LEARNING_RATE = 0.002
LINEAR_WITHIN_M = 0.3
PREFIX = "classifier."


class Classifier(nn.Module):
    """The encoder (C1, P1, C2, P2, C3) and the status decoder, which are all that a model file keeps."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.convs = nn.ModuleList(nn.Conv1d(WIDTHS[n - 1], WIDTHS[n], 3, padding=1) for n in (1, 2, 3))
        self.status = nn.Linear(WIDTHS[-1] * (size // 4), len(MOVEMENTS))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, list[tuple[Tensor, torch.Size]]]:
        """Returns the logits, the latent code, and the indices of each max pooling."""
        poolings = []
        for conv in self.convs[:-1]:
            features = conv(x).relu()
            x, indices = functional.max_pool1d(features, 2, return_indices=True)
            poolings.append((indices, features.shape))
        code = self.convs[-1](x).relu()
        return self.status(code.flatten(1)), code, poolings


class TrajectoryDecoder(nn.Module):
    """The encoder's mirror image. Having to restore the true path teaches the encoder to see through noise."""

    def __init__(self) -> None:
        super().__init__()
        self.deconvs = nn.ModuleList(nn.ConvTranspose1d(WIDTHS[n], WIDTHS[n - 1], 3, padding=1) for n in (3, 2, 1))

    def forward(self, x: Tensor, poolings: list[tuple[Tensor, torch.Size]]) -> Tensor:
        for deconv, (indices, shape) in zip(self.deconvs, reversed(poolings), strict=False):
            x = functional.max_unpool1d(deconv(x).relu(), indices, [2], output_size=list(shape))
        return self.deconvs[-1](x)


def _as_input(hops_m: np.ndarray) -> Tensor:
    """Positions about the segment's centre. Large offsets are compressed, or a walk would dwarf a sway."""
    at_m = positions(hops_m)[:, :-1]
    at_m -= at_m.mean(axis=1, keepdims=True)
    reach = np.abs(at_m) / LINEAR_WITHIN_M + 1e-9
    scaled = at_m / LINEAR_WITHIN_M * np.arcsinh(reach) / reach
    return torch.tensor(np.stack([scaled.real, scaled.imag], axis=1), dtype=torch.float32)


class EncoderDecoder(SegmentMethod):
    trajectory_weight = 1.0

    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        self.network = Classifier(self.size).eval()
        own = {name.removeprefix(PREFIX): values for name, values in weights.items() if name.startswith(PREFIX)}
        self.network.load_state_dict({name: torch.tensor(values) for name, values in own.items()})

    @torch.inference_mode()
    def classify(self, hops_m: np.ndarray) -> np.ndarray:
        return torch.cat([self.network(part)[0].argmax(1) for part in _as_input(hops_m).split(512)]).numpy()

    @classmethod
    def fit(
        cls,
        truths: Sequence[Truth],
        *,
        size: int = SEGMENT_FIXES,
        epochs: int = EPOCHS,
        seed: int = 0,
        validation: Segments | None = None,
        on_epoch: Callable[[float, float], None] = lambda loss, validation_loss: None,
    ) -> dict[str, np.ndarray]:
        """Adam, on cross-entropy plus the weighted L2 loss. The loss on `validation` is reported and never used."""
        torch.manual_seed(seed)
        segments, classifier, decoder = segments_of(truths, size), Classifier(size), TrajectoryDecoder()

        def tensors(of: Segments) -> list[Tensor]:
            return [_as_input(of.hops_m), _as_input(of.true_hops_m), torch.tensor(of.classes)]

        def loss_of(noisy: Tensor, true: Tensor, classes: Tensor) -> Tensor:
            logits, code, poolings = classifier(noisy)
            loss = functional.cross_entropy(logits, classes)
            if cls.trajectory_weight:
                loss = loss + cls.trajectory_weight * functional.mse_loss(decoder(code, poolings), true)
            return loss

        (noisy, true, classes), held_out = tensors(segments), tensors(validation) if validation else None
        optimiser = torch.optim.Adam([*classifier.parameters(), *decoder.parameters()], fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, epochs * -(-len(classes) // BATCH))
        for _ in range(epochs):
            total = 0.0
            for rows in torch.randperm(len(classes)).split(BATCH):
                angle = torch.rand(len(rows)) * 2 * torch.pi  # aisles run in any direction
                rotation = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], 1).view(-1, 2, 2)
                loss = loss_of(rotation @ noisy[rows], rotation @ true[rows], classes[rows])
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()
                total += loss.item() * len(rows)
            with torch.no_grad():
                on_epoch(total / len(classes), loss_of(*held_out).item() if held_out else np.nan)
        return tuned_smoothing(segments) | {PREFIX + name: values for name, values in weights_of(classifier).items()}


class PlainCnn(EncoderDecoder):
    trajectory_weight = 0.0
