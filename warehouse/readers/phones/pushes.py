"""Sensor Logger's HTTP push. Only accelerations are read from it, so places and every other sensor end here."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from mlcore.pdr.recording import MAX_MPS2, MIN_HZ, RESOLUTION_MPS2
from warehouse.readers.problems import BadFile

MAX_BYTES = 32 << 20
MAX_NS = 2**63
SAMPLE = np.dtype([("sensor", "u1"), ("t_us", "<i8"), ("counts", "<i2", 3)])
ENOUGH_TO_JUDGE = 5  # samples of one batch


class Sensor(IntEnum):
    """The numbers are stored."""

    TOTAL = 1
    WITHOUT_GRAVITY = 2
    GRAVITY = 3


SENSORS = {"totalacceleration": Sensor.TOTAL, "accelerometer": Sensor.WITHOUT_GRAVITY, "gravity": Sensor.GRAVITY}


@dataclass(frozen=True)
class Push:
    session: str  # the same for all batches of one recording
    samples: np.ndarray  # of SAMPLE

    @property
    def advice(self) -> str:
        """What to change in the app for a good figure, if anything."""
        motion = self.samples[self.samples["sensor"] != Sensor.GRAVITY]
        if len(motion) < ENOUGH_TO_JUDGE:
            return ""
        if np.median(np.diff(np.sort(motion["t_us"]))) > 1e6 / MIN_HZ:
            return "These are too few samples a second to show steps. Set the sampling rate to 50 Hz, and start again."
        lacks_gravity = (
            len(motion) == len(self.samples) and np.abs(motion["counts"].mean(0)).sum() * RESOLUTION_MPS2 < 5
        )
        return "Switch on Gravity too, and start again. It makes the distance more accurate." if lacks_gravity else ""


def read_push(body: bytes) -> Push:
    """A reading that is not a whole sample is left out."""
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict) or not isinstance(message.get("payload"), list):
        raise BadFile("This is not what Sensor Logger's HTTP Push sends: a JSON object with a “payload”.")
    rows = np.array(list(_readings(message["payload"])), float).reshape(-1, 5)
    rows = rows[np.isfinite(rows).all(1)]
    if (is_total := rows[:, 0] == Sensor.TOTAL).any():
        rows = rows[is_total]  # the other two add up to it
    samples = np.empty(len(rows), SAMPLE)
    samples["sensor"], samples["t_us"] = rows[:, 0], rows[:, 1]
    samples["counts"] = np.rint(rows[:, 2:].clip(-MAX_MPS2, MAX_MPS2) / RESOLUTION_MPS2)
    return Push(f"{message.get('deviceId')} {message.get('sessionId')}", samples)


def _readings(payload: list) -> Iterator[tuple[int, int, float, float, float]]:
    for reading in payload:
        try:
            sensor, values, t_ns = SENSORS[reading["name"]], reading["values"], int(reading["time"])
            if 0 <= t_ns < MAX_NS:
                yield sensor, t_ns // 1000, float(values["x"]), float(values["y"]), float(values["z"])
        except (KeyError, TypeError, ValueError, OverflowError):
            continue


def accelerations_of(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The times in seconds and the accelerations in m/s² of one session's samples, with gravity if they have it."""
    total, linear, gravity = (np.sort(samples[samples["sensor"] == each], order="t_us") for each in Sensor)
    motion = total if len(total) else linear
    counts = motion["counts"].astype(float)
    if len(gravity) and not len(total):
        counts += np.stack([np.interp(motion["t_us"], gravity["t_us"], axis) for axis in gravity["counts"].T], 1)
    return motion["t_us"] / 1e6, counts * RESOLUTION_MPS2
