"""Real servers of a test's own, on loopback, which it may kill."""

import json
import logging
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg
from paho.mqtt import publish

from tests.system.installation import eventually

logging.getLogger("paho").setLevel(logging.CRITICAL)  # `publish.multiple` logs its own disconnecting as an error


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Service:
    """A command and all that it starts."""

    port, stop_with = None, signal.SIGTERM

    def __init__(self, command, log, **how):
        self.command, self.log, self.how, self.process = [str(each) for each in command], log, how, None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()

    def start(self):
        """Unless it runs."""
        if self.process and self.process.poll() is None:
            return
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, start_new_session=True, **self.how)
        eventually(lambda: self.process.poll() is not None or self.answers())

    def answers(self):
        with socket.socket() as probe:
            return not self.port or probe.connect_ex(("127.0.0.1", self.port)) == 0

    def pids(self):
        found = [self.process.pid] * (self.process.poll() is None)
        for pid in found:
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                with suppress(OSError):
                    found += map(int, children.read_text().split())
        return found

    def signal(self, number, pids=slice(None)):
        for pid in self.pids()[pids]:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def stop(self):
        self.process.send_signal(self.stop_with)
        self.process.wait()

    def kill(self):
        self.signal(signal.SIGKILL)
        self.process.wait()


class Redis(Service):
    def __init__(self, folder, command=("redis-server", "--save", "")):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        super().__init__([*command, "--bind", "127.0.0.1", "--port", self.port], folder / "redis.log", cwd=folder)


class Postgres(Service):
    stop_with = signal.SIGQUIT  # as after a power cut

    def __init__(self, folder):
        programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.port, self.data = free_port(), tempfile.mkdtemp(prefix="footwork-postgres-")
        self.url, how = f"postgres://footwork@127.0.0.1:{self.port}/postgres", {"cwd": self.data}
        if os.geteuid() == 0:
            how["user"] = "postgres"
            shutil.chown(self.data, "postgres")
        create = [programs / "initdb", "--username=footwork", "--auth=trust", "--data-checksums", "-EUTF8", self.data]
        subprocess.run(create, check=True, capture_output=True, **how)
        command = [programs / "postgres", "-D", self.data, "-h", "127.0.0.1", "-p", self.port, "-k", self.data]
        super().__init__(command, folder / "postgres.log", **how)

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.data)


class Broker(Service):
    def __init__(self, folder):
        self.port, config = free_port(), folder / "mosquitto.conf"
        self.url = f"mqtt://127.0.0.1:{self.port}"
        settings = "user root\nallow_anonymous true\npersistence true\nmax_queued_messages 0"
        config.write_text(f"listener {self.port} 127.0.0.1\n{settings}\npersistence_location {folder}/\n")
        super().__init__([shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", config], folder / "broker.log")

    def send(self, bodies, topic="tags"):
        publish.multiple([(topic, json.dumps(each), 1) for each in bodies], "127.0.0.1", self.port)
