"""`footwork listen` against a real broker."""

import sqlite3
import time
from contextlib import closing

import pytest

from tests.feeds import START_S, pozyx
from tests.system.installation import eventually
from tests.system.services import Broker

pytestmark = pytest.mark.services


class Feed:
    """A site and a broker."""

    def __init__(self, footwork):
        footwork("site", "add", "north", "--timezone", "UTC")
        self.footwork, self.broker = footwork, footwork.enter_context(Broker(footwork.folder))
        database = sqlite3.connect(footwork.folder / "home/footwork.sqlite3", 60, isolation_level=None)
        self.database = footwork.enter_context(closing(database))

    def listen(self, topic="tags", version="5"):
        options = "--site", "north", "--broker", self.broker.url, "--topic", topic, "--mqtt", version
        process, log = self.footwork.start("footwork", "listen", *options)
        eventually(lambda: "Listening" in log.read_text())
        return process, log

    def kept(self):
        return self.database.execute("SELECT total(fixes) FROM feeds_livebatch").fetchone()[0]


@pytest.mark.parametrize("version", ["5", "3"])
def test_fixes_without_a_time_outlast_a_locked_database(footwork, version):
    feed = Feed(footwork)
    process, _ = feed.listen(version=version)
    feed.database.execute("BEGIN IMMEDIATE")
    for step in range(24):  # far more than the 20 that Mosquitto sends ahead with MQTT 3
        feed.broker.send({"tag": tag, "x": 1 + step, "y": 1} for tag in "AB")
        time.sleep(0.25)
    feed.database.execute("COMMIT")
    process.terminate()
    assert process.wait() == 0 and feed.kept() == 48


def test_only_the_present_topics_are_stored_and_subscribed_to(footwork):
    def send(topic, tag):
        feed.broker.send([pozyx(START_S, 5, 5, tag)], topic)

    feed = Feed(footwork)
    process, _ = feed.listen("rtls/#")
    process.terminate()
    process.wait()
    send("rtls/south/t", "queued south")
    send("rtls/north/t", "queued north")
    process, _ = feed.listen("rtls/north/#")
    send("rtls/south/t", "south")
    send("rtls/north/t", "north")
    eventually(lambda: feed.kept() >= 2)
    process.terminate()
    process.wait()
    send("rtls/south/t", "not queued")
    process, log = feed.listen("rtls/north/#")
    send("rtls/north/t", "last")
    eventually(lambda: feed.kept() >= 3)
    footwork("analyse")
    assert {code for (code,) in feed.database.execute("SELECT code FROM traces_tag")} == {
        "queued north",
        "north",
        "last",
    }
    assert "earlier start" not in log.read_text()


@pytest.mark.parametrize("version", ["5", "3"])
def test_nothing_is_lost_or_doubled_when_listener_and_broker_stop(footwork, version):
    def send(numbers):
        broker.send([pozyx(START_S + number / 2, 5 + number / 2, 5)] for number in numbers)

    feed = Feed(footwork)
    broker, kept = feed.broker, feed.kept
    process, _ = feed.listen(version=version)
    broker.send([{"tag": "odd", "time": "03/04/2026 10:00:00", "x": 25_000, "y": 1}])
    send(range(100))
    process.kill()
    send(range(100, 200))
    process, log = feed.listen(version=version)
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
    assert feed.database.execute("SELECT fixes FROM traces_traceblock").fetchall() == [(300,)]
