"""Without Redis, child processes apply the Celery tasks themselves, each for some kinds of run."""

import logging
import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Collection
from typing import NoReturn

from warehouse.config.startup import start_django

logger = logging.getLogger(__name__)

POLL_S = 0.1
RESTART_AFTER_S = 2
NICENESS = 10  # pages come first


def start_worker(kinds: Collection[str]) -> subprocess.Popen[bytes]:
    """A new interpreter, since a forked child hangs once polars or torch has started its threads."""
    return subprocess.Popen([sys.executable, "-P", "-m", __name__, *kinds], stdin=subprocess.PIPE)


def keep_worker_running(kinds: Collection[str]) -> NoReturn:
    while True:
        with start_worker(kinds) as child:
            logger.error("The worker stopped with status %s. Starting another.", child.wait())
        time.sleep(RESTART_AFTER_S)


def _stop_with_parent() -> None:
    """The pipe closes however the parent ends. The interrupt puts a run under way back in the queue."""
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)


def _work(kinds: list[str]) -> NoReturn:
    from django.db import DatabaseError, close_old_connections

    import mlcore
    from warehouse.config.celery import TICK_S, execute_run, tick
    from warehouse.runs.lease import due_runs
    from warehouse.runs.models import Run

    next_tick = 0 if Run.Kind.ANALYSIS in kinds else math.inf
    if Run.Kind.TRAINING not in kinds:
        mlcore.estimate([], [])  # loads torch before anyone waits for it
    while True:
        try:
            close_old_connections()
            if time.monotonic() >= next_tick:
                next_tick = time.monotonic() + TICK_S
                tick.apply()
            if run := due_runs().filter(kind__in=kinds).first():
                execute_run.apply([run.pk])
                continue
        except DatabaseError as error:
            logger.warning("The database is out of reach: %s", type(error).__name__)
            time.sleep(RESTART_AFTER_S)
        time.sleep(POLL_S)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        threading.Thread(target=_stop_with_parent, daemon=True).start()
        if sys.platform != "win32":
            os.nice(NICENESS)
        start_django()
        _work(sys.argv[1:])
    except KeyboardInterrupt:
        pass
