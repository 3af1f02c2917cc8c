"""Without Redis, child processes apply the Celery tasks themselves, each for some kinds of run."""

import atexit
import logging
import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NoReturn

from footwork.startup import close_database, start_django
from warehouse.files.home import home
from warehouse.files.temporary import TemporaryFolder, delete_abandoned, delete_once_abandoned

logger = logging.getLogger(__name__)

POLL_S = 0.1
RESTART_AFTER_S = 2
GRACE_S = 3  # for putting a run back in the queue, which a locked database can hold up for ever
NICENESS = 10  # pages come first


@contextmanager
def running_workers(queues: Sequence[Collection[str]], grace_s: float = GRACE_S) -> Iterator[None]:
    """Keeps a worker process running for each set of kinds of run. All have ended once this is left."""
    stop = threading.Event()
    with TemporaryFolder(home()) as folder:
        supervisors = [threading.Thread(target=_keep_running, args=[kinds, folder, stop, grace_s]) for kinds in queues]
        try:
            for supervisor in supervisors:
                supervisor.start()
            yield
        finally:
            stop.set()
            for supervisor in filter(threading.Thread.is_alive, supervisors):
                supervisor.join()
            delete_abandoned()


@contextmanager
def helping_with(shifts: int) -> Iterator[None]:
    """Keeps a second process ready to share an analysis of this many shifts, if that is worth its start."""
    from warehouse.runs.helping import MIN_SHIFTS_FOR_HELPER
    from warehouse.runs.models import Run

    is_worthwhile = (os.cpu_count() or 1) > 1 and shifts >= MIN_SHIFTS_FOR_HELPER
    with running_workers([[Run.Kind.HELPING]], grace_s=0) if is_worthwhile else nullcontext():
        yield


def _keep_running(kinds: Collection[str], folder: Path, stop: threading.Event, grace_s: float) -> None:
    # A new interpreter, since a forked child hangs once polars or torch has started its threads.
    command = [sys.executable, "-P", "-m", __name__, str(folder), *kinds]
    while not stop.is_set():
        with subprocess.Popen(command, stdin=subprocess.DEVNULL) as child:
            while child.poll() is None and not stop.wait(POLL_S):
                pass
            child.terminate()
            with suppress(subprocess.TimeoutExpired):
                child.wait(grace_s)
            child.kill()
        if not stop.wait(RESTART_AFTER_S):
            logger.error("The worker stopped with status %s. Starting another.", child.returncode)


def _stop_with_parent(folder: Path) -> NoReturn:
    """Ends this process once its parent is killed, which frees the lock on the parent's folder.

    A pipe would tell that too, but on Windows a pending read of standard input hangs the import of numpy.
    """
    delete_once_abandoned(folder)
    signal.raise_signal(signal.SIGTERM)
    time.sleep(GRACE_S)
    os._exit(1)


def interrupt_once(*details: object) -> NoReturn:
    """A service manager may send the signal as well as the parent, and the second must not cut the tidying short."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def _work(kinds: list[str]) -> NoReturn:
    from django.conf import settings
    from django.db import DatabaseError, close_old_connections
    from django.utils.module_loading import import_string

    import mlcore
    from warehouse.config.celery import TICK_S, execute_run, tick
    from warehouse.runs.lease import next_run
    from warehouse.runs.models import Run

    next_tick = 0 if Run.Kind.ANALYSIS in kinds else math.inf
    if Run.Kind.IMPORT in kinds:
        import_string(settings.RUN_KINDS[Run.Kind.IMPORT])  # loads the readers before anyone waits for them
    elif Run.Kind.TRAINING not in kinds:
        mlcore.estimate([], [])  # loads torch before anyone waits for it
    while True:
        try:
            close_old_connections()
            if time.monotonic() >= next_tick:
                next_tick = time.monotonic() + TICK_S
                tick.apply()
            if run := next_run(kinds):
                execute_run.apply([run.pk])
                continue
        except DatabaseError as error:
            logger.warning("The database is out of reach: %s", type(error).__name__)
            time.sleep(RESTART_AFTER_S)
        time.sleep(POLL_S)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, interrupt_once)
    try:
        threading.Thread(target=_stop_with_parent, args=[Path(sys.argv[1])], daemon=True).start()
        if sys.platform != "win32":
            os.nice(NICENESS)
        start_django()
        atexit.register(close_database)
        delete_abandoned()
        _work(sys.argv[2:])
    except KeyboardInterrupt:
        pass
