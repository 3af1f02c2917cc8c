"""Models as safetensors files with JSON metadata. Nothing here imports torch."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

FORMAT = 1
SHIPPED_MODEL = Path(__file__).parents[1] / "weights" / "adaptive.safetensors"
MAX_BYTES = 20 << 20

ModelSource = Path | str | bytes | None


class ModelError(ValueError):
    """The file is no whole Footwork model."""


@dataclass(frozen=True, eq=False)
class Model:
    method: str
    weights: dict[str, np.ndarray]
    provenance: dict[str, Any]

    @property
    def checksum(self) -> str:
        digest = hashlib.sha256()
        for name, values in sorted(self.weights.items()):
            digest.update(name.encode() + values.tobytes())
        return digest.hexdigest()

    @property
    def version(self) -> str:
        return f"{self.method}-{self.checksum[:12]}"

    def to_bytes(self) -> bytes:
        about = {
            "format": FORMAT,
            "method": self.method,
            "sha256": self.checksum,
            "provenance": self.provenance,
        }
        return safetensors.numpy.save(self.weights, {"footwork": json.dumps(about, sort_keys=True)})


def model_bytes(source: ModelSource) -> bytes:
    if isinstance(source, bytes):
        return source
    with Path(source or SHIPPED_MODEL).open("rb") as file:
        return file.read(MAX_BYTES)


def read_model(data: bytes) -> Model:
    try:
        weights = safetensors.numpy.load(data)
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        about = json.loads(header["__metadata__"]["footwork"])
        model = Model(about["method"], weights, about["provenance"])
        file_format, checksum = about["format"], about["sha256"]
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ModelError("This is not a whole Footwork model file.") from error
    if file_format != FORMAT:
        raise ModelError(f"The model has format {file_format}, which needs a newer Footwork.")
    if checksum != model.checksum:
        raise ModelError("The model file is damaged: its weights do not match their checksum.")
    return model
