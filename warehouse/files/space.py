"""Telling a full disk from other failures, whichever library reports it."""

import errno
import re

FULL_DISK = "The disk is full. Free some space where Footwork keeps its data and temporary files, and try again."

NO_SPACE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
# SQLite reports a quota or a size limit as a failed write. 53100 is PostgreSQL's disk_full.
DATABASE_CODES = {"SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "53100"}
POLARS_ERRNO = re.compile(r"\(os error (\d+)\)")  # it leaves `errno` unset


class DiskFull(OSError):
    def __init__(self) -> None:
        super().__init__(FULL_DISK)


def is_disk_full(error: BaseException | None) -> bool:
    """Whether this error, or one that led to it, came from a lack of space."""
    while error is not None:
        code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None)
        if isinstance(error, DiskFull) or code in DATABASE_CODES or _errno_of(error) in NO_SPACE:
            return True
        error = error.__cause__ or error.__context__
    return False


def _errno_of(error: BaseException) -> int | None:
    if not isinstance(error, OSError):
        return None
    if error.errno is None and (found := POLARS_ERRNO.search(str(error))):
        return int(found[1])
    return error.errno
