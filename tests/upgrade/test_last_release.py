"""What the last release stored, and its backup, open whole and give the same answers. storing.py made them."""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import psycopg
import pytest

from tests.system.installation import Installation
from tests.system.services import Postgres
from tests.system.visitor import Visitor
from tests.upgrade.differences import CHANGED, CHANGED_BY_THE_NEXT_ANALYSIS, unexpected

HERE = Path(__file__).parent


class Upgraded(Installation):
    def __init__(self, folder):
        super().__init__(folder)
        with tarfile.open(HERE / "released.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        self.released = json.loads((folder / "about.json").read_text())
        self.env["SECRET_KEY"] = self.released["secret_key"]

    def open_sqlite(self):
        (self.folder / "home").mkdir()
        shutil.copy(self.folder / "stored.sqlite3", self.folder / "home/footwork.sqlite3")

    def start_postgres(self):
        self.env["DATABASE_URL"] = self.enter_context(Postgres(self.folder)).url

    def open_postgres(self):
        self.start_postgres()
        url = self.env["DATABASE_URL"]
        load = ["psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file", self.folder / "postgres.sql", url]
        subprocess.run(load, check=True, capture_output=True)
        with psycopg.connect(url) as database, database.cursor().copy("COPY files_chunk FROM STDIN BINARY") as copy:
            copy.write((self.folder / "files_chunk.bin").read_bytes())

    def restore_to_sqlite(self):
        self("restore", "backup.sqlite3")

    def restore_to_postgres(self):
        self.start_postgres()
        self("restore", "backup.sqlite3")

    def answers(self, questions):
        asked = json.dumps({"tokens": self.released["tokens"], "questions": list(questions)})
        command = [sys.executable, HERE / "asking.py"]
        return json.loads(subprocess.check_output(command, input=asked, env=self.env, text=True))

    def changes(self, allowed):
        return unexpected(self.released["answers"], self.answers(self.released["answers"]), allowed)


@pytest.fixture
def upgraded(tmp_path):
    with Upgraded(tmp_path) as installation:
        yield installation


@pytest.mark.parametrize(
    "opening",
    [
        Upgraded.open_sqlite,
        pytest.param(Upgraded.restore_to_sqlite, marks=pytest.mark.slow),
        pytest.param(Upgraded.open_postgres, marks=pytest.mark.services),
        pytest.param(Upgraded.restore_to_postgres, marks=pytest.mark.services),
    ],
)
def test_answers_stay_but_for_the_changes_that_the_changelog_names(upgraded, opening):
    opening(upgraded)
    assert upgraded.changes(CHANGED) == {}
    upgraded("analyse")
    upgraded("verify")
    assert upgraded.changes(CHANGED + CHANGED_BY_THE_NEXT_ANALYSIS) == {}


@pytest.mark.slow
def test_files_that_the_release_imported_say_nothing_new(upgraded):
    questions = [f"admin north/{name}/" for name in ("workload", "workers", "aliases", "zones", "aisles", "jobs")]
    upgraded.open_sqlite()
    upgraded("analyse")
    before = upgraded.answers(questions)
    for kind, text in upgraded.released["files"].items():
        (upgraded.folder / f"{kind}.csv").write_text(text)
        upgraded("import", kind, f"{kind}.csv", "--site", "north")
    upgraded("analyse")
    read_anew = r".*/jobs/ \.results\[\]\.(id|lines\[\]\.quantity)"  # a missing quantity was stored as 0
    assert unexpected(before, upgraded.answers(questions), [read_anew]) == {}


@pytest.mark.slow
def test_members_log_in_as_before_and_their_pages_open(upgraded):
    def pages(username, *addresses):
        with Visitor(server) as member:
            found = [member.log_in(username, upgraded.released["passwords"][username])]
            found += [member.open(f"/sites/north/{address}") for address in addresses]
        assert [(page.url, page.status_code) for page in found if not page.ok] == []
        return "".join(page.text for page in found)

    upgraded.open_sqlite()
    _, server, _ = upgraded.serve()
    read = ["?from=2026-02-01&to=2026-03-03", "timelines/", "jobs/", "plans/1/", "floor/", "floor/zones/", "review/"]
    set_up = ["people/1/", "patterns/", "floors/", "aisles/", "anchors/", "members/", "uploads/1/", "sources/", "log/"]
    set_up += ["models/"]
    assert "board@example.org" in pages("Maria", "email/", *read, *set_up)
    assert ">Admin<" not in pages("maria", *read)
    assert "leader@example.com" in pages("leader", "email/")
    assert "Ann Ash" in pages("ann")
