"""Models as safetensors files with JSON metadata. Nothing here imports torch."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from mlcore.distance.errors import Calibration
from mlcore.methods import DEFAULT_METHOD, METHODS, PHONE_METHODS, Method, Weights, method_class

FORMAT = 1
KNOWN_METHODS = (*METHODS, *PHONE_METHODS)
CALIBRATION_KEY = "calibration"
WRONG_WEIGHTS_MESSAGE = "The weights in this file are not those of the method “{}”."
MAX_BYTES = 20 << 20

ModelSource = Path | str | bytes
T = TypeVar("T")


class ModelError(ValueError):
    """The file is not a valid Footwork model."""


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

    @property
    def calibration(self) -> Calibration:
        try:
            return Calibration(*map(float, self.weights.get(CALIBRATION_KEY, ())))
        except (TypeError, ValueError) as error:
            raise ModelError("The model's calibration is impossible.") from error

    @property
    def is_for_phones(self) -> bool:
        return self.method in PHONE_METHODS

    def of_phones(self) -> "Model":
        if not self.is_for_phones:
            raise ModelError("This model is for tags' positions, not for a phone's recordings.")
        return self

    def of_tags(self) -> "Model":
        if self.is_for_phones:
            raise ModelError("This model is for a phone's recordings, not for tags' positions.")
        return self

    def calibrated(self, calibration: Calibration, **provenance: Any) -> "Model":
        weights = self.weights | {CALIBRATION_KEY: np.array(astuple(calibration))}
        return Model(self.method, weights, self.provenance | provenance)

    def to_bytes(self) -> bytes:
        metadata = {
            "format": FORMAT,
            "method": self.method,
            "sha256": self.checksum,
            "provenance": self.provenance,
        }
        return safetensors.numpy.save(self.weights, {"footwork": json.dumps(metadata, sort_keys=True)})


def shipped_model(method: str = DEFAULT_METHOD) -> Path:
    if method not in KNOWN_METHODS:
        raise ValueError(f"There is no method “{method}”. Choose from: {', '.join(METHODS)}.")
    return Path(__file__).parent / "weights" / f"{method}.safetensors"


def model_bytes(source: ModelSource) -> bytes:
    if isinstance(source, bytes):
        return source
    with Path(source).open("rb") as file:
        return file.read(MAX_BYTES)


def read_model(data: bytes) -> Model:
    try:
        weights = safetensors.numpy.load(data)
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        metadata = json.loads(header["__metadata__"]["footwork"])
        model = Model(metadata["method"], weights, metadata["provenance"])
        file_format, checksum = metadata["format"], metadata["sha256"]
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ModelError("This is not a whole Footwork model file.") from error
    if file_format != FORMAT:
        raise ModelError(f"The model has format {file_format}, which needs a newer Footwork.")
    if checksum != model.checksum:
        raise ModelError("The model file is damaged: its weights do not match their checksum.")
    if not isinstance(model.method, str) or model.method not in KNOWN_METHODS or not isinstance(model.provenance, dict):
        raise ModelError("The model is for a method that this Footwork does not have.")
    if not all(np.isfinite(values).all() for values in weights.values()):
        raise ModelError("The model file is damaged: some of its weights are not numbers.")
    return model


def check_like_shipped(model: Model) -> None:
    """Checks that the weights have the shipped model's names, shapes and types, without importing torch."""

    def layout(of: Model) -> dict[str, tuple[tuple[int, ...], np.dtype]]:
        return {name: (each.shape, each.dtype) for name, each in of.calibrated(of.calibration).weights.items()}

    if layout(model) != layout(read_model(model_bytes(shipped_model(model.method)))):
        raise ModelError(WRONG_WEIGHTS_MESSAGE.format(model.method))


@dataclass(frozen=True)
class LoadedModel:
    name: str
    version: str
    method: Method
    calibration: Calibration


@lru_cache(maxsize=len(METHODS) + 4)
def load_model(data: bytes) -> LoadedModel:
    model = read_model(data).of_tags()
    weights = {name: each for name, each in model.weights.items() if name != CALIBRATION_KEY}
    method = build_method(method_class(model.method), weights, model.method)
    return LoadedModel(model.method, model.version, method, model.calibration)


def build_method(kind: Callable[[Weights], T], weights: Weights, method: str) -> T:
    try:
        return kind(weights)
    except (KeyError, IndexError, RuntimeError, TypeError, ValueError) as error:
        raise ModelError(WRONG_WEIGHTS_MESSAGE.format(method)) from error
