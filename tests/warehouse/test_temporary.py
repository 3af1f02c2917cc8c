import subprocess
import sys

from warehouse.files.temporary import TemporaryFolder, delete_abandoned

HOLDER = """
import pathlib, sys
from warehouse.files.temporary import TemporaryFolder
with TemporaryFolder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "fixes").touch()
    print(folder.name, flush=True)
    input()
"""


def test_folder_stays_while_its_process_lives_and_goes_once_that_is_killed(tmp_path):
    (tmp_path / "footwork-notes").mkdir()
    command = [sys.executable, "-c", HOLDER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        theirs = tmp_path / holder.stdout.readline().strip()
        delete_abandoned(tmp_path)
        assert (theirs / "fixes").exists()
        holder.kill()
    with TemporaryFolder(tmp_path) as own:
        delete_abandoned(tmp_path)
        assert own.is_dir() and not theirs.exists()
    assert [each.name for each in tmp_path.iterdir()] == ["footwork-notes"]


def test_folder_goes_with_its_last_reference(tmp_path):
    folder = TemporaryFolder(tmp_path)
    assert folder.path.is_dir()
    del folder
    assert not list(tmp_path.iterdir())
