import pytest
from django.db import connection

from guardrails.providers.writes import (
    create_provider,
    create_script,
    delete_provider,
    update_provider,
    update_script,
)
from guardrails.workspaces.changes import Forbidden, Invalid
from guardrails.workspaces.models import AuditEntry

SECRET = "provider-secret-1234"
FIELDS = {"name": "main", "base_url": "https://example.com/v1/", "api_key": SECRET}


def test_a_secret_is_in_no_row_as_plain_text(cast):
    provider = create_provider(cast.admin, FIELDS)
    provider.refresh_from_db()
    assert (provider.api_key, provider.base_url) == (SECRET, "https://example.com/v1")
    with connection.cursor() as cursor:
        cursor.execute("SELECT api_key FROM providers_provider")
        assert SECRET not in cursor.fetchone()[0]
    delete_provider(cast.admin, provider)
    entries = list(AuditEntry.objects.filter(action__startswith="provider.").values())
    assert len(entries) == 2
    assert SECRET not in str(entries)


@pytest.mark.parametrize(
    ("changes", "secret"),
    [
        ({"name": "other", "base_url": "https://example.com/v1/"}, SECRET),
        ({"api_key": ""}, ""),
        ({"base_url": "https://example.org/v1"}, ""),
        ({"base_url": "https://example.org/v1", "api_key": "new"}, "new"),
    ],
)
def test_a_secret_never_follows_a_provider_to_another_url(cast, changes, secret):
    provider = create_provider(cast.admin, FIELDS)
    update_provider(cast.admin, provider, changes)
    provider.refresh_from_db()
    assert provider.api_key == secret


def test_private_addresses_are_allowed_only_for_the_url_that_a_superuser_set(cast):
    cast.owner.user.is_superuser = True
    provider = create_provider(cast.owner, {**FIELDS, "base_url": "http://127.0.0.1:1/v1"})
    assert update_provider(cast.admin, provider, {"name": "renamed"}).allow_private
    moved = {"base_url": "http://internal.example/v1", "allow_private": True}
    assert not update_provider(cast.admin, provider, moved).allow_private
    assert not update_provider(cast.owner, provider, {"name": "again"}).allow_private


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("base_url", "http://127.0.0.1:1/v1"),
        ("base_url", "http://localhost/v1"),
        ("base_url", "ftp://example.com"),
        ("base_url", "example.com/v1"),
        ("base_url", "https://api..example.com/v1"),
        ("base_url", "http://[::1/v1"),
        ("base_url", "http://example.com:99999/v1"),
        ("base_url", "https://me:secret@example.com/v1"),
        ("base_url", "https://example.com/v1?key=secret"),
        ("api_key", "a\r\nb: c"),
        ("name", "sim"),
        ("name", "a/b"),
        ("name", "main"),
        ("models", "gpt-*"),
        ("colour", "red"),
    ],
)
def test_a_bad_provider_is_refused_by_field(cast, field, value):
    create_provider(cast.admin, FIELDS)
    with pytest.raises(Invalid, match=field):
        create_provider(cast.admin, {**FIELDS, "name": "second", field: value})


def test_providers_need_an_admin_and_scripts_a_developer(cast):
    with pytest.raises(Forbidden):
        create_provider(cast.developer, FIELDS)
    with pytest.raises(Forbidden):
        create_script(cast.viewer, {"name": "hello", "text": "Hi"})


def test_a_script_keeps_its_whitespace_and_starts_with_a_lifelike_pace(cast):
    script = create_script(cast.developer, {"name": "hello", "text": " Hi\n"})
    script = update_script(cast.developer, script, {"chunk_size": 2})
    assert (script.text, script.first_delay_ms, script.delay_ms) == (" Hi\n", 1000, 10)


@pytest.mark.parametrize(
    ("field", "value"),
    [("name", "echo"), ("text", ""), ("text", "\0"), ("tool_arguments", "[]"), ("delay_ms", -1)],
)
def test_a_bad_script_is_refused_by_field(cast, field, value):
    with pytest.raises(Invalid, match=field):
        create_script(cast.developer, {"name": "hello", "text": "Hi", field: value})
