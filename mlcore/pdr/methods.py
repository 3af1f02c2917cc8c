"""Ways to tell speed from a recording. A method's module, and so torch, is imported when it is first used."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Protocol

import numpy as np

from mlcore.methods import PHONE_METHODS, Weights
from mlcore.pdr.recording import Recording

DEFAULT_METHOD = "pdr-gait"


@dataclass(frozen=True)
class Paces:
    speed_mps: np.ndarray  # for each half second; zero in place
    error: float  # the standard deviation of a long walk's distance, as a share of it
    unexplained: np.ndarray | bool = False  # where a steady rhythm was not counted as steps
    doubtful: np.ndarray | None = None  # where a ride or hand work is about as likely as steps, if the method can tell


class PhoneMethod(Protocol):
    def __init__(self, weights: Weights) -> None: ...

    def paces(self, recording: Recording) -> Paces: ...


def method_class(name: str) -> type[PhoneMethod]:
    return resolve_name(f"{__package__}.{PHONE_METHODS[name][0]}")
