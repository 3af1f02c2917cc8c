"""A real mail server on loopback, which insists on TLS and a login."""

import email
import email.policy
import ssl
import subprocess
from contextlib import contextmanager
from urllib.parse import quote

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.system.services import free_port

USERNAME, PASSWORD = "footwork@example.com", "p@ss/word: 100%"


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        if not session.authenticated:
            return "530 Log in first"
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


def _check_login(server, session, envelope, mechanism, given):
    return AuthResult(success=(given.login.decode(), given.password.decode()) == (USERNAME, PASSWORD), handled=False)


@contextmanager
def mail_server(folder, scheme="smtp+tls"):
    """Yields the messages that it has taken, and the environment with which Footwork reaches and trusts it."""
    certificate, key, port = folder / "mail.pem", folder / "mail.key", free_port()
    make = "openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=mail -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)
    if scheme == "smtp+tls":
        security = {"tls_context": tls, "require_starttls": True}
    else:
        security = {"ssl_context": tls, "auth_require_tls": False}  # it knows only of STARTTLS
    server = Controller(mailbox := Mailbox(), "127.0.0.1", port, authenticator=_check_login, **security)
    server.start()
    try:
        url = f"{scheme}://{quote(USERNAME, safe='')}:{quote(PASSWORD, safe='')}@127.0.0.1:{port}"
        yield mailbox, {"EMAIL_URL": url, "SSL_CERT_FILE": str(certificate)}
    finally:
        server.stop()
