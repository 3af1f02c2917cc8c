"""A site takes a day of data for each fault, and must end with the report of one that had none.

FAULTS is how many there are in all, and FAULT_SEED picks them and their moments.
"""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date, timedelta

import psycopg
import pytest

from tests.depot import Depot, as_csv
from tests.feeds import pozyx
from tests.system import faults
from tests.system.installation import eventually
from tests.system.stacks import Embedded, Production

pytestmark = pytest.mark.faults

FAULTS, SEED = int(os.environ.get("FAULTS", 8)), int(os.environ.get("FAULT_SEED", 1))
WORKERS, MINUTES = 40, 15  # enough for an analysis to ask for help
FIGURES = "worker", "date", "state", "distance_m", "coverage", "status_seconds", "stale"


class Day:
    """A roster, traces in files, and one tag through MQTT."""

    def __init__(self, stack, calm, number, generator):
        self.stack, self.random, self.date = stack, generator, date(2026, 1, 1) + timedelta(days=number)
        self.uploads, self.pool, self.sending = {}, ThreadPoolExecutor(4), []
        start = f"{self.date} 08:00"
        rows = (f"W{tag},{start},{self.date} 08:{MINUTES},T{tag}" for tag in range(WORKERS))
        live, *walks = (
            calm.walk(f"T{tag}", start, MINUTES if tag else 2, seed=number * WORKERS + tag) for tag in range(WORKERS)
        )
        self.files = [("roster", "\n".join(["worker,start,end,tag", *rows]))]
        self.files += [("traces", as_csv(*walks[part::3])) for part in range(3)]
        self.messages = [[pozyx(round(t_s, 3), round(x, 3), round(y, 3), tag)] for tag, t_s, x, y in live.iter_rows()]
        for kind, text in (*self.files, ("traces", as_csv(live))):
            calm.add(kind, text)
        self.expected = [figures(row) for row in calm.report() if row["date"] == self.date]
        self.fixes = sum(map(len, (live, *walks)))

    def send(self, kind, text):
        self.uploads[self.stack.upload(kind, text)] = kind, text

    def send_again(self):
        self.sending += [self.pool.submit(self.send, *file) for file in self.random.sample(self.files, len(self.files))]

    def begin(self):
        def stream():
            for first in range(0, len(self.messages), 10):
                self.stack.broker.send(self.messages[first : first + 10])
                time.sleep(0.05)

        self.sending.append(self.pool.submit(stream))
        self.send_again()

    def active(self):
        with suppress(psycopg.OperationalError):
            return {kind for (kind,) in self.stack.sql("SELECT kind FROM runs_run WHERE state = 'running'")}
        return set()

    def settle(self):
        def done():
            for service in self.stack.services.values():
                service.start()  # as a restart policy does
            if not all(each.done() for each in self.sending):
                return False
            if self.stack.sql("SELECT 1 FROM runs_run WHERE state IN ('queued', 'running')"):
                return False
            rows = self.stack.call("GET", f"workload/?from={self.date}")["results"]
            if self.stack.sql("SELECT 1 FROM feeds_livebatch") or any(row["stale"] for row in rows):
                self.stack.call("POST", "runs/")  # in place of waiting for the next refresh
                return False
            self.found = [figures(row) for row in rows]
            return self.found == self.expected

        self.found = None
        try:
            eventually(done)
        finally:
            assert self.found == self.expected
        for each in self.sending:
            each.result()
        assert {self.stack.call("GET", f"uploads/{pk}/")["state"] for pk in self.uploads} == {"imported"}


def figures(row):
    return [str(row[name]) for name in FIGURES]


@pytest.mark.parametrize(("set_up", "share"), [(Embedded, 0.4), (Production, 0.6)])
def test_nothing_acknowledged_is_lost_and_nothing_is_doubled(set_up, share, tmp_path, db):
    generator, calm, days = random.Random(SEED), Depot("north", "UTC"), []
    kinds = faults.ON_BOTH + faults.IN_PRODUCTION * (set_up is Production)
    generator.shuffle(kinds)
    with set_up(tmp_path) as stack:
        for number in range(1 + round(FAULTS * share)):
            days.append(day := Day(stack, calm, number, generator))
            day.begin()
            if number:
                fault, during = kinds[number % len(kinds)], generator.choice(["import", "analysis", None])
                deadline = time.monotonic() + (3 if during else generator.uniform(0, 1))
                while during not in day.active() and time.monotonic() < deadline:
                    time.sleep(0.01)
                time.sleep(generator.uniform(0, 0.1))
                print(
                    f"\n{set_up.__name__}: {fault.__name__}, during {' and '.join(sorted(day.active())) or 'no run'}",
                    end="",
                )
                fault(stack, day)
            day.settle()
        rows = stack.call("GET", "workload/?page_size=5000")["results"]
        assert [figures(row) for row in rows] == [row for day in days for row in day.expected]
        assert stack.sql("SELECT sum(fixes) FROM traces_taghour") == [(sum(day.fixes for day in days),)]
        stack("verify")
