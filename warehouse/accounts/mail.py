"""Sending an email, with each way of failing put in words."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.base import BaseEmailBackend

FIRST_PERMANENT_CODE = 500  # RFC 5321, 4.2.1


class MailError(Exception):
    """Its message is a sentence for an admin. It never quotes the server, whose reply may hold an address."""


class MailServerError(MailError):
    """No message to anyone gets through."""


class MailRefused(MailError):
    """This message was not taken, but another may be."""

    def __init__(self, text: str, code: int = 0) -> None:
        super().__init__(text)
        self.is_permanent = code >= FIRST_PERMANENT_CODE


def send(message: EmailMessage) -> None:
    with _connected() as message.connection:
        try:
            message.send()
        except smtplib.SMTPSenderRefused as error:
            raise MailServerError(
                f"The mail server refused the sender (code {error.smtp_code}). "
                "Check EMAIL_FROM, and the login in EMAIL_URL."
            ) from error
        except smtplib.SMTPRecipientsRefused as error:
            code = min(code for code, _ in error.recipients.values())
            raise MailRefused(f"The mail server refused the address (code {code}).", code) from error
        except smtplib.SMTPResponseException as error:
            code = error.smtp_code
            raise MailRefused(f"The mail server refused the message (code {code}).", code) from error
        except OSError as error:
            raise MailRefused("The mail server broke off before it had taken the message.") from error


@contextmanager
def _connected() -> Iterator[BaseEmailBackend]:
    connection = get_connection()
    try:
        try:
            connection.open()
        except (OSError, UnicodeEncodeError) as error:
            raise MailServerError(_why_no_connection(error)) from error
        yield connection
    finally:
        with suppress(OSError):  # a message that was taken is not sent again over a failed goodbye
            connection.close()


def _why_no_connection(error: Exception) -> str:
    match error:
        case smtplib.SMTPAuthenticationError():
            return "The mail server refused the username or password in EMAIL_URL."
        case UnicodeEncodeError():
            return "The username and password in EMAIL_URL can have only ASCII characters."
        case ssl.SSLCertVerificationError():
            return "The mail server's certificate is not trusted, or is for another host than the one in EMAIL_URL."
        case ssl.SSLError() | smtplib.SMTPNotSupportedError():
            return "The mail server does not offer the encryption or the login that EMAIL_URL asks for."
        case _:
            return "The mail server could not be reached. Check that it runs, and its host and port in EMAIL_URL."
