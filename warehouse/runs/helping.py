"""Sharing a long analysis with a second process, if one is free.

The helper starts from the other end. Each looks again at what is left before every batch, so they meet in the middle.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import QuerySet

from warehouse.runs.lease import Lease, OnProgress
from warehouse.runs.models import Run
from warehouse.runs.queue import enqueue

MIN_SHIFTS_FOR_HELPER = 40


@contextmanager
def with_helper(lease: Lease, work: int) -> Iterator[None]:
    """Queues a helper run for a long analysis, and deletes it afterwards. The analysis never depends on it."""
    if work >= MIN_SHIFTS_FOR_HELPER:
        enqueue(lease.run.site, Run.Kind.HELPING, f"Analysis {lease.run.pk} is long")
    yield
    with lease.writing():
        lease.run.site.runs.filter(kind=Run.Kind.HELPING).delete()


def batches(lease: Lease, waiting: QuerySet[Any], size: int, watch: OnProgress) -> Iterator[QuerySet[Any]]:
    """Yields the waiting rows in batches, checking before each which of them still wait."""
    ids = list(waiting.values_list("pk", flat=True))[:: -1 if lease.run.kind == Run.Kind.HELPING else 1]
    for first in range(0, len(ids), size):
        if (batch := waiting.filter(pk__in=ids[first : first + size])).exists():
            yield batch
        watch(min(1, (first + size) / len(ids)))
