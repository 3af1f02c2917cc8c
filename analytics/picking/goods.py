"""Following goods back to the bins that they had before a change."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from warehouse.jobs.models import Job, Line

SCHEMA = {"type": pl.String, "sku": pl.String, "location": pl.String, "picks": pl.Int64}


def bins_of(lines: Sequence[Line]) -> list[str]:
    """Each line's bin: where it is put for a put-away from one place, and else where it is picked."""
    sources, destinations = [line.location.upper() for line in lines], [line.destination.upper() for line in lines]
    return destinations if len(set(sources)) == 1 and len(set(destinations)) > 1 else sources


def packed(jobs: Iterable[Job]) -> bytes:
    """A count of their lines by job type, SKU and bin."""
    picks = Counter[tuple[str, str, str]]()
    for job in jobs:
        lines = job.lines
        picks.update((job.type, line.sku, code) for line, code in zip(lines, bins_of(lines), strict=True) if line.sku)
    table = pl.DataFrame([(*key, count) for key, count in picks.items()], SCHEMA, orient="row")
    table.sort("picks", "location", "type", "sku").write_parquet(file := io.BytesIO())
    return file.getvalue()


class FormerBins:
    """A SKU tells best, since a recorded swap may not have been done. Each job type has bins of its own for a SKU."""

    def __init__(self, goods: bytes, swaps: Iterable[Sequence[str]]) -> None:
        rows = pl.read_parquet(goods).drop("picks").rows()
        self._seen = set(rows)
        self._most_picked = {(job_type, sku): location for job_type, sku, location in rows}
        self._came_from: dict[str, str] = {}
        for one, other in ([code.upper() for code in pair] for pair in swaps):
            came_from = self._came_from
            came_from[one], came_from[other] = came_from.get(other, other), came_from.get(one, one)

    @property
    def follows_goods(self) -> bool:
        return bool(self._seen or self._came_from)

    def of(self, job_type: str, sku: str, location: str) -> str:
        if (job_type, sku, location) in self._seen:
            return location
        swapped = self._came_from.get(location, location)
        if (job_type, sku, swapped) in self._seen:
            return swapped
        return self._most_picked.get((job_type, sku), swapped)


class Order(NamedTuple):
    job: Job
    bins: list[str]


def orders_of(jobs: Iterable[Job], former_bins: FormerBins | None) -> list[Order]:
    """Orders count singly, so that putting several into one job is an effect, and not less work."""
    orders: list[Order] = []
    for job in jobs:
        lines, by_order = job.lines, defaultdict(list)
        for line, code in zip(lines, bins_of(lines), strict=True):
            by_order[line.order].append(former_bins.of(job.type, line.sku, code) if former_bins else code)
        orders += (Order(job, bins) for bins in by_order.values())
    return orders
