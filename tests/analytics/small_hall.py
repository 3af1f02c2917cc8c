"""A small hall with a WMS and no tags, and the calls that study it."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.depot import ignore
from warehouse.runs.execution import run_to_completion
from warehouse.runs.models import ACTIVE

API, PAGES = "/api/v1/sites/north", "/sites/north/savings"
# Three aisles of 60 m, joined only at the front.
AISLES = "x1,y1,x2,y2\n0,0,20,0\n0,0,0,60\n10,0,10,60\n20,0,20,60"
BINS = {f"{aisle}{y:02}": (10 * index + 1, y) for index, aisle in enumerate("ABC") for y in range(5, 61, 5)}
LOCATIONS = "location,x,y\n" + "".join(f"{code},{x},{y}\n" for code, (x, y) in BINS.items())
HEADER = "job,worker,location,sku,time\n"


def past_jobs(count=140, prefix=""):
    """Ten a day, each of the best seller in the far corner and two other bins, in no good order."""
    rng, rows = random.Random(0), []
    for number in range(count):
        at = datetime(2026, 3, 2, 8, tzinfo=UTC) + timedelta(days=number // 10, minutes=5 * (number % 10))
        for step, code in enumerate(rng.sample(["C60", *rng.sample(sorted(BINS.keys() - {"C60"}), 2)], 3)):
            rows.append(f"{prefix}J{number},U1,{prefix}{code},S-{prefix}{code},{at + timedelta(minutes=step)}\n")
    return "".join(rows)


def finish(depot):
    for run in depot.site.runs.filter(kind__in=["savings", "trips"], state__in=ACTIVE):
        assert run_to_completion(run, ignore).errors == []


def post(client, path, data=None):
    return client.post(f"{API}/{path}/", data or {}, "application/json")


def rows(client, path):
    return client.get(f"{API}/{path}").json()["results"]


def ranking(depot, client):
    finish(depot)
    return {row["key"]: row for row in rows(client, "savings/")}


def status(client):
    return client.get(f"{API}/savings/status/").json()


@pytest.fixture
def hall(depot):
    depot.add("aisles", AISLES)
    depot.add("locations", LOCATIONS + "PACK,0,0")
    depot.add("jobs", HEADER + past_jobs())
    return depot
