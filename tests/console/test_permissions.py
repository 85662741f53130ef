"""Every route against every role, an outsider, a relay key and no login."""

import json
from collections import defaultdict
from urllib.parse import urlencode

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve

from guardrails.workspaces.accounts import create_access_token
from guardrails.workspaces.models import Role
from tests.console.clients import api, browser, downloaded
from tests.console.routes import ROUTES
from tests.console.world import undone

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def declared(patterns):
    for pattern in patterns:
        if not isinstance(pattern, URLResolver):
            yield pattern.callback, str(pattern.pattern)
        elif pattern.namespace != "admin":
            yield from declared(pattern.url_patterns)


def pattern_of(route):
    return resolve(route.address.partition("?")[0].format_map(defaultdict(int))).route


def body_of(route, cast, world):
    """An empty body shows who gets past the door, except where the door is further in."""
    if route.address == "/console/switch":
        return {"workspace": cast.workspace.id}
    if route.address == "/api/invitation/accept":
        return {"secret": world["link"]}
    if route.address.endswith(("/eval", "/eval/plan", "/eval/start")):
        return {"corpus_id": world["corpus"]}
    return {}


def attempt(client, route, cast, world):
    """The status, the text, and whether the workspace was changed."""
    body = body_of(route, cast, world)
    form = (urlencode(body), "application/x-www-form-urlencoded")
    sent = (json.dumps(body), "application/json") if route.is_api else form
    entries, cookies = cast.workspace.audit_entries, client.cookies.copy()
    with undone():
        logged = entries.count()
        response = client.generic(route.method, route.address.format(**world), *sent)
        text = downloaded(response) if response.streaming else response.text
        changed = entries.count() != logged
    client.cookies.update(cookies)
    to_login = response.get("Location", "").startswith("/console/login?next=")
    return "login" if to_login else response.status_code, text, changed


def clients_of(actor, **headers):
    """For pages, and for the API."""
    secret = create_access_token(actor.user, {"name": "tests"})[1]
    return browser(actor), Client(headers={"Authorization": f"Bearer {secret}", **headers})


def let_in(status):
    return status not in ("login", 401, 403, 404, 405) and status < 500


def test_every_route_and_every_method_of_the_api_has_a_row():
    listed = defaultdict(set)
    for route in ROUTES:
        listed[pattern_of(route)].add(route.method)
    for view, pattern in declared(get_resolver().url_patterns):
        assert pattern in listed, f"{pattern} has no row"
        if api_view := getattr(view, "cls", None):
            served = {method for method in METHODS if hasattr(api_view, method.lower())}
            assert listed[pattern] == served, pattern


@pytest.mark.parametrize("role", Role.labels)
def test_a_member_gets_as_far_as_their_role(cast, world, role):
    clients, wrong = clients_of(getattr(cast, role)), []
    reach = {"anyone", "user", *Role.labels[: Role.labels.index(role) + 1]}
    reach |= {"self"} if role == "owner" else set()
    for route in ROUTES:
        status, _, changed = attempt(clients[route.is_api], route, cast, world)
        refusal = 404 if route.least == "self" else 403
        if not (let_in(status) if route.least in reach else (status, changed) == (refusal, False)):
            wrong.append((*route, status))
    assert wrong == []


def test_a_superuser_gets_their_own_routes_and_no_other_workspace(cast, world):
    cast.outsider.user.is_superuser = True
    cast.outsider.user.save()
    clients = clients_of(cast.outsider)
    for route in ROUTES:
        if route.least == "superuser":
            assert let_in(attempt(clients[route.is_api], route, cast, world)[0]), route
    assert clients[1].get(f"/api/token/{world['key']}").status_code == 404


def test_an_outsider_finds_nothing_of_the_workspace(cast, world):
    at_home = clients_of(cast.outsider)
    _, naming_ours = clients_of(cast.outsider, **{"X-Workspace-Id": str(cast.workspace.id)})
    wrong = []
    for route in ROUTES:
        if "{link}" in route.address or route.address == "/api/invitation/accept":
            continue  # An invitation is meant for an outsider.
        status, text, changed = attempt(at_home[route.is_api], route, cast, world)
        if changed or "planted" in text or ("{" in route.address and status != 404):
            wrong.append((*route, status))
        if route.is_api and route.least in Role.labels:
            status = attempt(naming_ours, route, cast, world)[0]
            wrong += [(*route, "by header", status)] * (status != 404)
    assert wrong == []


@pytest.mark.parametrize("credential", ["a relay key", "none"])
def test_without_a_login_only_the_public_routes_answer(cast, world, credential):
    headers = {} if credential == "none" else {"Authorization": f"Bearer {world['relay_key']}"}
    client, wrong = Client(headers=headers), []
    for route in ROUTES:
        status, _, changed = attempt(client, route, cast, world)
        refused = status == (401 if route.is_api else "login")
        if changed or not (let_in(status) if route.least == "anyone" else refused):
            wrong.append((*route, status))
    assert wrong == []


def test_no_get_and_no_method_without_a_row_changes_anything(cast, world):
    owner = browser(cast.owner)
    listed = {(route.method, route.address) for route in ROUTES if route.method != "GET"}
    pages = {route.address: route for route in ROUTES if not route.is_api}
    for address, route in pages.items():
        for method in ("GET", "POST"):
            if (method, address) not in listed:
                status, _, changed = attempt(owner, route._replace(method=method), cast, world)
                assert not changed and status != 500, (method, address)


def test_an_outsider_cannot_name_our_objects_from_inside_their_own(cast, world):
    call, ours = api(cast.outsider), world["guardrail"]
    theirs = call("POST", "/api/guardrail", {"name": "theirs"}).json()["id"]
    bundled = call("GET", "/api/guardrail/eval/corpora").json()["results"][0]["id"]
    start = f"/api/guardrail/{theirs}/eval"
    run = call("POST", start, {"corpus_id": bundled}).json()["id"]
    webhook = {"type": "external", "stage": "input", "action": "flag"}
    rules = {"rules": [webhook | {"connection_id": world["connection"]}]}
    sample = {"stage": "input", "text": "a"}
    for method, path, body, status in [
        ("POST", "/api/token", {"name": "a", "guardrail_id": ours}, 400),
        ("POST", "/api/guardrail/test", sample | {"guardrail_id": ours}, 404),
        ("POST", "/api/guardrail/preview", {"guardrail_id": ours, "draft": {}}, 404),
        ("POST", start, {"corpus_id": world["corpus"]}, 404),
        ("GET", f"/api/guardrail/eval/runs/{run}/compare/{world['run']}", None, 404),
        ("GET", f"/api/guardrail/eval/runs/{run}/samples?baseline={world['run']}", None, 404),
        ("PATCH", f"/api/guardrail/{theirs}", rules, 400),
        ("POST", "/api/guardrail/test", sample | rules, 400),
        ("POST", start, {"corpus_id": bundled, **rules}, 400),
    ]:
        response = call(method, path, body)
        assert (response.status_code, "planted" in response.text) == (status, False), (path, body)
