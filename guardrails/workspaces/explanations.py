"""A schema's objections, in words that can stand beside a field. They never quote the value."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails

# Every unknown field is an error, and a large body can hold a million.
MAX_ERRORS = 50
MAX_FIELD_NAME = 64

BY_TYPE = {"extra_forbidden": "There is no such field.", "missing": "This field is required."}
BY_PATTERN = {
    r"^[!-~]+$": "Enter it in plain ASCII, with no spaces.",
    r"^[!-~]*$": "Enter it in plain ASCII, with no spaces.",
    r"^[A-Za-z0-9_-]*$": "Use only letters, digits, _ and -.",
    r"^[A-Za-z0-9@.+_-]*$": "Use only letters, digits and @ . + _ -",
    r"^[A-Za-z0-9][A-Za-z0-9._-]*$": "Start with a letter or digit, then use those and . _ -",
    r"^[A-Za-z0-9][A-Za-z0-9 ._-]*$": (
        "Start with a letter or digit, then use those, spaces and . _ -"
    ),
    r"^[^\x00]*$": "Leave out NUL characters.",
    r"^[^\x00-\x1f]*$": "Leave out line breaks and control characters.",
    r"^[^\x00-\x1f\x7f]*$": "Leave out line breaks and control characters.",
}


def explain(error: ValidationError) -> dict[str, str]:
    return dict(map(_field_and_message, error.errors(include_input=False)[:MAX_ERRORS]))


def _field_and_message(problem: ErrorDetails) -> tuple[str, str]:
    field, *inside = problem["loc"] or ("body",)
    message = BY_TYPE.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    if pattern := problem.get("ctx", {}).get("pattern"):
        message = BY_PATTERN.get(pattern, "This has a character that is not allowed.")
    if inside and isinstance(inside[0], int):
        message = f"Item {inside[0] + 1}: {message}"
    return str(field)[:MAX_FIELD_NAME], message
