"""PostgreSQL, Redis and real Celery processes."""

import os
import socket
import subprocess
import uuid
from urllib.parse import urlsplit

import psycopg
import pytest
from pytest import approx

from tests.depot import measured_walks
from tests.system.installation import eventually, get

pytestmark = pytest.mark.services


@pytest.fixture
def database_url():
    server, name = os.environ["TEST_DATABASE_URL"], f"footwork_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def redis_url():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]) as server:
        yield f"redis://127.0.0.1:{port}/0"
        server.terminate()


def test_celery_worker_analyses_and_beat_sends_lost_runs_again(database_url, redis_url, footwork):
    true_m = footwork.write_walk("A.csv")
    footwork.write_walk("B.csv")
    footwork.env["DATABASE_URL"] = database_url
    footwork("site", "add", "north", "--timezone", "UTC")
    footwork.env["REDIS_URL"] = redis_url
    _, address, _ = footwork.serve()
    token = footwork("token", "create", "admin").strip()

    def distances():
        rows = get(f"{address}/api/v1/sites/north/workload/", token)["results"]
        return [row["distance_m"] for row in rows if row["distance_m"]]

    footwork("import", "traces", "A.csv", "--site", "north")
    assert distances() == []
    footwork.start("celery", "-A", "warehouse.config.celery", "worker", "--concurrency", "2")
    assert eventually(distances) == approx([true_m], rel=0.02)

    footwork.env["REDIS_URL"] = ""  # as if the message were lost
    footwork("import", "traces", "B.csv", "--site", "north")
    footwork.env["REDIS_URL"] = redis_url
    footwork.start("celery", "-A", "warehouse.config.celery", "beat")
    eventually(lambda: len(distances()) == 2)
    assert len(set(distances())) == 1

    (footwork.folder / "walks.csv").write_text(measured_walks(3))
    footwork("import", "labelled-paths", "walks.csv", "--site", "north")
    get(f"{address}/api/v1/sites/north/models/train/", token, method="POST")
    assert eventually(lambda: get(f"{address}/api/v1/sites/north/models/", token)["results"])[0]["origin"] == "trained"
