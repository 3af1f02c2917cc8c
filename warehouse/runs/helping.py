"""Sharing a long analysis with a second process, if one is free.

The helper starts from the other end. Each looks again at what is left before every batch, so they meet in the middle.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import QuerySet

from warehouse.runs.lease import Lease, Watcher
from warehouse.runs.models import Run
from warehouse.runs.queue import enqueue

WORTH_HELP = 40


@contextmanager
def helped(lease: Lease, work: int) -> Iterator[None]:
    """The analysis leaves nothing to its helper, whose run is deleted afterwards, which stops it."""
    if work >= WORTH_HELP:
        enqueue(lease.run.site, Run.Kind.HELPING, f"Analysis {lease.run.pk} is long")
    yield
    with lease.writing():
        lease.run.site.runs.filter(kind=Run.Kind.HELPING).delete()


def batches(lease: Lease, waiting: QuerySet[Any], size: int, watch: Watcher) -> Iterator[QuerySet[Any]]:
    """Of the rows that are waiting now, in their order, those that still are."""
    ids = list(waiting.values_list("pk", flat=True))[:: -1 if lease.run.kind == Run.Kind.HELPING else 1]
    for first in range(0, len(ids), size):
        if (some := waiting.filter(pk__in=ids[first : first + size])).exists():
            yield some
        watch(min(1, (first + size) / len(ids)))
