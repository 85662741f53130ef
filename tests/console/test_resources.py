from html.parser import HTMLParser

import pytest

from guardrails.checks.writes import create_connection
from guardrails.keys.writes import create_key, update_key
from guardrails.policies.writes import create_guardrail, update_guardrail
from guardrails.providers.writes import create_provider, create_script
from guardrails.workspaces.writes import update_workspace
from tests.console.clients import api, browser

SECRET = "a-secret-of-the-provider"
KINDS = {
    "token": {
        "name": "one",
        "models": ["gpt-*"],
        "quota_tokens": 5,
        "expires_at": "2099-01-01T00:00:00Z",
    },
    "provider": {"name": "one", "base_url": "https://example.com/v1", "api_key": SECRET},
    "script": {"name": "one", "text": "Hello", "chunk_size": 2},
    "connection": {"name": "one", "url": "https://example.com/check", "secret": SECRET},
}


class Inputs(HTMLParser):
    """What a browser would send back from a page that nobody touched."""

    def __init__(self, html):
        super().__init__()
        self.values = {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag in ("select", "textarea"):
            self.open = given["name"]
        elif tag == "option" and "selected" in given:
            self.values[self.open] = given["value"]
        elif tag == "input" and "disabled" not in given:
            if given["type"] != "checkbox":
                self.values[given.get("name")] = given.get("value", "")
            elif "checked" in given:
                self.values[given["name"]] = "on"

    def handle_data(self, text):
        if self.lasttag == "textarea":
            self.values.setdefault(self.open, text.removeprefix("\n").replace("\n", "\r\n"))

    def handle_endtag(self, tag):
        self.lasttag = None


def edit(client, path, **changes):
    return client.post(path, Inputs(client.get(path).text).values | changes)


@pytest.mark.parametrize(("kind", "fields"), KINDS.items())
def test_the_api_creates_reads_changes_and_deletes_and_the_log_has_it_all(cast, kind, fields):
    call = api(cast.admin)
    created = call("POST", f"/api/{kind}/", fields)
    assert created.status_code == 201
    path = f"/api/{kind}/{created.json()['id']}"
    read = call("GET", path).json()
    assert {
        name: value for name, value in fields.items() if value != SECRET
    }.items() <= read.items()
    assert call("GET", f"/api/{kind}").json() == {"results": [read], "next": None}
    assert call("PUT", path, read).json() == read
    assert call("PATCH", path, {"name": "two"}).json()["name"] == "two"
    assert call("PATCH", path, {"nmae": "x"}).json()["errors"] == {
        "nmae": "There is no such field."
    }
    assert call("DELETE", path).status_code == 204
    assert call("GET", path).status_code == 404

    log = call("GET", f"/api/audit?action={kind.replace('token', 'key')}.")
    verbs = [entry["action"].partition(".")[2] for entry in log.json()["results"]]
    assert verbs == ["delete", "update", "update", "create"]
    assert {entry["username"] for entry in log.json()["results"]} == {cast.admin.user.username}
    assert SECRET not in created.text + str(read) + log.text


def test_a_keys_secret_is_in_the_first_answer_only(cast):
    call = api(cast.developer)
    key = call("POST", "/api/token", {"name": "app"}).json()
    assert key["key"].startswith("sk-hb-")
    for path in (
        "/api/token",
        f"/api/token/{key['id']}",
        "/api/audit",
        f"/console/token/{key['id']}",
    ):
        assert key["key"] not in browser(cast.admin).get(path).text


def test_a_key_says_which_guardrail_really_applies(cast):
    default = create_guardrail(cast.admin, {"name": "fallback", "is_default": True})
    own = create_guardrail(cast.admin, {"name": "own"})
    create_guardrail(cast.outsider, {"name": "theirs", "is_default": True})
    key, _ = create_key(cast.admin, {"name": "app", "guardrail_id": own.id})
    client = browser(cast.viewer)
    for applied in (own, default, None):
        shown = client.get(f"/api/token/{key.id}").json()
        assert shown["applied_guardrail_id"] == (applied and applied.id)
        assert ("1 enabled key has no guardrail" in client.get("/console/token").text) == (
            not applied
        )
        if applied:
            update_guardrail(cast.admin, applied, {"enabled": False})


def test_an_edit_leaves_alone_what_someone_else_changed_meanwhile(cast):
    key, _ = create_key(cast.admin, KINDS["token"] | {"allow_ips": ["10.0.0.1", "10.0.0.2"]})
    client, path = browser(cast.developer), f"/console/token/{key.id}"
    opened = Inputs(client.get(path).text).values
    meanwhile = {"enabled": False, "quota_tokens": 9, "allow_ips": ["10.0.0.3"], "expires_at": None}
    update_key(cast.admin, key, meanwhile)
    assert client.post(path, opened | {"name": "renamed"}).status_code == 302
    assert cast.workspace.keys.values("name", *meanwhile).get() == {"name": "renamed", **meanwhile}


def test_errors_stand_beside_their_field_and_typed_input_is_kept(cast):
    typed = {"name": "app", "allow_ips": "10.0.0.1\r\nnowhere"}
    response = browser(cast.developer).post("/console/token/new", typed)
    assert response.context["form"].errors["allow_ips"][0].startswith("Item 2: Enter an IP address")
    assert typed["allow_ips"] in response.text
    assert not cast.workspace.keys.exists()


def test_a_demo_key_can_be_made_and_edited_on_the_page(cast):
    create_script(cast.developer, KINDS["script"])
    client = browser(cast.developer)
    typed = {
        "name": "site",
        "demo": "on",
        "models": "sim/one",
        "allow_origins": "https://a.example",
    }
    assert "useCompletion" in edit(client, "/console/token/new", **typed).text
    edit(
        client, f"/console/token/{cast.workspace.keys.get().id}", allow_origins="https://b.example"
    )
    assert cast.workspace.keys.values_list("demo", "allow_origins").get() == (
        True,
        ["https://b.example"],
    )


@pytest.mark.parametrize(
    ("create", "kind", "url", "secret"),
    [
        (create_provider, "provider", "base_url", "api_key"),
        (create_connection, "connection", "url", "secret"),
    ],
)
def test_a_saved_secret_is_never_shown_and_goes_only_when_asked_or_moved(
    cast, create, kind, url, secret
):
    row = create(cast.admin, KINDS[kind])
    client, path = browser(cast.admin), f"/console/{kind}s/{row.id}"
    assert SECRET not in client.get(path).text
    for changes, expected in [
        ({"name": "renamed"}, SECRET),
        ({"clear_secret": "on"}, ""),
        ({secret: "another"}, "another"),
        ({url: "https://example.org/v1"}, ""),
    ]:
        assert edit(client, path, **changes).status_code == 302
        row.refresh_from_db()
        assert getattr(row, secret) == expected


def test_a_connection_in_use_is_kept_and_the_page_says_why(cast):
    connection = create_connection(cast.admin, KINDS["connection"])
    rule = {"type": "external", "stage": "input", "action": "flag", "connection_id": connection.id}
    create_guardrail(cast.admin, {"name": "asks-outside", "rules": [rule]})
    response = browser(cast.admin).post(f"/console/connections/{connection.id}/delete", follow=True)
    assert "asks-outside" in response.text
    assert cast.workspace.connections.exists()


def test_a_script_keeps_its_line_breaks_and_previews_as_it_will_play(cast):
    edit(browser(cast.developer), "/console/scripts/new", name="hi", text=" a\r\nb ")
    assert cast.workspace.scripts.get().text == " a\nb "
    preview = api(cast.developer)("POST", "/api/script/preview", {"text": "Hi there"}).json()
    assert (preview["chunks"], preview["duration_ms"]) == (["Hi", " ", "there"], 1020)


def test_renaming_a_workspace_does_not_shorten_a_retention_set_meanwhile(cast):
    client, path = browser(cast.admin), "/console/workspace"
    opened = Inputs(client.get(path).text).values
    update_workspace(cast.owner, {"retention_days": 365})
    assert client.post(path, opened | {"form": "settings", "name": "renamed"}).status_code == 302
    cast.workspace.refresh_from_db()
    assert (cast.workspace.name, cast.workspace.retention_days) == ("renamed", 365)


def test_a_new_key_starts_on_the_likeliest_guardrail_and_is_offered_only_what_it_may_have(cast):
    rules = {"rules": [{"type": "max_chars", "stage": "input", "action": "flag", "max_chars": 9}]}
    create_guardrail(cast.admin, {"name": "a, older", **rules})
    latest = create_guardrail(cast.admin, {"name": "b, latest", **rules})
    create_guardrail(cast.admin, {"name": "c, monitoring", "mode": "monitor", **rules})
    create_guardrail(cast.admin, {"name": "d, empty"})

    def picker(actor):
        return browser(actor).get("/console/token/new").context["form"]["guardrail_id"]

    assert picker(cast.developer).value() == latest.id
    update_guardrail(cast.admin, latest, {"is_default": True, "locked": True})
    assert [value for value, _ in picker(cast.developer).field.choices] == ["", latest.id]
    assert len(picker(cast.admin).field.choices) == 5
