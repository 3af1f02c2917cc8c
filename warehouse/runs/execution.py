"""Doing accepted work, once."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field

from django.conf import settings
from django.db import InterfaceError, InternalError, OperationalError, connection, transaction
from django.utils.module_loading import import_string

from warehouse.files.space import FULL_DISK, DiskFull, is_disk_full
from warehouse.runs.lease import Lease, LeaseLost, OnProgress, due_runs
from warehouse.runs.models import ACTIVE, Run
from warehouse.runs.queue import request_analysis, retry
from warehouse.sites.models import Site

logger = logging.getLogger(__name__)

# Work that kills its process, as by using up memory, must not do so for ever.
MAX_ATTEMPTS = 5
POLL_S = 0.2
# A database that restarts, or a disk that is full.
TRANSIENT_ERRORS = (OperationalError, InterfaceError, InternalError, OSError)


@dataclass(frozen=True)
class Outcome:
    summary: str = ""
    errors: list[str] = field(default_factory=list)
    is_held: bool = False  # it did nothing, and waits for its user


def execute(run_id: int, watch: OnProgress | None = None, *, attended: bool = False) -> bool:
    """Executes a run. Returns False if it is over, is another process's, or must wait its turn.

    If someone waits for it at a terminal (`attended`), a full disk puts it back in the queue and raises DiskFull.
    """
    lease = Lease.claim(run_id, watch)
    if lease is None:
        return False
    _work_on(lease, attended)
    return True


def _work_on(lease: Lease, attended: bool) -> None:
    with suppress(LeaseLost):
        with lease.kept_alive():
            outcome = _attempt(lease, attended)
        if outcome.is_held:
            lease.hold()
        else:
            lease.finish(outcome.summary, outcome.errors)


def start_here(run: Run, watch: OnProgress, *, attended: bool = True) -> None:
    """Starts a held run. If it is its turn, this process executes it, and no server can take it first."""
    with transaction.atomic():
        retry(run)
        lease = Lease.claim(run.pk, watch)
    if lease:
        _work_on(lease, attended)
        run.refresh_from_db()


def run_to_completion(run: Run, watch: OnProgress, *, attended: bool = True) -> Run:
    """Returns when the run is over, doing it here, and those ahead of it, unless a live process does."""
    while run.is_active:
        ahead = due_runs().filter(site=run.site_id, kind=run.kind).first()
        if ahead:
            execute(ahead.pk, watch, attended=attended)
        else:
            watch(run.progress)
            time.sleep(POLL_S)
        run.refresh_from_db()
    return run


def finish_imports(site: Site, watch: OnProgress) -> None:
    """Returns once the imports that were accepted are done."""
    for run in site.runs.filter(kind=Run.Kind.IMPORT, state__in=ACTIVE).order_by("id"):
        run_to_completion(run, watch)


def analyse_now(site: Site, reason: str, watch: OnProgress) -> Run:
    """Finishes any waiting imports, and then analyses the site."""
    finish_imports(site, watch)
    return run_to_completion(request_analysis(site, reason), watch)


def _attempt(lease: Lease, attended: bool) -> Outcome:
    if lease.run.attempts > MAX_ATTEMPTS:
        return Outcome(errors=[f"The process stopped {MAX_ATTEMPTS} times during this run. Check its memory and log."])
    try:
        return import_string(settings.RUN_KINDS[lease.run.kind])(lease)
    except LeaseLost:
        raise
    except TRANSIENT_ERRORS as error:
        if is_disk_full(error):
            return _on_full_disk(lease, attended)
        if lease.run.attempts >= MAX_ATTEMPTS:
            logger.exception("Run %s failed", lease.run.pk)
            return Outcome(errors=["The database or the disk kept failing. Check the free space and the server's log."])
        logger.exception("Run %s was interrupted, and is taken up again once its lease has lapsed", lease.run.pk)
        connection.close_if_unusable_or_obsolete()
        raise LeaseLost from error
    except Exception as error:
        logger.exception("Run %s failed", lease.run.pk)
        return Outcome(errors=[f"Unexpected {type(error).__name__}. The server's log has the details."])


def _on_full_disk(lease: Lease, attended: bool) -> Outcome:
    if attended:
        lease.give_back()
        raise DiskFull
    connection.close_if_unusable_or_obsolete()
    if lease.run.attempts >= MAX_ATTEMPTS:
        return Outcome(errors=[FULL_DISK])
    if lease.run.attempts == 1:
        logger.error("The disk is full. Run %s is tried again each time that its lease has lapsed", lease.run.pk)
    raise LeaseLost
