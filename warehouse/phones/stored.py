"""The stored form of a recording: a compressed .npz of accelerations and speeds, and never of places."""

import io
from typing import Any

import numpy as np

from mlcore.pdr.recording import RESOLUTION_MPS2, Recording, from_counts

VERSION = 1


def encode(recording: Recording) -> bytes:
    counts = np.rint(recording.acceleration_mps2 / RESOLUTION_MPS2).astype("<i2").T
    # Differences wrap around, and so do their sums.
    arrays: dict[str, Any] = {"changes": np.diff(counts, prepend=np.int16(0)), "heard": recording.heard}
    optional = {"speed_mps": recording.speed_mps, "length_m": recording.length_m}
    arrays |= {name: value for name, value in optional.items() if value is not None}
    np.savez_compressed(data := io.BytesIO(), rate_hz=recording.rate_hz, **arrays)
    return data.getvalue()


def decode(data: bytes) -> Recording:
    arrays = np.load(io.BytesIO(data))
    counts = np.ascontiguousarray(np.cumsum(arrays["changes"], 1, np.int16).T)
    length_m = float(arrays["length_m"]) if "length_m" in arrays else None
    return Recording(from_counts(counts), arrays["heard"], float(arrays["rate_hz"]), arrays.get("speed_mps"), length_m)
