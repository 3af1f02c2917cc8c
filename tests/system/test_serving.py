"""`footwork serve` under many connections, behind a proxy, and when it is stopped or killed."""

import resource
import shutil
import signal
import socket
import sqlite3
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest

from tests.depot import measured_walks
from tests.system.installation import Installation, eventually, get

CSRF_TOKEN = "a" * 32


def children_of(process):
    lists = Path(f"/proc/{process.pid}/task").glob("*/children")
    return [int(pid) for each in lists for pid in each.read_text().split()]


def has_ended(pid):
    with suppress(OSError):
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
    return True


def test_idle_connections_and_another_addresss_guesses_keep_nobody_out(footwork):
    def log_in(password, forwarded_for):
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "Cookie": f"csrftoken={CSRF_TOKEN}",
            "Origin": "https://footwork.test",
            "X-Forwarded-For": forwarded_for,
        }
        form = {"username": "admin", "password": password, "csrfmiddlewaretoken": CSRF_TOKEN}
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as browser:
            browser.request("POST", "/login/", urlencode(form), headers)
            return browser.getresponse().status

    footwork.env["FOOTWORK_URL"] = "https://footwork.test"
    _, address, password = footwork.serve()
    port, limits = urlsplit(address).port, resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2500), limits[1]))
    footwork.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
    for _ in range(2100):  # more than it keeps
        footwork.enter_context(socket.create_connection(("127.0.0.1", port)))
    for number in range(10):
        log_in("a guess", f"192.0.2.{number}, 192.0.2.100")
    assert [log_in(password, each) for each in ("192.0.2.100", "192.0.2.200")] == [429, 302]


def test_clean_exit_leaves_one_whole_file(footwork):
    footwork.write_walk("T7.csv")
    footwork("site", "add", "north", "--timezone", "UTC")
    footwork("import", "traces", "T7.csv", "--site", "north")
    home = footwork.folder / "home"
    process, address, _ = footwork.serve()
    token = footwork("token", "create", "admin").strip()
    eventually(lambda: get(f"{address}/api/v1/sites/north/workload/", token)["results"][0]["distance_m"])
    process.terminate()
    assert process.wait() == 0
    assert [each.name for each in home.glob("footwork*")] == ["footwork.sqlite3"]
    with closing(sqlite3.connect(home / "footwork.sqlite3")) as database:
        assert database.execute("SELECT count(*) FROM workload_shiftresult").fetchone() == (1,)


def test_database_of_a_killed_installation_is_restored_with_its_log(footwork):
    footwork("site", "add", "north", "--timezone", "UTC")
    home, left = footwork.folder / "home", footwork.folder / "left"
    with closing(sqlite3.connect(home / "footwork.sqlite3", isolation_level=None)) as database:
        database.execute("UPDATE sites_site SET name = 'Only in the log'")
        shutil.copytree(home, left)
    before = {each: each.read_bytes() for each in left.iterdir()}
    with Installation(footwork.folder / "new") as new:
        new.folder.mkdir()
        new("restore", left / "footwork.sqlite3")
        with closing(sqlite3.connect(new.folder / "home/footwork.sqlite3")) as database:
            assert database.execute("SELECT name FROM sites_site").fetchall() == [("Only in the log",)]
    assert {each: each.read_bytes() for each in left.iterdir()} == before


@pytest.mark.slow
@pytest.mark.parametrize("stop_with", [signal.SIGTERM, signal.SIGKILL])
def test_workers_end_with_the_server_while_the_database_is_locked(footwork, stop_with):
    def lock_during_a_run():
        database.execute("BEGIN IMMEDIATE")
        if database.execute("SELECT 1 FROM runs_run WHERE state = 'running'").fetchone():
            return True
        database.execute("COMMIT")
        return False

    (footwork.folder / "walks.csv").write_text(measured_walks(3))
    footwork("site", "add", "north", "--timezone", "UTC")
    footwork("import", "labelled-paths", "walks.csv", "--site", "north")
    process, address, _ = footwork.serve()
    get(
        f"{address}/api/v1/sites/north/models/train/",
        footwork("token", "create", "admin").strip(),
        "POST",
    )
    with closing(sqlite3.connect(footwork.folder / "home/footwork.sqlite3", 60, isolation_level=None)) as database:
        eventually(lock_during_a_run)
        workers = children_of(process)
        process.send_signal(stop_with)
        process.wait()
        assert len(workers) == 3
        eventually(lambda: all(map(has_ended, workers)))
