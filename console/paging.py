"""Lists go by cursor, in pages and API alike: a late page costs what the first does."""

from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.response import Response

NEWEST_FIRST = ("-id",)


class Pager(CursorPagination):
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 1000

    def __init__(self, ordering: Sequence[str] = NEWEST_FIRST) -> None:
        self.ordering = tuple(ordering)

    def paginate_queryset(self, *args: Any, **kwargs: Any) -> list[Any] | None:
        try:
            return super().paginate_queryset(*args, **kwargs)
        except (ValueError, OverflowError, ValidationError):
            # The cursor decoded, but holds no position in this list.
            raise NotFound(self.invalid_cursor_message) from None

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.get_next_link()})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        properties = {"results": schema, "next": {"type": ["string", "null"], "format": "uri"}}
        return {"type": "object", "required": list(properties), "properties": properties}
