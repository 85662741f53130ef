"""What the OpenAPI description says of every route: its credentials, role and errors."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter

WORKSPACE_HEADER = OpenApiParameter(
    "X-Workspace-Id",
    int,
    OpenApiParameter.HEADER,
    description="May be left out by a user who has only one workspace.",
)
ERROR = {
    "type": "object",
    "required": ["detail"],
    "properties": {
        "detail": {"type": "string"},
        "errors": {"type": "object", "additionalProperties": {"type": "string"}},
    },
}
REFUSAL = {
    "description": "400 invalid, 401 no login, 403 role too low, 404 not found, 409 conflict.",
    "content": {"application/json": {"schema": ERROR}},
}


class AccessTokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "console.api.TokenAuthentication"
    name = "accessToken"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "bearerFormat": "hb-pat-…"}


class ApiSchema(AutoSchema):
    def get_override_parameters(self) -> list[Any]:
        return [WORKSPACE_HEADER] if hasattr(self.view, "least_role") else []

    def get_description(self) -> str:  # type: ignore[override]
        """Only a method's own docstring: a view's would come from its base class."""
        return (getattr(self.view, self.method.lower()).__doc__ or "").strip()

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            operation["responses"]["4XX"] = REFUSAL
            if role := getattr(self.view, "least_role", {}).get(self.method):
                described = operation.get("description", "")
                operation["description"] = f"{described}\n\nLeast role: {role.label}.".strip()
        return operation


@cache
def _description() -> Any:
    """Built once: it takes a good part of a second, and needs no login."""
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return JsonResponse(_description())
