from django.urls import URLPattern, path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from console.api import WorkspaceView
from console.resources.resource import Resource


def api_routes(resource: Resource) -> list[URLPattern]:
    accepts, answers = resource.accepts, resource.answers
    reader, writer = resource.reader, resource.writer
    described = extend_schema(tags=[resource.title], request=accepts, responses=answers)

    @described
    class Collection(WorkspaceView):
        least_role = {"GET": reader, "POST": writer}

        @extend_schema(summary=f"List {resource.noun}s", responses=answers(many=True))
        def get(self, request: Request) -> Response:
            return self.listed(resource.rows(self.actor), answers)

        @extend_schema(summary=f"Create a {resource.noun}", responses={201: answers})
        def post(self, request: Request) -> Response:
            return Response(answers(resource.create(self.actor, self.body)).data, 201)

    @described
    class Item(WorkspaceView):
        least_role = {"GET": reader, "PUT": writer, "PATCH": writer, "DELETE": writer}

        @extend_schema(summary=f"Read a {resource.noun}")
        def get(self, request: Request, id: int) -> Response:
            return Response(answers(resource.find(self.actor, id)).data)

        @extend_schema(summary=f"Change a {resource.noun}; fields left out are kept")
        def put(self, request: Request, id: int) -> Response:
            resource.update(self.actor, resource.find(self.actor, id), self.body)
            return self.get(request, id)

        patch = put

        @extend_schema(summary=f"Delete a {resource.noun}", responses={204: None})
        def delete(self, request: Request, id: int) -> Response:
            resource.delete(self.actor, resource.find(self.actor, id))
            return Response(status=204)

    return [
        path(resource.api_path, Collection.as_view()),
        path(f"{resource.api_path}/<int:id>", Item.as_view()),
    ]
