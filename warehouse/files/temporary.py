"""Temporary folders that do not outlive a killed process for long."""

import shutil
import tempfile
import uuid
import weakref
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

PREFIX, SUFFIX = "footwork-", ".tmp"


class TemporaryFolder:
    """A private folder that is deleted on leaving `with`, or else when this object is no longer used.

    Its process holds a lock beside it. The system frees that however the process ends, which tells the others that
    they may delete the folder.
    """

    def __init__(self, parent: Path | None = None) -> None:
        parent = parent or Path(tempfile.gettempdir())
        delete_abandoned(parent)
        self.path = parent / f"{PREFIX}{uuid.uuid4().hex}{SUFFIX}"
        lock = _lock_of(self.path)
        lock.acquire()
        self.delete = weakref.finalize(self, _delete, self.path, lock)
        self.path.mkdir(mode=0o700)

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *error: object) -> None:
        self.delete()


def delete_abandoned(parent: Path | None = None) -> None:
    """Deletes the temporary folders of processes that were killed."""
    for folder in (parent or Path(tempfile.gettempdir())).glob(f"{PREFIX}*{SUFFIX}"):
        with suppress(OSError):  # it is in use, or is another user's
            delete_once_abandoned(folder, blocking=False)


def delete_once_abandoned(folder: Path, *, blocking: bool = True) -> None:
    """Waits until the process that made the folder has ended or has given it up, and deletes what is left."""
    lock = _lock_of(folder)
    lock.acquire(blocking=blocking, poll_interval=0.2)
    _delete(folder, lock)


def _lock_of(folder: Path) -> BaseFileLock:
    return FileLock(folder.with_suffix(".lock"), thread_local=False)


def _delete(folder: Path, lock: BaseFileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()
