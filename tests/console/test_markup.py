from urllib.parse import urlencode

from django.test import Client

from matches.filters import MatchFilter
from tests.console.clients import browser
from tests.console.routes import ROUTES
from tests.console.world import MARKUP

FILTERS = (
    *MatchFilter.base_filters,
    "group_by",
    "username",
    "start",
    "next",
    "preset",
    "tab",
    "view",
)
GROUPS = [f"/console/matches?group_by={name}" for name in ("rule", "guardrail", "token", "model")]


def pages(world):
    shown = [route for route in ROUTES if route.method == "GET" and not route.is_api]
    return [route.address.format(**world) for route in shown if "export" not in route.address]


def assert_inert(response, address):
    assert response.status_code < 500, address
    assert "<planted" not in response.text, address
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]


def test_stored_markup_stays_text_on_every_page(cast, world):
    cast.owner.user.is_superuser = cast.owner.user.is_staff = True
    cast.owner.user.save()
    client, with_text = browser(cast.owner), 0
    admin = [
        "/admin/workspaces/workspace/",
        f"/admin/workspaces/workspace/{cast.workspace.id}/change/",
    ]
    for address in [*pages(world), *GROUPS, *admin]:
        response = client.get(address, follow=True)
        assert response.status_code == 200, address
        assert_inert(response, address)
        # The sidebar names the workspace on every page, so only what follows it counts.
        with_text += "planted&gt;" in response.text.rpartition("</aside>")[2]
    assert with_text >= 25


def test_markup_in_an_address_stays_text(cast, world):
    client = browser(cast.owner)
    queries = [urlencode({name: MARKUP}) for name in FILTERS]
    for query in queries:
        assert_inert(client.get(f"/console/matches?{query}"), query)
    for address in pages(world):
        assert_inert(
            client.get(f"{address}{'&' if '?' in address else '?'}{'&'.join(queries)}"), address
        )
    assert_inert(Client().get("/console/<planted>"), "not found")


def test_markup_in_a_form_stays_text_in_its_errors_and_messages(cast, world):
    client = browser(cast.owner)
    names = ["name", "username", "text", "models", "base_url", "url", "role", "rules", "preset"]
    typed = dict.fromkeys(names, MARKUP) | {"first_delay_ms": 0, "delay_ms": 0}
    posts = [route.address for route in ROUTES if route.method == "POST" and not route.is_api]
    for address in posts:
        if address != "/console/logout":
            assert_inert(client.post(address.format(**world), typed, follow=True), address)
