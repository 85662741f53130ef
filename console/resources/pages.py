from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path, reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from console.forms import posted
from console.pages import page, paginate
from console.resources.resource import Resource
from guardrails.workspaces.changes import Actor, Conflict


def page_routes(resource: Resource) -> list[URLPattern]:
    root, noun, given = resource.page_path, resource.noun, {"resource": resource}
    read, write = page(resource.reader), page(resource.writer)
    return [
        path(root, read(listing), given, f"{noun}s"),
        path(f"{root}/new", write(create), given, f"{noun}-new"),
        path(f"{root}/<int:id>", read(edit), given, noun),
        path(f"{root}/<int:id>/delete", write(require_POST(delete)), given, f"{noun}-delete"),
    ]


def listing(request: HttpRequest, actor: Actor, resource: Resource) -> HttpResponse:
    context = paginate(request, resource.rows(actor))
    context |= resource.list_context(actor, context["rows"])
    return _show(request, actor, resource, "list", context)


def create(request: HttpRequest, actor: Actor, resource: Resource) -> HttpResponse:
    form = resource.form(actor, None, posted(request))
    row = form.submit(lambda data: resource.create(actor, data))
    if not row:
        return _show(request, actor, resource, "edit", {"form": form})
    if response := resource.created_page(request, row):
        return response
    messages.success(request, f"Created {row}.")
    return redirect(resource.noun, row.pk)


def edit(request: HttpRequest, actor: Actor, resource: Resource, id: int) -> HttpResponse:
    row = resource.find(actor, id)
    if request.method == "POST":
        actor.require(resource.writer)
    form = resource.form(actor, row, posted(request))
    if saved := form.submit(lambda data: resource.update(actor, row, data)):
        messages.success(request, f"Saved {saved}.")
        return redirect(resource.noun, id)
    context = {
        "form": form,
        "row": row,
        "delete_url": reverse(f"{resource.noun}-delete", args=[id]),
    }
    return _show(request, actor, resource, "edit", context | resource.row_context(request, row))


def delete(request: HttpRequest, actor: Actor, resource: Resource, id: int) -> HttpResponse:
    row = resource.find(actor, id)
    try:
        resource.delete(actor, row)
    except Conflict as conflict:
        messages.error(request, str(conflict))
        return redirect(resource.noun, id)
    messages.success(request, f"Deleted {row}.")
    return redirect(f"{resource.noun}s")


def _show(
    request: HttpRequest, actor: Actor, resource: Resource, kind: str, context: dict[str, Any]
) -> HttpResponse:
    shared = {
        "resource": resource,
        "list_url": reverse(f"{resource.noun}s"),
        "new_url": reverse(f"{resource.noun}-new") if actor.role >= resource.writer else None,
        "now": timezone.now(),
    }
    return render(request, f"{resource.templates}/{resource.noun}_{kind}.html", shared | context)
