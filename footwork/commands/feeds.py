"""Commands that keep taking data in."""

import os
import signal
import sys
import threading
from datetime import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from footwork.commands.terminal import FILE, OUT, database, say, site_named, site_option

if TYPE_CHECKING:
    from footwork.operations.watching import FolderWatcher

source_option = click.option("--source", metavar="NAME", help="Whose settings apply to the fixes.")
POLL_S = 10


def _stop_on_signal() -> threading.Event:
    stop = threading.Event()
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: stop.set())
    return stop


@click.command()
@site_option
@click.option(
    "--broker",
    required=True,
    envvar="MQTT_URL",
    metavar="URL",
    help="As mqtt://user@host:1883. MQTT_PASSWORD holds a password.",
)
@click.option("--topic", "topics", multiple=True, required=True, help="It may have + and #, and be given again.")
@source_option
@click.option("--mqtt", "version", type=click.Choice(["5", "3"]), default="5", show_default=True)
@click.option(
    "--client-id", default="", help="By which the broker keeps messages meanwhile. [default: from the site and source]"
)
@click.option("--ca-file", type=FILE, help="For a broker with a certificate of your own.")
@click.option("--alive-file", **OUT, help="It is touched while the broker is connected, for a health check.")
def listen(
    code: str,
    broker: str,
    topics: tuple[str, ...],
    source: str | None,
    version: str,
    client_id: str,
    ca_file: Path | None,
    alive_file: Path | None,
) -> None:
    """Store the fixes that an MQTT broker sends, until it is stopped."""
    with database():
        from warehouse.feeds.live import source_named
        from warehouse.feeds.mqtt import BrokerRefused, Listener

        how: dict[str, Any] = {
            "client_id": client_id,
            "password": os.environ.get("MQTT_PASSWORD", ""),
            "ca_file": ca_file and str(ca_file),
            "alive": alive_file.touch if alive_file else lambda: None,
        }
        try:
            Listener(source_named(site_named(code), source), broker, topics, say, version=int(version), **how).run(
                _stop_on_signal().is_set
            )
        except (BrokerRefused, ValueError) as error:
            raise click.ClickException(str(error)) from None


def _deadlines(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, time]:
    try:
        return {kind: time.fromisoformat(at) for kind, _, at in (each.partition("=") for each in given)}
    except ValueError:
        raise click.BadParameter("Give it as traces=06:00.") from None


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@site_option
@source_option
@click.option(
    "--expect",
    multiple=True,
    metavar="KIND=HH:MM",
    callback=_deadlines,
    help="Such a file is missing if none has come by then each day.",
)
@click.option(
    "--settle",
    type=click.FloatRange(0),
    default=60,
    show_default=True,
    help="The seconds for which a file must be unchanged.",
)
@click.option("--once", is_flag=True, help="Take what is there, and end. It fails if a file did, or is missing.")
def watch(folder: Path, code: str, source: str | None, expect: dict[str, time], settle: float, once: bool) -> None:
    """Import the exports that appear in FOLDER. They are never changed or moved."""
    with database():
        from django.db import DatabaseError, close_old_connections
        from django.utils import timezone

        from footwork.operations.watching import FolderWatcher
        from warehouse.feeds.arrivals import missing_files
        from warehouse.readers.kinds import WORDS_IN_NAMES
        from warehouse.uploads.forms import checked_options

        site, stop, reported, failed = site_named(code), _stop_on_signal(), set[str](), False
        for kind, by in expect.items():
            if kind not in WORDS_IN_NAMES:
                raise click.BadParameter(f"Choose a kind from: {', '.join(WORDS_IN_NAMES)}.", param_hint="--expect")
            site.expected.update_or_create(kind=kind, defaults={"by": by})
        watcher = FolderWatcher(site, folder, settle, checked_options(site, {"source": source}))
        while not stop.is_set():
            try:
                failed |= _report(watcher)
                missing = {text for _, text in missing_files(site, timezone.now())}
                for text in missing - reported:
                    say(f"Error: {text}")
                reported = missing
            except (DatabaseError, OSError) as error:
                if once:
                    raise
                say(f"Error: {error}")
                close_old_connections()
            if once and not watcher.unsettled:
                sys.exit(failed or bool(reported))
            stop.wait(min(POLL_S, settle / 2 + 0.2))


def _report(watcher: "FolderWatcher") -> bool:
    failed = False
    for each in watcher.scan(lambda share: None):
        upload = None if each.problem else each.upload
        for error in upload.run.errors if upload else [f"{each.path}: {each.problem}"]:
            failed = True
            say(f"Error: {error}")
        if upload and upload.imported_at:
            click.echo(f"{each.path}: {upload.kind}, {upload.counts} (upload {upload.pk})")
    return failed
