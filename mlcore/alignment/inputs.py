"""What alignment is given: the tags' positions and the WMS's confirmations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

Texts = Sequence[str] | np.ndarray


@dataclass(frozen=True)
class TagTrace:
    """Fixes or a stored track of one tag: n times in seconds since 1970, and n pairs of x and y, which may be NaN.

    A tag may have many traces, such as one a day, if they do not overlap. `floor` is one whole number, or n of them.
    """

    tag: str
    t_s: ArrayLike
    xy: ArrayLike
    floor: ArrayLike = 0


@dataclass(frozen=True)
class Confirmations:
    """One element for each line, in any order. `t_s` is on the WMS's clock, and an empty text is unknown."""

    user: Texts
    t_s: ArrayLike
    location: Texts
    job: Texts
    destination: Texts | None = None
