"""`footwork listen` against a real broker."""

import json
import shutil
import socket
import sqlite3
import subprocess

import pytest
from paho.mqtt import publish

from tests.feeds import START_S, pozyx
from tests.system.installation import eventually

pytestmark = pytest.mark.services


class Broker:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._config = folder / "mosquitto.conf"
        settings = "user root\nallow_anonymous true\npersistence true\nmax_queued_messages 0"
        self._config.write_text(f"listener {self.port} 127.0.0.1\n{settings}\npersistence_location {folder}/\n")
        self.start()

    def start(self):
        command = [shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", self._config]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        eventually(self._answers)

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def send(self, numbers):
        fixes = ([pozyx(START_S + number / 2, 5 + number / 2, 5)] for number in numbers)
        publish.multiple([("tags", json.dumps(each), 1) for each in fixes], "127.0.0.1", self.port)


@pytest.mark.parametrize("version", ["5", "3"])
def test_nothing_is_lost_or_doubled_when_listener_and_broker_stop(footwork, version):
    def listen():
        address = f"mqtt://127.0.0.1:{broker.port}"
        process, log = footwork.start(
            "footwork", "listen", "--site", "north", "--broker", address, "--topic", "tags", "--mqtt", version
        )
        eventually(lambda: "Listening" in log.read_text())
        return process, log

    def kept():
        with sqlite3.connect(footwork.folder / "home/footwork.sqlite3") as database:
            return database.execute("SELECT total(fixes) FROM feeds_livebatch").fetchone()[0]

    footwork("site", "add", "north", "--timezone", "UTC")
    broker = Broker(footwork.folder)
    footwork.callback(broker.stop)
    process, _ = listen()
    broker.send(range(100))
    process.kill()
    broker.send(range(100, 200))
    process, log = listen()
    eventually(lambda: kept() >= 200)
    broker.stop()
    broker.start()
    eventually(lambda: log.read_text().count("Listening") > 1)
    before = kept()
    broker.send(range(150, 300))
    eventually(lambda: kept() >= before + 150)
    process.terminate()
    assert process.wait() == 0
    footwork("analyse")
    with sqlite3.connect(footwork.folder / "home/footwork.sqlite3") as database:
        assert database.execute("SELECT fixes FROM traces_traceblock").fetchall() == [(300,)]
