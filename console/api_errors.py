"""Under /api, the errors that Django and the login throttle give are JSON like the rest."""

import json
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse

from console.middleware import View

DETAILS = {
    404: "There is no such route. /api/docs lists them.",
    429: "Too many wrong passwords. Try again in 15 minutes.",
    500: "Something went wrong. The server's log has the details.",
}


def json_errors(respond: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        status = response.status_code
        is_api = f"{request.path_info}/".startswith("/api/")
        if is_api and status >= 400 and response["Content-Type"] != "application/json":
            detail = DETAILS.get(status, f"{HTTPStatus(status).phrase}.")
            if response["Content-Type"].startswith("text/plain"):
                detail = response.text
            response.content = json.dumps({"detail": detail})
            response["Content-Type"] = "application/json"
            response["Content-Length"] = len(response.content)
        return response

    return middleware
