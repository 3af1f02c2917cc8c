"""Where a request came from, which is what wrong passwords are counted by."""

from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str | None:
    """The address that the outermost of our own proxies saw. A client can write whatever comes before that."""
    if not settings.PROXIES:
        return request.META.get("REMOTE_ADDR")
    forwarded = request.headers.get("X-Forwarded-For") or request.META.get("REMOTE_ADDR", "")
    address = forwarded.split(",")[-settings.PROXIES :][0].strip()
    if address.startswith("[") or address.count(":") == 1:  # some proxies add the port
        address = address.removeprefix("[").partition("]" if "]" in address else ":")[0]
    try:
        return str(ip_address(address.partition("%")[0]))
    except ValueError:
        return None
