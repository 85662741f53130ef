"""What holds for every page and API route."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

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
