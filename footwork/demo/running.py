"""Keeping the demo's warehouse at work for as long as it is served."""

import logging
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime

from django.db import DatabaseError, connection
from django.utils import timezone

from footwork.commands.terminal import progress_bar
from footwork.demo.days import import_days
from footwork.demo.history import is_complete
from footwork.demo.live import FILES_EVERY, LiveShift
from footwork.demo.story import Story
from footwork.worker import GRACE_S
from warehouse.periods import from_ms, to_ms
from warehouse.runs.execution import analyse_now
from warehouse.sites.models import Site

logger = logging.getLogger(__name__)

FEED_EVERY_S = 1.0
FILLING = "Earlier weeks, a change and its effect fill in over the next few minutes."
STANDS_STILL = "No shift runs in this demo. Delete that folder for a new one."


@contextmanager
def running_demo() -> Iterator[list[str]]:
    """Gives what to tell the user."""
    if not (story := Story.stored()):
        yield [STANDS_STILL]
        return
    shift = LiveShift(story, catch_up(story))
    shift.advance(timezone.now())
    with ExitStack() as stack:
        stack.enter_context(_feeding(shift, story.site.pk))
        if is_filling := not is_complete(story):
            stack.enter_context(_filling_in())
        yield [FILLING] if is_filling else []


def catch_up(story: Story) -> datetime:
    """Brings the running shift up to date after a pause. Returns the time from which the live feed is to go on."""
    now = timezone.now()
    days = story.current_days(now)
    if now - (since := from_ms(min(map(story.sent_ms, days)))) < FILES_EVERY / 2:
        return since
    with progress_bar("Catching up", keep=True) as watch:
        import_days(story, days, to_ms(now))
        analyse_now(story.site, "The demo was started again", watch)
    return now


@contextmanager
def _feeding(shift: LiveShift, site_id: int) -> Iterator[None]:
    def feed() -> None:
        while not stop.wait(FEED_EVERY_S) and Site.objects.filter(pk=site_id).exists():
            try:
                shift.advance(timezone.now())
            except DatabaseError as error:
                logger.warning("The demo's feed tries again: %s", error)
        connection.close()

    stop, thread = threading.Event(), threading.Thread(target=feed)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@contextmanager
def _filling_in() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-P", "-m", "footwork.demo"], stdin=subprocess.DEVNULL) as child:
        try:
            yield
        finally:
            child.terminate()
            with suppress(subprocess.TimeoutExpired):
                child.wait(GRACE_S)
            child.kill()
