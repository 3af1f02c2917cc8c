"""A scratch installation, whose commands run in processes of their own, as a user's do."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import psycopg
import requests

if TYPE_CHECKING:
    from playwright.sync_api import Page, Playwright

FOOTWORK = [sys.executable, "-P", "-c", "from footwork.commands import main; main()"]
SETTINGS = ("DATABASE_URL", "REDIS_URL", "FOOTWORK_URL", "EMAIL_URL", "ALLOWED_HOSTS", "FOOTWORK_DEBUG")
TIMEOUT_S = 900


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float  # of its largest process


def wait_until(done: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_S
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError("The benchmark waited in vain.")
        time.sleep(0.05)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Installation(ExitStack):
    """On a PostgreSQL server it makes a database of its own, and drops it."""

    def __init__(self, folder: Path, postgres: str | None) -> None:
        super().__init__()
        name = f"footwork_bench_{uuid.uuid4().hex}"
        self.home, self.env = folder / name, {key: value for key, value in os.environ.items() if key not in SETTINGS}
        self.env["FOOTWORK_HOME"] = str(self.home)
        if postgres:
            server = self.enter_context(psycopg.connect(postgres, autocommit=True))
            server.execute(f"CREATE DATABASE {name}")
            self.callback(server.execute, f"DROP DATABASE {name} WITH (FORCE)")
            self.env["DATABASE_URL"] = urlsplit(postgres)._replace(path=f"/{name}").geturl()

    def inside(self, function: str, *arguments: object) -> Any:
        """Calls a function of this package in a process of the installation, and returns its result."""
        command = [sys.executable, "-P", "-m", str(__package__), function, json.dumps(arguments, default=str)]
        return json.loads(subprocess.run(command, env=self.env, stdout=subprocess.PIPE, check=True).stdout)

    def cost(self, *arguments: object) -> Cost:
        """Runs a `footwork` command from a small process, since a child's peak memory starts at its parent's."""
        script = (
            "import resource, subprocess, sys, time; start = time.perf_counter(); "
            "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
            "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        command = [sys.executable, "-c", script, *FOOTWORK, *map(str, arguments)]
        if (done := subprocess.run(command, env=self.env, capture_output=True, text=True)).returncode:
            raise OSError(done.stderr)
        seconds, peak = map(float, done.stdout.split())
        return Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))

    def start(self, *command: object, **env: str) -> subprocess.Popen[bytes]:
        process = self.enter_context(
            subprocess.Popen(
                [*map(str, command)],
                env=self.env | env,
                cwd=self.home,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        )
        self.callback(process.terminate)
        return process

    def serve(self) -> subprocess.Popen[bytes]:
        def answers() -> bool:
            with suppress(requests.ConnectionError):
                return self.browser().get(f"{self.address}/healthz").ok
            return False

        port = free_port()
        self.address, self.login = f"http://127.0.0.1:{port}", self.inside("pages.logged_in")
        server = self.start(*FOOTWORK, "serve", "--port", port)
        wait_until(answers)
        time.sleep(3)  # for its workers to load
        return server

    def browser(self) -> requests.Session:
        session = requests.Session()
        session.trust_env = False
        session.cookies.update(self.login | {"csrftoken": "0" * 32})
        session.headers["X-CSRFToken"] = "0" * 32
        return session

    def logged_in_page(self, playwright: "Playwright") -> "Page":
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.context.add_cookies(
            [{"name": name, "value": value, "url": self.address} for name, value in self.login.items()]
        )
        return page

    def is_idle(self, site: str, kind: str = "") -> bool:
        runs = self.browser().get(f"{self.address}/api/v1/sites/{site}/runs/?kind={kind}&page_size=9").json()["results"]
        if failed := [run["errors"] for run in runs if run["errors"]]:
            raise OSError(failed[0][0])
        return all(run["state"] == "done" for run in runs)
