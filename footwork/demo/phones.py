"""Two part-timers in a hall without anchors, who carry phones. One has walked a measured route for her own model."""

from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl
from django.core.files.base import ContentFile

from analytics.phones.personalising import request_personalising
from footwork.demo.importing import check, complete, import_rows
from mlcore import STEP_S, Status
from mlcore.pdr.stride import Carry
from mlcore.savings.progress import unwatched
from mlcore.simulation import phone
from mlcore.simulation.warehouse import simulate_shift
from warehouse.runs.execution import run_to_completion
from warehouse.sites.models import Site
from warehouse.uploads.receiving_recordings import receive_recording
from warehouse.workforce.models import Worker

WALKERS = {
    ("P01", "Uma K."): phone.Walker(Carry.LEG, cadence_hz=2.02, bounce_mps2=1.9, habits=3),
    ("P02", "Viktor L."): phone.Walker(Carry.BODY, cadence_hz=1.8, habits=5),
}
SHIFT_S, SHIFTS = 2 * 3600, 3
WALK_S, WALKS = 300, 3
EVERY_NTH = 2  # 25 samples a second


def add_phone_workers(site: Site, last_day: date) -> None:
    team, roster = site.teams.get_or_create(name="Returns")[0], []
    for number, ((code, name), walker) in enumerate(WALKERS.items()):
        worker = site.workers.get_or_create(code=code, defaults={"name": name, "team": team})[0]
        rng = np.random.default_rng(number)
        if not number:
            for walk in range(WALKS):
                speed_mps = np.full(int(WALK_S / STEP_S), rng.uniform(1.15, 1.45))
                log = phone.simulate_sensor(rng, walker, speed_mps)
                _upload(worker, f"simulated-walk-{walk + 1}.csv", log, 0, length_m=round(speed_mps.sum() * STEP_S))
            check(run_to_completion(request_personalising(worker, "The demo was made"), unwatched))
        for day in (last_day - timedelta(days=back) for back in range(SHIFTS)):
            truth = simulate_shift(SHIFT_S, seed=int(rng.integers(2**31)), pace=0.6)
            stepping = np.isin(truth.status, (Status.SHORT_RANGE, Status.LONG_RANGE))
            log = phone.simulate_sensor(
                rng, walker, np.where(stepping, truth.step_m / STEP_S, 0), np.where(stepping, 0, 0.6)
            )
            start = datetime.combine(day, time(9 + 6 * number), site.zone)
            roster.append(
                {"worker": code, "start": start.isoformat(), "end": (start + timedelta(seconds=SHIFT_S)).isoformat()}
            )
            _upload(worker, f"simulated-shift-{day}.csv", log, start.timestamp(), purpose="shift")
    import_rows(site, "roster", pl.DataFrame(roster), "roster-returns")


def _upload(worker: Worker, name: str, log: phone.SensorLog, start_s: float, **options: object) -> None:
    rows = pl.DataFrame(np.c_[start_s + log.t_s, log.with_gravity][::EVERY_NTH], ["time", "ax", "ay", "az"])
    file = ContentFile(rows.write_csv(float_precision=2).encode(), name)
    complete(receive_recording(worker, file, options))
