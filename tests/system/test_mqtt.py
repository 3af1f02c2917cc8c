"""`footwork listen` against a real broker."""

import sqlite3

import pytest

from tests.feeds import START_S, pozyx
from tests.system.installation import eventually
from tests.system.services import Broker

pytestmark = pytest.mark.services


@pytest.mark.parametrize("version", ["5", "3"])
def test_nothing_is_lost_or_doubled_when_listener_and_broker_stop(footwork, version):
    def listen():
        address = f"mqtt://127.0.0.1:{broker.port}"
        process, log = footwork.start(
            "footwork", "listen", "--site", "north", "--broker", address, "--topic", "tags", "--mqtt", version
        )
        eventually(lambda: "Listening" in log.read_text())
        return process, log

    def send(numbers):
        broker.send([pozyx(START_S + number / 2, 5 + number / 2, 5)] for number in numbers)

    def kept():
        with sqlite3.connect(footwork.folder / "home/footwork.sqlite3") as database:
            return database.execute("SELECT total(fixes) FROM feeds_livebatch").fetchone()[0]

    footwork("site", "add", "north", "--timezone", "UTC")
    broker = footwork.enter_context(Broker(footwork.folder))
    process, _ = listen()
    send(range(100))
    process.kill()
    send(range(100, 200))
    process, log = listen()
    eventually(lambda: kept() >= 200)
    broker.stop()
    broker.start()
    eventually(lambda: log.read_text().count("Listening") > 1)
    before = kept()
    send(range(150, 300))
    eventually(lambda: kept() >= before + 150)
    process.terminate()
    assert process.wait() == 0
    footwork("analyse")
    with sqlite3.connect(footwork.folder / "home/footwork.sqlite3") as database:
        assert database.execute("SELECT fixes FROM traces_traceblock").fetchall() == [(300,)]
