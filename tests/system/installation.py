"""The real commands in real processes, in a folder of their own."""

import json
import os
import re
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from tests.walks import laps

# Set FOOTWORK_BIN to try another environment's scripts, such as an installed wheel's.
BIN = Path(os.environ.get("FOOTWORK_BIN", Path(sys.executable).parent))
PATIENCE_S = 360  # building the demo beside other tests takes minutes


def eventually(look):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := look()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.2)
    return found


def get(address, token="", method="GET"):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    request = urllib.request.Request(address, headers=headers, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response) if token else response.read()


class Installation(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.env = {**os.environ, "FOOTWORK_HOME": str(folder / "home"), "DATABASE_URL": ""}
        self.env.pop("DJANGO_SETTINGS_MODULE", None)

    def __call__(self, *arguments, fails=False):
        """Standard output, or the error output of a command that fails."""
        done = subprocess.run([BIN / "footwork", *arguments], cwd=self.folder, env=self.env, capture_output=True)
        assert bool(done.returncode) == fails and b"Traceback" not in done.stderr, done.stderr.decode()
        return (done.stderr if fails else done.stdout).decode()

    def start(self, script, *arguments):
        log = self.folder / f"{script}-{time.monotonic_ns()}.log"
        with log.open("w") as output:
            command = [BIN / script, *arguments]
            process = subprocess.Popen(command, cwd=self.folder, env=self.env, stdout=output, stderr=output)
        self.callback(process.wait)
        self.callback(process.terminate)
        return process, log

    def serve(self, command="serve", *options):
        """The server's process, address and printed password."""
        process, log = self.start("footwork", command, *options, "--port", "0")
        eventually(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None)
        address, password = (re.search(pattern, log.read_text()) for pattern in (r"(http://\S+)/", r"Password: (\S+)"))
        assert address, log.read_text()
        return process, address[1], password and password[1]

    def write_walk(self, name, start_s=1772438400.25):
        """Returns its true length."""
        t_s, xy_m, true_m = laps(hz=9.5, noise_m=0.25)
        np.savetxt(self.folder / name, np.c_[t_s + start_s, xy_m], "%.3f", ",", header="time,x,y", comments="")
        return true_m
