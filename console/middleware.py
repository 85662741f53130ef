"""What holds for every page and API route."""

import logging
from collections.abc import Callable

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse, UnreadablePostError
from django.utils.deprecation import MiddlewareMixin

logger = logging.getLogger(__name__)

View = Callable[[HttpRequest], HttpResponse]

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


def optional_slash(respond: View) -> View:
    """Routes are declared without a trailing slash, and answer with or without one."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith(("/api/", "/console/")):
            request.path_info = request.path_info.removesuffix("/")
        return respond(request)

    return middleware


def browser_policy(respond: View) -> View:
    """Pages run only our own scripts, and no cache keeps them: some show a secret once."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return middleware


class StorageFailure(MiddlewareMixin):
    """A database that is away or a disk that is full is told as such, not as a bare 500."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, UnreadablePostError):
            return HttpResponse("The body was cut short.", content_type="text/plain", status=400)
        if not isinstance(error, OperationalError | OSError):
            return None
        logger.error("Storage failed", exc_info=error)
        detail = "The database is not answering, or the server's disk is full. See its log."
        if request.path.startswith("/api/"):
            return JsonResponse({"detail": detail}, status=503)
        return HttpResponse(detail, content_type="text/plain", status=503)
