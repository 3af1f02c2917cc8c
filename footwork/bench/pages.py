"""Pages and API calls over 90 days, through all of Django and without a network."""

import gzip
import random
import time
from datetime import timedelta
from importlib import import_module

import numpy as np
from django.db import connection, reset_queries
from django.test import Client
from django.test.utils import CaptureQueriesContext

from footwork.bench.data import DAYS, LAST_DAY
from warehouse.accounts.models import User
from warehouse.members.roles import add_installation_admin
from warehouse.workforce.models import Worker

PAGES = (
    *("", "overload/", "workers/{worker}/", "timelines/", "jobs/", "jobs/?by=type", "jobs/routes/", "jobs/all/"),
    *("plans/", "load/", "workers/"),
    *("floor/", "floor/zones/", "floor/replay/", "review/", "people/", "tags/", "uploads/", "health/", "coverage/"),
)
LAST_WEEK = f"?from={LAST_DAY - timedelta(days=6)}&to={LAST_DAY}"  # the overview opens on a week
CALLS = (
    *(f"workload/?group_by={each}" for each in ("shift", "worker", "team", "day")),
    *("overload/", "timelines/", "allocation/", "job-shares/", "costly-bins/", "zone-times/", "heatmap/", "spaghetti/"),
)
SPAN_DAYS, TRIES = 90, 20


def _client() -> Client:
    add_installation_admin("bench")
    (client := Client(SERVER_NAME="127.0.0.1")).force_login(User.objects.get(username="bench"))
    return client


def logged_in() -> dict[str, str]:
    return {name: cookie.value for name, cookie in _client().cookies.items()}


def time_all(times: int = TRIES) -> dict[str, dict[str, float]]:
    """No two tries ask for the same days. Every other one ends on the last, which has timelines."""
    import_module("warehouse.config.wsgi")  # as a server starts
    client, found, worker = _client(), {}, Worker.objects.all()[0].pk
    pages = [f"/sites/bench/{each}" for each in (LAST_WEEK, *PAGES)]
    for address in pages + [f"/api/v1/sites/bench/{each}" for each in CALLS]:
        tries = []
        for number, back in enumerate(random.Random(address).sample(range(1, DAYS - SPAN_DAYS), times + 1)):
            days_back, extra_days = (back, 0) if number % 2 else (0, number // 2)
            last = LAST_DAY - timedelta(days=days_back)
            first = last - timedelta(days=SPAN_DAYS - 1 + extra_days)
            query = "" if "from=" in address else f"{'&' if '?' in address else '?'}from={first}&to={last}"
            reset_queries()  # the log has a limit, past which nothing is counted
            with CaptureQueriesContext(connection) as queries:
                start = time.perf_counter()
                response = client.get(address.format(worker=worker) + query, headers={"Accept-Encoding": "gzip"})
                seconds = time.perf_counter() - start
            if response.status_code != 200:
                raise OSError(f"{address} answered {response.status_code}.")
            body = gzip.decompress(response.content) if response.get("Content-Encoding") else response.content
            tries.append((seconds, len(queries), len(body)))
        seconds_each, counts, sizes = zip(*tries[1:], strict=True)  # the first loads modules
        found[address] = {
            "p95_ms": np.percentile(seconds_each, 95) * 1000,
            "queries": max(counts),
            "kb": max(sizes) / 1e3,
        }
    return found
