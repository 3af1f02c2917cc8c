"""docker-compose.yml without Docker: its configuration, and its commands as native processes."""

import json
import signal

import pytest
from pytest import approx

from tests.depot import measured_walks
from tests.system.installation import Installation, eventually
from tests.system.stacks import GIVEN, Production, compose_config

pytestmark = pytest.mark.services


@pytest.mark.parametrize("secret", ["POSTGRES_PASSWORD", "SECRET_KEY"])
def test_no_secret_has_a_default(secret):
    assert secret in compose_config(**GIVEN | {secret: ""}).stderr


def test_stack_is_healthy_analyses_beside_training_and_moves_by_backup(tmp_path):
    def distances():
        return [row["distance_m"] for row in stack.call("GET", "workload/")["results"] if row["distance_m"]]

    with Production(tmp_path) as stack:
        assert "no issues" in stack("check", "--deploy", "--fail-level", "WARNING")
        for name in stack.services.keys() - {"db", "redis"}:
            eventually(lambda name=name: stack.is_healthy(name))
        stack.upload("labelled-paths", measured_walks(3))
        eventually(lambda: stack.call("GET", "labelled-paths/")["count"])
        stack.call("POST", "models/train/")
        eventually(lambda: stack.sql("SELECT 1 FROM runs_run WHERE kind = 'training' AND progress > 0"))
        stack.services["trainer"].signal(signal.SIGSTOP)  # as if it took all night
        true_m = stack.write_walk("A.csv")
        stack.upload("traces", (tmp_path / "A.csv").read_text())
        assert eventually(distances) == approx([true_m], rel=0.02)
        stack.services["trainer"].kill()

        stack("backup", "first.sqlite3")
        before = stack("report", "--site", "north", "--format", "json")
        with Installation(tmp_path) as embedded:
            embedded.env["FOOTWORK_HOME"] = str(tmp_path / "embedded")
            embedded("restore", "first.sqlite3")
            assert embedded("report", "--site", "north", "--format", "json") == before
            embedded("backup", "second.sqlite3")
        assert "--replace" in stack("restore", "second.sqlite3", fails=True)
        for name in "beat", "worker", "listener":
            stack.services[name].kill()
        stack("restore", "second.sqlite3", "--replace")
        assert stack("report", "--site", "north", "--format", "json") == before
        stack.write_walk("B.csv", start_s=1772442000.25)  # at the same time, it would be a copy of A
        stack("import", "traces", "B.csv", "--site", "north")
        stack("analyse")
        assert distances() == [json.loads(before)[0]["distance_m"]] * 2
