"""Commands that serve the pages and the API."""

import os
import signal
import socket
from contextlib import suppress

import click
from filelock import FileLock

from footwork.commands.terminal import database, say
from warehouse.files.home import get_or_create_secret, home

LOOPBACK = "127.0.0.1"
port_option = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)


@click.command()
@port_option
@click.option("--host", default=LOOPBACK, show_default=True, help="0.0.0.0 lets other machines in, without TLS.")
def serve(port: int, host: str) -> None:
    """Run Footwork: pages, API, background work and the nightly analysis."""
    if host not in (LOOPBACK, "localhost") and not os.environ.get("FOOTWORK_URL"):
        os.environ.setdefault("ALLOWED_HOSTS", "*")
    listener = _listen(host, port)
    with database():
        from warehouse.members.roles import FIRST_ADMIN, add_first_admin

        password = add_first_admin()
    login = [f"Username: {FIRST_ADMIN}", f"Password: {password}", "It is shown only now."] if password else []
    _serve(listener, [f"Data folder: {home()}", *login])


@click.command()
@port_option
@click.option(
    "--days", type=click.IntRange(0, 42), help="Of history, when the demo is first made. [default: six whole weeks]"
)
def demo(port: int, days: int | None) -> None:
    """Simulate six weeks in a warehouse and the shift that runs now, and serve them. Other data is never touched."""
    os.environ["FOOTWORK_HOME"] = str(home() / "demo")
    for name in ("DATABASE_URL", "REDIS_URL", "SECRET_KEY", "ALLOWED_HOSTS", "FOOTWORK_URL", "EMAIL_URL"):
        os.environ.pop(name, None)
    listener = _listen(LOOPBACK, port)
    built = home() / "built"
    with FileLock(home() / "build.lock"):
        if not built.exists():
            for leftover in (*home().glob("footwork.sqlite3*"), home() / "password"):
                leftover.unlink(missing_ok=True)
        with database():
            from footwork.demo.building import build_demo
            from footwork.demo.running import running_demo
            from warehouse.members.roles import add_installation_admin

            if not built.exists():
                build_demo(days)
            password = get_or_create_secret("password", lambda: add_installation_admin("demo"))
            built.touch()
    login = ["Username: demo", f"Password: {password}", f"The data is simulated, and lies in {home()}"]
    with running_demo() as notes:
        _serve(listener, [*login, *notes])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise click.ClickException(f"Cannot listen on {host}:{port} ({error.strerror}). Try another --port.") from None


def _serve(listener: socket.socket, details: list[str]) -> None:
    from django.conf import settings
    from django.urls import reverse

    from footwork.server import close_connections_of_threads, web_server
    from footwork.worker import running_workers
    from warehouse.runs.models import QUEUES, Run

    server = web_server(listener)
    # Imports have a process of their own, so that none waits for an analysis.
    queues = [{Run.Kind.IMPORT}, *({*kinds, Run.Kind.HELPING} - {Run.Kind.IMPORT} for kinds in QUEUES.values())]
    if settings.REDIS_URL:
        details.append("REDIS_URL is set, so background work is left to Celery workers and beat.")
        queues = []
    host, port = listener.getsockname()[:2]
    shown = LOOPBACK if host == "0.0.0.0" else f"[{host}]" if ":" in host else host
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running_workers(queues):
        click.echo("\n  ".join([f"\nFootwork is at http://{shown}:{port}{reverse('home')}", *details]))
        say("Press Ctrl-C to stop.")
        server.run()
    close_connections_of_threads()
