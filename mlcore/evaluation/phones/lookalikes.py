"""Simulated rides, and simulated walks on which the phone moves in an unusual way."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mlcore import pdr
from mlcore.evaluation.page import Page, percent
from mlcore.evaluation.phones.contenders import Contenders
from mlcore.evaluation.phones.default import SEED
from mlcore.pdr.stride import Carry
from mlcore.simulation import phone, rides
from mlcore.statuses import STEP_S

LOGS, QUICK_LOGS, STEPS = 60, 2, 240
WALKS = ("brisk arm", "loose bag", "cart")
RIDES = {"truck seat": rides.simulate_seat, "bicycle": rides.simulate_pedalling}


def write_lookalikes(page: Page, contenders: Contenders) -> None:
    rows = []
    for kind in *WALKS, *RIDES:
        logs, true_m = zip(*simulated_logs(kind, QUICK_LOGS if contenders.quick else LOGS), strict=True)
        row = [kind]
        for values in [each.with_gravity for each in logs], [each.without_gravity for each in logs]:
            found = [pdr.estimate(pdr.recording_of(logs[0].t_s, each)) for each in values]
            found_m = np.array([each.distance_m for each in found])
            if kind in RIDES:
                row.append(f"{found_m.mean() * 3600 / (STEPS * STEP_S):.0f} m an hour")
            else:
                row.append(percent(np.abs(found_m / true_m - 1).mean(), 1))
            row.append(percent(sum(not each.reliable for each in found) / len(found), 0))
        rows.append(row)
    page.heading("Rides and vigorous walks (simulated)", "By the shipped model, which learnt from this simulator.")
    page.table(["", "With gravity", "Marked unreliable", "Without gravity", "Marked unreliable"], rows)


def simulated_logs(kind: str, count: int) -> Iterator[tuple[phone.SensorLog, float]]:
    """Each with the metres walked in it."""
    rng = np.random.default_rng(SEED)
    for _ in range(count):
        if kind in RIDES:
            yield RIDES[kind](rng, STEPS), 0
        else:
            speed_mps = rng.uniform(0.8, 1.5) if kind == "cart" else rng.uniform(1.2, 1.9)
            yield phone.simulate_sensor(rng, _walker(rng, kind), np.full(STEPS, speed_mps)), speed_mps * STEPS * STEP_S


def _walker(rng: Generator, kind: str) -> phone.Walker:
    walker = phone.Walker.any(rng, Carry.BODY)
    if kind == "brisk arm":
        return replace(walker, carry=Carry.SWINGING, brisk_swing_rad=rng.uniform(0.5, 0.9))
    return replace(walker, bag_gain=rng.uniform(2, 4)) if kind == "loose bag" else replace(walker, pushes_cart=True)
