"""When a tag lay on its charger or untouched, judged from its minutes."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from mlcore.runs import true_runs
from warehouse.traces.minutes import BLUR_MS, MINUTE_MS

DOCKED_MIN = 5
UNTOUCHED_MIN = 65  # people do sit for an hour
MAX_SILENT_MIN = 240  # a parked tag may wake only now and then
# No minute's verdict depends on anything further from it than this.
REACH = timedelta(minutes=2 * (MAX_SILENT_MIN + UNTOUCHED_MIN))
STILL_M, DRIFT_M, MAX_HOP_M, NOISE_MIN = 0.15, 0.12, 1.5, 15
MAX_DISTURBANCE_M, MAX_DISTURBED_MIN = 2.5, 3  # as when somebody stands in front of an anchor
LINGERING_M = 1.5

InChargers = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Verdicts:
    """Minutes since 1970. `docks` and `rests` are those in which the tag came to a charger, or began to lie."""

    moving: np.ndarray
    parked: np.ndarray
    docks: np.ndarray
    rests: np.ndarray


def judge(minutes: np.ndarray, in_chargers: InChargers) -> Verdicts:
    """Classifies at least one minute, given in time order. `in_chargers` takes floor ids and places in metres."""
    from scipy.ndimage import percentile_filter

    number, floor = minutes["minute"].astype(np.int64), minutes["floor"]
    at_m, last_m = ((minutes[f"{name}x_cm"] + 1j * minutes[f"{name}y_cm"]) / 100 for name in ("", "last_"))
    spread_m = minutes["spread_cm"] / 100
    # The quieter minutes show how far noise spreads, unless that is far more than the tag hops.
    per_blur = np.maximum(1, minutes["fixes"] * BLUR_MS / MINUTE_MS / 1.5)
    noise_m = np.minimum(minutes["hop_mm"] / 1000, MAX_HOP_M) / np.sqrt(per_blur)
    noise_m, usual_m = (percentile_filter(each, 30, NOISE_MIN, mode="nearest") for each in (noise_m, spread_m))
    usual_m = np.clip(usual_m, 1.1 * noise_m, DRIFT_M + noise_m)
    allowed_m = STILL_M + 1.6 * usual_m
    shift_m = 2 * STILL_M + usual_m + np.where(minutes["fixes"] < 3, 0.3, 0)
    silent = np.diff(number) - 1

    def stays(by: int) -> np.ndarray:
        """For each minute, whether the tag is still there `by` heard minutes later."""
        near = np.abs(at_m[by:] - at_m[:-by]) < np.maximum(shift_m[by:], shift_m[:-by])
        return near & (floor[by:] == floor[:-by]) & (number[by:] - number[:-by] <= MAX_SILENT_MIN)

    still = spread_m < allowed_m
    joined = stays(1) & still[1:] & still[:-1]
    moving = ~still | np.r_[False, ~stays(1) & (silent == 0)]
    for skipped in range(1, MAX_DISTURBED_MIN + 1):
        for first in np.flatnonzero(
            stays(skipped + 1) & still[skipped + 1 :] & still[: -skipped - 1] & ~joined[:-skipped]
        ):
            between = slice(first + 1, first + 1 + skipped)
            # A single wild minute is an outlier, if the tag's middle stays.
            extra_m = spread_m[between] if skipped > 1 else 0
            if (np.abs(at_m[between] - at_m[first]) + extra_m).max() < MAX_DISTURBANCE_M:
                joined[first : first + 1 + skipped] = True
    firsts, lasts = true_runs(joined)
    # Someone who only pauses now and then is disturbed far more often than a tag on a shelf.
    calm = np.r_[0, np.cumsum(still)]
    long = (number[lasts] - number[firsts] + 1 >= UNTOUCHED_MIN) & (
        calm[lasts + 1] - calm[firsts] >= 0.85 * (lasts + 1 - firsts)
    )
    # A tag at rest still jitters. One that repeats an exact place is faulty, and its shift must show that.
    stirs = np.r_[0, np.cumsum((at_m[1:] != at_m[:-1]) | (spread_m[1:] > 0))]
    long &= stirs[lasts] - stirs[firsts] > 2
    rests = list(zip(firsts[long], lasts[long], strict=True))

    charging = in_chargers(floor, at_m) & (spread_m < np.maximum(LINGERING_M, allowed_m))
    # Many tags fall silent on the charger, so that counts towards the time there.
    then_silent = np.r_[silent >= DOCKED_MIN, True]
    firsts, ends = true_runs(charging)
    stays_docked = (number[ends - 1] - number[firsts] + 1 >= DOCKED_MIN) | then_silent[ends - 1]
    docked = list(zip(firsts[stays_docked], ends[stays_docked] - 1, strict=True))
    arrivals = [number[first] - 1 for first, _ in docked if first]
    last_heard = number[in_chargers(floor, last_m) & then_silent & ~charging]

    parked = [np.arange(number[first], number[last] + 1) for first, last in (*rests, *docked)]
    every = np.unique(np.concatenate([np.zeros(0, np.int64), *parked]))
    docks = [minute if minute in number else minute + 1 for minute in arrivals]
    put_down = [number[first] for first, _ in rests if first]
    return Verdicts(np.setdiff1d(number[moving], every), every, np.union1d(docks, last_heard), np.array(put_down))
