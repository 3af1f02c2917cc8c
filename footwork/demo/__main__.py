"""Fills in the demo's history. It is a process of its own, so that pages do not wait for the simulator."""

import os
import signal
import sys
from contextlib import suppress

import click
from filelock import FileLock

from footwork.commands.terminal import database, say
from footwork.worker import NICENESS, interrupt_once
from warehouse.files.home import home

signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
signal.signal(signal.SIGTERM, interrupt_once)
if sys.platform != "win32":
    os.nice(NICENESS)
with suppress(KeyboardInterrupt), FileLock(home() / "history.lock"), database():
    from footwork.demo.history import fill_in
    from footwork.demo.story import Story

    if story := Story.stored():
        try:
            fill_in(story)
        except click.ClickException as error:
            say(error.message)
        else:
            say("The demo's history is complete.")
