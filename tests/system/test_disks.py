"""Commands that read from a pipe, or run out of space."""

import gzip
import resource
import subprocess

import pytest

from tests.system.installation import BIN
from warehouse.files.space import FULL_DISK

IMPORT = ["import", "traces", "--site", "north"]


@pytest.fixture
def run(footwork):
    """Runs a command on a site, and checks that it leaves no temporary file."""

    def command(*arguments, **how):
        done = subprocess.run(
            [BIN / "footwork", *arguments], cwd=footwork.folder, env=footwork.env, capture_output=True, text=True, **how
        )
        assert not list(temporary.iterdir())
        return done

    (temporary := footwork.folder / "tmp").mkdir()
    footwork.env["TMPDIR"] = str(temporary)
    footwork("site", "add", "north", "--timezone", "UTC")
    return command


def test_import_reads_a_pipe(run):
    text = "tag,time,x,y\nT1,1772438400,1,1\nT1,1772438401,2,1\n"
    assert "2 new" in run(*IMPORT, "/dev/stdin", input=text).stdout
    assert "2 repeated" in run(*IMPORT, "-", input=text).stdout


def test_full_disk_gives_one_message_and_the_import_is_withdrawn(footwork, run):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    rows = (f"T1,{1772438400 + step},{step % 50 + 1},1" for step in range(60_000))
    (footwork.folder / "day.csv.gz").write_bytes(gzip.compress("\n".join(["tag,time,x,y", *rows]).encode()))
    failed = run(*IMPORT, "day.csv.gz", preexec_fn=limit_files)
    assert (failed.returncode, failed.stderr) == (1, f"Error: {FULL_DISK}\n")
    assert "60,000 new" in run(*IMPORT, "day.csv.gz").stdout
