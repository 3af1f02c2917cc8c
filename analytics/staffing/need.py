"""How many people some work takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytics.allocation.models import Seat


@dataclass(frozen=True)
class Need:
    """`load` is the share of those people's hours that the work takes."""

    work_hours: float
    pickers: int
    load: float
    set_by_distance: bool


def need_for(seconds: float, metres: float, seats: Sequence[Seat]) -> Need:
    """People are taken in the order listed. Any beyond those have the mean hours and the highest limit."""
    hours, limits_m = [seat.hours for seat in seats], [seat.limit_m for seat in seats]
    work_hours, usual_hours = seconds / 3600, float(np.mean(hours))
    by_time = _fewest(work_hours, hours, usual_hours)
    by_distance = _fewest(metres, limits_m, max(limits_m)) if max(limits_m) else 0
    pickers = max(by_time, by_distance)
    their_hours = sum(hours[:pickers]) + max(0, pickers - len(hours)) * usual_hours
    return Need(round(work_hours, 2), pickers, round(work_hours / their_hours, 4), by_distance > by_time)


def _fewest(amount: float, capacities: Sequence[float], further: float) -> int:
    enough = np.cumsum(capacities) >= amount
    if enough.any():
        return int(enough.argmax()) + 1
    return len(capacities) + math.ceil((amount - sum(capacities)) / further)
