"""The right to work on a run, which lapses when its process dies."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Now

from warehouse.files.space import is_disk_full
from warehouse.runs.models import ACTIVE, Run

logger = logging.getLogger(__name__)

# Judged by the database's clock, so that the workers' clocks need not agree.
LEASE_LENGTH = timedelta(seconds=settings.LEASE_S)
RENEW_EVERY_S = 1.0
GAP_S, LONGEST_TURN_S = 0.11, 0.8

OnProgress = Callable[[float], None]


class LeaseLost(Exception):
    """Another process has taken the run over."""


def due_runs() -> QuerySet[Run]:
    """Runs that could start now: those whose turn it is, and those of dead processes."""
    busy = Run.objects.filter(site=OuterRef("site"), kind=OuterRef("kind"), state=Run.State.RUNNING)
    # Files that came together are imported in the order in which they depend on each other.
    earlier = Run.objects.filter(
        site=OuterRef("site"), kind=Run.Kind.IMPORT, state=Run.State.QUEUED, pk__lt=OuterRef("pk")
    )
    waiting = Q(~Exists(busy), ~Q(kind=Run.Kind.IMPORT) | ~Exists(earlier), state=Run.State.QUEUED)
    return Run.objects.filter(waiting | Q(state=Run.State.RUNNING, leased_until__lt=Now())).order_by("id")


def next_run(kinds: Collection[str]) -> Run | None:
    """The oldest due run of these kinds. An analysis waits for the imports before it, so that it covers them all."""
    before = Run.objects.filter(site=OuterRef("site"), kind=Run.Kind.IMPORT, state__in=ACTIVE, pk__lt=OuterRef("pk"))
    return due_runs().filter(~Q(kind=Run.Kind.ANALYSIS) | ~Exists(before), kind__in=kinds).first()


class Lease:
    def __init__(self, run: Run, watch: OnProgress | None) -> None:
        self.run = run
        self._watch = watch
        self._progress = self._wrote_at = self._writing_since = 0.0

    @classmethod
    def claim(cls, run_id: int, watch: OnProgress | None = None) -> "Lease | None":
        before = due_runs().filter(pk=run_id).first()
        if before is None:
            return None
        token = uuid.uuid4()
        unchanged = Run.objects.filter(pk=run_id, state=before.state, leased_until=before.leased_until)
        try:
            with transaction.atomic():
                unchanged.update(
                    state=Run.State.RUNNING,
                    lease=token,
                    leased_until=Now() + LEASE_LENGTH,
                    attempts=F("attempts") + 1,
                    progress=0,
                    started_at=Now(),
                )
        except IntegrityError:
            return None  # another run of this kind has just begun
        run = Run.objects.select_related("site").filter(pk=run_id, lease=token).first()
        return cls(run, watch) if run else None

    def report(self, share_done: float) -> None:
        self._progress = share_done
        if self._watch:
            self._watch(share_done)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that commits only while this process still has the run."""
        if connection.vendor == "sqlite":
            self._let_others_write()
        with transaction.atomic():
            self.run.site.lock()
            yield
            self._renew()
        self._wrote_at = time.monotonic()

    def _let_others_write(self) -> None:
        """SQLite has no queue. A writer that waits looks again every tenth of a second, and needs to find a gap."""
        if time.monotonic() - self._wrote_at < GAP_S:
            if time.monotonic() - self._writing_since < LONGEST_TURN_S:
                return
            time.sleep(GAP_S)
        self._writing_since = time.monotonic()

    def finish(self, summary: str, errors: list[str]) -> None:
        state = Run.State.FAILED if errors else Run.State.DONE
        self._update(state=state, summary=summary, errors=errors, progress=1, finished_at=Now(), lease=None)

    def hold(self) -> None:
        """The run waits for its user, who starts it again."""
        self._update(state=Run.State.HELD, progress=0, lease=None, leased_until=None)

    def give_back(self) -> None:
        """Puts the run back in the queue. If that cannot be written, the lease lapses, to the same effect."""
        with suppress(DatabaseError, LeaseLost):
            self._update(state=Run.State.QUEUED, lease=None, leased_until=None, attempts=0)

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        stop = threading.Event()
        heartbeat = threading.Thread(target=self._renew_until, args=[stop], daemon=True)
        heartbeat.start()
        try:
            yield
        except KeyboardInterrupt:
            self.give_back()
            raise
        finally:
            stop.set()
            heartbeat.join()

    def _renew_until(self, stop: threading.Event) -> None:
        try:
            while not stop.wait(RENEW_EVERY_S):
                try:
                    self._renew()
                except DatabaseError as error:
                    if not is_disk_full(error):  # which the work itself reports
                        logger.warning("Could not renew the lease of run %s: %s", self.run.pk, type(error).__name__)
                    connection.close()
        except LeaseLost:
            pass  # the work finds out at its next write
        finally:
            connection.close()

    def _renew(self) -> None:
        self._update(leased_until=Now() + LEASE_LENGTH, progress=self._progress)

    def _update(self, **fields: Any) -> None:
        if not Run.objects.filter(pk=self.run.pk, lease=self.run.lease).update(**fields):
            raise LeaseLost
