"""Work that could get in others' way: long rosters, shifts without data, and live batches of one fix."""

import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from statistics import median
from typing import Any

import polars as pl
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from footwork.demo.importing import check, import_rows
from mlcore.savings.progress import unwatched
from warehouse.accounts.models import Token
from warehouse.members.roles import add_member
from warehouse.runs.execution import analyse_now
from warehouse.sites.models import Site

QUARTER_DAYS, SHIFT_S, DAY_S, MOVE_S = 90, 8 * 3600, 86_400, 900
LIVE_BATCHES = 150  # fewer than a token may send in a second


def time_all(workers: int) -> list[tuple[str, str, str]]:
    return [*_quarter("past", workers, -QUARTER_DAYS - 2), *_quarter("coming", workers, 2), _live_batches()]


def roster(workers: int, days: int, start_s: float) -> pl.DataFrame:
    """Everyone works each day with a tag of their own, in one of three shifts."""
    number, day = pl.int_range(workers * days) % workers, pl.int_range(workers * days) // workers
    start = start_s + day * DAY_S + number % 3 * SHIFT_S
    return pl.select(
        worker=pl.format("W{}", number),
        tag=pl.format("T{}", number),
        team=pl.format("Team {}", number // 25),
        start=start,
        end=start + SHIFT_S,
    )


def _quarter(when: str, workers: int, days_ahead: int) -> Iterator[tuple[str, str, str]]:
    site = Site.objects.create(code=when, name=when, timezone="UTC", simulated=True)
    start_s = (timezone.now() + timedelta(days=days_ahead)).timestamp() // DAY_S * DAY_S
    first, moved = (roster(workers, QUARTER_DAYS, start_s + by_s) for by_s in (0, MOVE_S))
    yield f"the {when} quarter's roster, {workers} workers", _cost(lambda: import_rows(site, "roster", first)), ""
    yield f"analysing its {len(first):,} shifts", _cost(lambda: check(analyse_now(site, "Timing", unwatched))), ""
    yield "the same roster, moved by 15 minutes", _cost(lambda: import_rows(site, "roster", moved)), ""


def _live_batches() -> tuple[str, str, str]:
    """Through Django, without a network."""
    site = Site.objects.create(code="live", name="live", timezone="UTC", simulated=True)
    add_member(site, "feed", "admin")
    token = Token.issue(site.memberships.get().user, "Timing", Token.Scope.INGEST, site)
    client, costs_s = Client(headers={"Host": "localhost", "Authorization": f"Bearer {token}"}), []
    for number in range(LIVE_BATCHES):
        fix = {"tag": f"T{number}", "time": timezone.now().isoformat(), "x": 1 + number / 10, "y": 4.0}
        start_s = time.process_time()
        if (status := client.post("/api/v1/sites/live/fixes/", [fix], "application/json").status_code) != 202:
            raise OSError(f"A live batch was answered with {status}.")
        costs_s.append(time.process_time() - start_s)
    return "a live batch of one fix", f"{1000 * median(costs_s):.1f} CPU ms", ""


def _cost(work: Callable[[], object]) -> str:
    """This process's CPU time for the work, and for the longest of its transactions."""
    began_s, transactions_s = None, [0.0]

    def committed() -> None:
        nonlocal began_s
        transactions_s.append(time.process_time() - (began_s or 0))
        began_s = None

    def watch(execute: Callable[..., object], *arguments: Any) -> object:
        nonlocal began_s
        if began_s is None and connection.in_atomic_block:
            began_s = time.process_time()
            transaction.on_commit(committed)
        return execute(*arguments)

    start_s = time.process_time()
    with connection.execute_wrapper(watch):
        work()
    return f"{time.process_time() - start_s:.1f} CPU s, {max(transactions_s):.1f} in one transaction"
