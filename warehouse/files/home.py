"""The folder in which an installation keeps its own files."""

import os
import secrets
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_dir


def home() -> Path:
    folder = Path(os.environ.get("FOOTWORK_HOME") or user_data_dir("footwork", appauthor=False))
    folder = folder.expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def get_or_create_secret(name: str, make: Callable[[], str] = lambda: secrets.token_urlsafe(50)) -> str:
    """Made on first use, and readable by this user alone."""
    path = home() / name
    with FileLock(home() / "secrets.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(make())
        return path.read_text().strip()
