"""The web server that `footwork serve` runs."""

import gc
import socket
import sys
import threading
from typing import Any

from django.conf import settings
from waitress import create_server
from waitress.channel import HTTPChannel

from warehouse.config.wsgi import application
from warehouse.uploads.receiving import MAX_FILE_BYTES, MAX_PLAN_BYTES

THREADS = 8
RECEIVE_BUFFER_BYTES = 1 << 18  # bytes; the default of 8 kB slows a large upload
MAX_CONNECTIONS, MAX_CONNECTIONS_ON_WINDOWS = 2000, 500  # whose select() takes 512 sockets
SPARE_CONNECTIONS = 20
FILES_PER_CONNECTION = 2  # its socket, and a large body on disk


class Connection(HTTPChannel):
    """Near the limit, a new connection closes the one that has been idle longest, so that nobody waits behind it."""

    def __init__(self, server: Any, *arguments: Any, **options: Any) -> None:
        others = server.active_channels.values()
        if len(others) >= server.adj.connection_limit - SPARE_CONNECTIONS:
            idle = [each for each in others if not (each.request or each.requests or each.writable())]
            if idle:
                min(idle, key=lambda each: each.last_activity).will_close = True
        super().__init__(server, *arguments, **options)


def web_server(listener: socket.socket) -> Any:
    proxy: dict[str, Any] = {}
    if settings.PROXIES:
        proxy = {
            "trusted_proxy": "*",
            "trusted_proxy_count": settings.PROXIES,
            "trusted_proxy_headers": {"x-forwarded-for"},
        }
    server: Any = create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        ident="",
        # Only the proxy is meant to reach this port, so every request came over TLS.
        url_scheme="https" if settings.BEHIND_TLS else "http",
        max_request_body_size=MAX_FILE_BYTES + 2 * MAX_PLAN_BYTES,
        recv_bytes=RECEIVE_BUFFER_BYTES,
        connection_limit=_allow_connections(),
        asyncore_use_poll=True,  # select() fails on descriptors above 1,023
        **proxy,
    )
    server.channel_class = Connection
    return server


def close_connections_of_threads() -> None:
    """Once the server has stopped, frees its threads' database connections, so that SQLite can delete its log."""
    for thread in threading.enumerate():
        if thread.daemon:
            thread.join(0.1)
    gc.collect()


def _allow_connections() -> int:
    """Raises this process's limit on open files, often 256 or 1,024, and returns how many connections it can hold."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS_ON_WINDOWS
    import resource

    files = MAX_CONNECTIONS * FILES_PER_CONNECTION
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard != resource.RLIM_INFINITY:
        files = min(files, hard)
    if soft != resource.RLIM_INFINITY and soft < files:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return files // FILES_PER_CONNECTION
