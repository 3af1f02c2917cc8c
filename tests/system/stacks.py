"""The two set-ups, running: the embedded one, and the very commands of docker-compose.yml."""

import json
import os
import shlex
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psycopg
import requests

from tests.system.installation import BIN, Installation, eventually
from tests.system.services import Broker, Postgres, Redis, Service, free_port

COMPOSE = [
    *shlex.split(os.environ.get("COMPOSE", "docker compose")),
    "-f",
    Path(__file__).parents[2] / "docker-compose.yml",
]
GIVEN = {
    "POSTGRES_PASSWORD": "unused",
    "SECRET_KEY": "0123456789abcdef" * 4,
    "FOOTWORK_URL": "https://footwork.test",
    "MQTT_SITE": "north",
    "MQTT_TOPIC": "tags",
}


def compose_config(**given):
    command = [*COMPOSE, "--env-file", os.devnull, "--profile", "mqtt", "config", "--format", "json"]
    inherited = {name: value for name, value in os.environ.items() if name in ("PATH", "HOME")}
    return subprocess.run(command, env=inherited | given, capture_output=True, text=True)


class Stack(Installation):
    def __init__(self, folder):
        super().__init__(folder)
        self.services, self.port = {}, free_port()
        self.env |= {"FOOTWORK_LEASE_S": "3", "FOOTWORK_TICK_S": "1", "PATH": f"{BIN}:{self.env['PATH']}"}
        self.broker = self.enter_context(Broker(folder))
        self.env["MQTT_URL"] = self.broker.url

    def bring_up(self, commands):
        self("site", "add", "north", "--timezone", "UTC")
        self("user", "add", "ada", "--all-sites")
        self.token = self("token", "create", "ada").strip()
        for name, command in commands.items():
            (own := self.folder / name).mkdir()
            env = self.env | ({"FOOTWORK_HOME": str(own)} if self.env["DATABASE_URL"] else {})  # no shared disk
            self.services[name] = self.enter_context(Service(command, self.folder / f"{name}.log", cwd=own, env=env))
        eventually(lambda: "Listening" in self.services["listener"].log.read_text())

    def call(self, method, address, **options):
        """As a careful client, which asks again until it has an answer."""

        def attempt():
            with requests.Session() as session:
                session.trust_env = False
                session.headers["Authorization"] = f"Bearer {self.token}"
                try:
                    response = session.request(
                        method, f"http://127.0.0.1:{self.port}/api/v1/sites/north/{address}", **options
                    )
                except requests.RequestException:
                    return None
            assert response.ok or response.status_code >= 500, response.text
            return response.ok and response.json()

        return eventually(attempt)

    def upload(self, kind, text):
        return self.call("POST", "uploads/", data={"kind": kind}, files={"file": (f"{kind}.csv", text)})["id"]

    def sql(self, statement):
        with closing(self.connect()) as database:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else []


class Embedded(Stack):
    def __enter__(self):
        listen = ["footwork", "listen", "--site", "north", "--topic", "tags"]
        self.bring_up({"web": ["footwork", "serve", "--port", self.port], "listener": listen})
        return self

    def connect(self):
        return sqlite3.connect(self.folder / "home/footwork.sqlite3", timeout=60, isolation_level=None)


class Production(Stack):
    def __enter__(self):
        self.config = json.loads(compose_config(**GIVEN).stdout)["services"]
        self.services["db"] = self.enter_context(Postgres(self.folder))
        self.services["redis"] = self.enter_context(Redis(self.folder, self.config["redis"]["command"]))
        self.env |= self.config["web"]["environment"]
        self.env |= {"DATABASE_URL": self.services["db"].url, "REDIS_URL": self.services["redis"].url}
        self.bring_up({name: self.here(each["command"]) for name, each in self.config.items() if "build" in each})
        return self

    def here(self, command):
        return [
            each.replace("0.0.0.0", "127.0.0.1").replace("8000", str(self.port)).replace("$$", "$") for each in command
        ]

    def is_healthy(self, name):
        form, *check = self.here(self.config[name]["healthcheck"]["test"])
        how = self.services[name].how
        return subprocess.run(check, shell=form == "CMD-SHELL", capture_output=True, **how).returncode == 0

    def connect(self):
        return psycopg.connect(self.services["db"].url, autocommit=True)
