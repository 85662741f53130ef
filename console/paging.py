"""Lists, in pages and API alike. Rows go by cursor, so a late page costs what the first does."""

from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError
from rest_framework.exceptions import NotFound
from rest_framework.pagination import BasePagination, CursorPagination, PageNumberPagination
from rest_framework.response import Response

NEWEST_FIRST = ("-id",)


class ResultsAndNext(BasePagination):
    page_size: int | None = 50
    page_size_query_param: str | None = "page_size"
    max_page_size: int | None = 1000

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.get_next_link()})  # type: ignore[attr-defined]

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        properties = {"results": schema, "next": {"type": ["string", "null"], "format": "uri"}}
        return {"type": "object", "required": list(properties), "properties": properties}


class Pager(ResultsAndNext, CursorPagination):
    def __init__(self, ordering: Sequence[str] = NEWEST_FIRST) -> None:
        self.ordering = tuple(ordering)

    def paginate_queryset(self, *args: Any, **kwargs: Any) -> list[Any] | None:
        try:
            return super().paginate_queryset(*args, **kwargs)
        except (ValueError, OverflowError, ValidationError):
            # The cursor decoded, but holds no position in this list.
            raise NotFound(self.invalid_cursor_message) from None


class RankPager(ResultsAndNext, PageNumberPagination):
    """For a ranking, which is worked out whole and has no column for a cursor to hold."""
