from collections.abc import Mapping, Sequence
from typing import Any

Headers = Sequence[tuple[bytes, bytes]]

NO_RETRY: Headers = ((b"x-should-retry", b"false"),)

ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}


class Refusal(Exception):
    """A call that the gateway answers itself. The message never quotes the caller's text."""

    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        headers: Headers = (),
        details: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.message = message
        self.headers = headers
        self.details = details or {}

    def body(self) -> dict[str, Any]:
        """One shape from which the OpenAI, Anthropic and AI SDK clients all read the code."""
        general = "api_error" if self.status >= 500 else "invalid_request_error"
        return {
            "type": "error",
            "error": {
                "type": ERROR_TYPES.get(self.status, general),
                "code": self.code,
                "param": None,
                "message": self.message,
                "details": {"error_code": self.code, **self.details},
            },
        }
