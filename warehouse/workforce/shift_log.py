"""Remembers how measured shifts were before an action wrote to them. `consequences.py` says what that comes to."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

MEASURED = Q(result__has_data=True)
REPORTED = ("worker_id", "start", "end", "date", "breaks", "name", "team_id", "role_id", "employer")
REMEMBERED = ("pk", "site_id", "revision", "frozen", *REPORTED, "role__drives", "worker__origin", "worker__code")
ShiftState = dict[str, Any]  # by the names in REMEMBERED


@dataclass
class ShiftLog:
    before_commit: Callable[["ShiftLog"], None] | None = None  # it may raise, which takes the action back
    before: dict[int, ShiftState] = field(default_factory=dict)
    outdated: set[int] = field(default_factory=set)
    intended: set[int] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    depth: int = 0


current_log: ContextVar[ShiftLog | None] = ContextVar("shift_log", default=None)


@contextmanager
def logged_transaction() -> Iterator[None]:
    """A transaction. The outermost one shows the log to its watcher before it commits."""
    log = current_log.get() or ShiftLog()
    outdated, warnings = set(log.outdated), list(log.warnings)
    log.depth += 1
    try:
        with transaction.atomic():
            yield
            if log.depth == 1 and log.before_commit:
                log.before_commit(log)
    except BaseException:
        log.outdated, log.warnings = outdated, warnings
        raise
    finally:
        log.depth -= 1


@contextmanager
def writing_to(shifts: QuerySet[Any], *, outdated: bool = False) -> Iterator[None]:
    """Goes around a write to these shifts. `outdated` says that their figures have to be worked out again."""
    log = current_log.get()
    if log is None:
        yield
        return
    with logged_transaction():
        for state in shifts.filter(MEASURED).order_by().values(*REMEMBERED):
            log.before.setdefault(state["pk"], state)
            if outdated:
                log.outdated.add(state["pk"])
        yield
