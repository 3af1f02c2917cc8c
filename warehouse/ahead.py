"""Using a second core for a stream of work."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, while a thread is already at the next item. Only `items` may use the database."""
    pending: list[Future[Result]] = []
    with ThreadPoolExecutor(1) as thread:
        for item in items:
            pending.append(thread.submit(work, item))
            if pending[1:]:
                yield pending.pop(0).result()
        yield from (each.result() for each in pending)
