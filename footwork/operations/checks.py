"""Settings that cannot work, as Django system checks."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks
from django.db import connection

MIN_SECRET_CHARS = 32


def _problems() -> Iterator[tuple[bool, int, str, str]]:
    """For each check: whether it fails, its level, its message and its hint."""
    address, engine = urlsplit(settings.FOOTWORK_URL), connection.vendor
    sso = [settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET]
    issuer = urlsplit(settings.OIDC_ISSUER)
    yield (
        engine not in ("sqlite", "postgresql"),
        checks.ERROR,
        "DATABASE_URL names a database that Footwork does not run on.",
        "Use postgres://user:password@host/name, or unset it for SQLite.",
    )
    yield (
        bool(settings.REDIS_URL) and not settings.REDIS_URL.startswith(("redis://", "rediss://")),
        checks.ERROR,
        "REDIS_URL is no Redis address.",
        "Write it as redis://host:6379/0.",
    )
    yield (
        bool(settings.REDIS_URL) and engine == "sqlite",
        checks.WARNING,
        "Celery workers on other machines cannot reach SQLite.",
        "Set DATABASE_URL, or unset REDIS_URL.",
    )
    yield (
        bool(settings.FOOTWORK_URL)
        and (address.scheme not in ("http", "https") or not address.hostname or bool(address.path)),
        checks.ERROR,
        "FOOTWORK_URL is not a server's address.",
        "Write it as https://footwork.example.com, without a path.",
    )
    yield (
        len(settings.SECRET_KEY) < MIN_SECRET_CHARS,
        checks.WARNING,
        "SECRET_KEY is short enough to be guessed.",
        "Make one with: openssl rand -hex 32",
    )
    yield (
        settings.DEBUG and bool(settings.FOOTWORK_URL),
        checks.ERROR,
        "FOOTWORK_DEBUG would show settings and data on error pages.",
        "Unset it wherever FOOTWORK_URL is set.",
    )
    yield (
        any(sso) and not all(sso),
        checks.ERROR,
        "Single sign-on is only partly set up.",
        "Set OIDC_ISSUER, OIDC_CLIENT_ID and OIDC_CLIENT_SECRET, or none of them.",
    )
    yield (
        all(sso) and issuer.scheme != "https" and issuer.hostname not in ("localhost", "127.0.0.1"),
        checks.ERROR,
        "OIDC_ISSUER is not an https address.",
        "Copy the issuer from your identity provider.",
    )
    yield (
        bool(settings.EMAIL_URL) and not settings.EMAIL_URL.startswith(("smtp://", "smtp+tls://", "smtp+ssl://")),
        checks.ERROR,
        "EMAIL_URL is no mail server's address.",
        "Write it as smtp+tls://user:password@host:587.",
    )
    yield (
        bool(settings.EMAIL_URL) and not settings.FOOTWORK_URL,
        checks.WARNING,
        "Emails will have no link back.",
        "Set FOOTWORK_URL.",
    )


@checks.register("footwork")
def check_settings(**options: object) -> list[checks.CheckMessage]:
    return [
        checks.CheckMessage(level, text, hint, id=f"footwork.{'E' if level == checks.ERROR else 'W'}{number:03}")
        for number, (found, level, text, hint) in enumerate(_problems(), 1)
        if found
    ]
