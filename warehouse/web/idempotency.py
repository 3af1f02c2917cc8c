"""Makes an action happen once, however often it is sent.

Django masks the CSRF token anew for each page that it renders. So the same token with the same fields is a reload or a
double click, and a second action from a fresh page is not. A program names its request in `Idempotency-Key`.
"""

import base64
import hashlib
import json
import time
import zlib
from datetime import datetime, timedelta

from cryptography.fernet import Fernet
from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.crypto import salted_hmac
from rest_framework.permissions import SAFE_METHODS

from warehouse.web.middleware import View
from warehouse.web.models import Submission

HEADER = "Idempotency-Key"
KEPT_FOR = timedelta(hours=24)
ABANDONED_AFTER = timedelta(minutes=15)  # without an answer, its process is taken to have died
WAIT_S, POLL_S = 30, 0.1
MULTIPART = "multipart/form-data"


def idempotency_middleware(respond: View) -> View:
    """It stands outside the session's, so that a repeat gets the first answer's cookies and messages."""

    def middleware(request: HttpRequest) -> HttpResponse:
        sender = request.headers.get("Authorization", "") + request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")
        if request.method in SAFE_METHODS or not sender:
            return respond(request)
        name = request.headers.get(HEADER) if _is_api(request) else request.POST.get("csrfmiddlewaretoken")
        if not name:
            return respond(request)
        body = _describe_body(request)
        identity = json.dumps([sender, request.method, request.get_full_path(), name, "" if _is_api(request) else body])
        return _respond_once(request, respond, identity, _hash("body", identity + body).hex())

    return middleware


def delete_old_submissions(now: datetime) -> None:
    Submission.objects.filter(received_at__lt=now - KEPT_FOR).delete()
    Submission.objects.filter(received_at__lt=now - ABANDONED_AFTER, response=None).delete()


def _respond_once(request: HttpRequest, respond: View, identity: str, body_digest: str) -> HttpResponse:
    # An answer may hold names or a secret. Only the same request, which is not stored, can decrypt it.
    cipher = Fernet(base64.urlsafe_b64encode(_hash("response", identity)))
    key, deadline = _hash("key", identity).hex(), time.monotonic() + WAIT_S
    while True:
        submission, is_first = Submission.objects.get_or_create(key=key, defaults={"body_digest": body_digest})
        if is_first:
            break
        if submission.body_digest != body_digest:
            return _refusal(request, 422, "key_reused", f"This {HEADER} was already used with another body.")
        if submission.response is not None:
            return _unpack(cipher.decrypt(bytes(submission.response)))
        if time.monotonic() > deadline:
            return _refusal(request, 409, "in_progress", "This was already sent, and is still being worked on.")
        time.sleep(POLL_S)
    response = respond(request)
    if _is_kept(request, response):
        Submission.objects.filter(key=key).update(response=cipher.encrypt(_pack(response)))
    else:
        submission.delete()
    return response


def _is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def _is_kept(request: HttpRequest, response: HttpResponse) -> bool:
    """Whether to store the response for repeats. An error, a download or a login prompt may be tried again."""
    is_download = response.streaming or "attachment" in response.get("Content-Disposition", "")
    return response.status_code < 400 and not is_download and hasattr(request, "user") and request.user.is_authenticated


def _hash(purpose: str, text: str) -> bytes:
    return salted_hmac(f"submission {purpose}", text, algorithm="sha256").digest()


def _describe_body(request: HttpRequest) -> str:
    """Text that is the same for the same content, although each multipart body has its own boundary."""
    if request.method == "POST" and request.content_type == MULTIPART:
        files = []
        for field, uploads in request.FILES.lists():
            for file in uploads:
                files.append([field, file.name, hashlib.file_digest(file.file, "sha256").hexdigest()])  # type: ignore[call-overload]
                file.seek(0)
        return json.dumps([list(request.POST.lists()), files])
    length = request.headers.get("Content-Length", "")
    if request.content_type == MULTIPART or (length.isdecimal() and int(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE):
        return length  # the view streams such a body, which can be read only once
    return hashlib.sha256(request.body).hexdigest()


def _pack(response: HttpResponse) -> bytes:
    cookies = [cookie.OutputString() for cookie in response.cookies.values()]
    head = json.dumps([response.status_code, dict(response.headers), cookies])
    return zlib.compress(head.encode() + b"\n" + response.content)


def _unpack(packed: bytes) -> HttpResponse:
    head, _, content = zlib.decompress(packed).partition(b"\n")
    status, headers, cookies = json.loads(head)
    response = HttpResponse(content, status=status, headers=headers | {"Idempotent-Replayed": "true"})
    for cookie in cookies:
        response.cookies.load(cookie)
    return response


def _refusal(request: HttpRequest, status: int, code: str, detail: str) -> HttpResponse:
    if _is_api(request):
        errors = [{"code": code, "detail": detail, "attr": None}]
        return JsonResponse({"type": "client_error", "errors": errors}, status=status)
    return render(request, "409.html", status=status)
