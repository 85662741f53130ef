import pytest
from django.db import connection as database

from guardrails.checks import validation
from guardrails.checks.models import Connection
from guardrails.checks.writes import create_connection, delete_connection, update_connection
from guardrails.policies.writes import create_guardrail
from guardrails.workspaces.changes import Conflict, Forbidden, Invalid
from guardrails.workspaces.models import AuditEntry
from tests.checks.rules import classifier, external, judge
from tests.screening.examples import pii

HOOK = {"name": "dlp", "url": "https://dlp.example.com/check", "secret": "planted-7f3a"}


def test_the_secret_is_encrypted_and_not_audited(cast):
    assert create_connection(cast.admin, HOOK).secret == HOOK["secret"]
    with database.cursor() as cursor:
        cursor.execute("SELECT secret FROM checks_connection")
        stored = cursor.fetchall()
    assert HOOK["secret"] not in repr((stored, list(AuditEntry.objects.values())))


def test_changing_the_url_clears_the_secret_and_changing_the_name_does_not(cast):
    hook = create_connection(cast.admin, HOOK)
    assert update_connection(cast.admin, hook, {"name": "other"}).has_secret
    assert not update_connection(cast.admin, hook, {"url": "https://example.org/"}).has_secret


def test_only_a_superuser_may_set_a_private_address(cast):
    private = {**HOOK, "url": "http://127.0.0.1/check", "allow_private": True}
    with pytest.raises(Invalid, match="superuser"):
        create_connection(cast.admin, private)
    cast.owner.user.is_superuser = True
    hook = create_connection(cast.owner, private)
    assert hook.allow_private
    assert not update_connection(cast.admin, hook, {"url": HOOK["url"]}).allow_private


@pytest.mark.parametrize(
    "fields", [{"url": "ftp://example.com"}, {"url": "https://a:b@example.com"}, {"name": "taken"}]
)
def test_a_bad_field_is_named(cast, fields):
    create_connection(cast.admin, {**HOOK, "name": "taken"})
    with pytest.raises(Invalid) as refusal:
        create_connection(cast.admin, {**HOOK, **fields})
    assert refusal.value.errors.keys() == fields.keys()


def test_a_developer_may_not_change_connections(cast):
    hook = create_connection(cast.admin, HOOK)
    with pytest.raises(Forbidden):
        create_connection(cast.developer, HOOK)
    with pytest.raises(Forbidden):
        update_connection(cast.developer, hook, {})
    with pytest.raises(Forbidden):
        delete_connection(cast.developer, hook)


def test_only_an_unused_connection_can_be_deleted(cast):
    used = create_connection(cast.admin, HOOK)
    create_guardrail(cast.developer, {"name": "strict", "rules": [external(connection_id=used.pk)]})
    with pytest.raises(Conflict, match="strict"):
        delete_connection(cast.admin, used)
    delete_connection(cast.admin, create_connection(cast.admin, {**HOOK, "name": "spare"}))
    assert list(Connection.objects.all()) == [used]


@pytest.mark.parametrize(
    ("rule", "has_extra", "advice"),
    [
        (classifier(), False, r"pip install 'holdback\[models\]'"),
        (pii("email", "person"), False, r"pip install 'holdback\[models\]'"),
        (classifier(), True, "HOLDBACK_MODELS_ALLOWED"),
        (pii("person"), True, "HOLDBACK_ENTITY_MODEL"),
        (external(connection_id=999), True, "no such connection"),
        (judge(), True, "no provider serves this model"),
    ],
)
def test_a_rule_that_could_never_rule_is_not_saved(cast, monkeypatch, rule, has_extra, advice):
    monkeypatch.setattr(validation, "find_spec", lambda name: has_extra)
    with pytest.raises(Invalid, match=advice):
        create_guardrail(cast.developer, {"name": "strict", "rules": [rule]})
    assert create_guardrail(cast.developer, {"name": "off", "rules": [{**rule, "enabled": False}]})
