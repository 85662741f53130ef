import pytest

from guardrails.keys.models import Key
from guardrails.keys.writes import create_key, delete_key, update_key
from guardrails.policies.models import Guardrail
from guardrails.providers.writes import create_script
from guardrails.workspaces.changes import Forbidden, Invalid
from guardrails.workspaces.models import AuditEntry

DEMO = {"name": "demo", "demo": True, "models": ["sim/hi"], "allow_origins": ["https://a.example"]}


def guardrail(actor, name, **fields):
    return Guardrail.objects.create(workspace=actor.workspace, name=name, **fields)


def test_the_secret_is_kept_nowhere(cast):
    key, secret = create_key(cast.developer, {"name": "app", "expires_at": "2040-01-01T00:00"})
    assert secret.startswith("sk-hb-")
    assert key.hint == f"sk-hb-…{secret[-4:]}"
    assert secret[6:-4] not in str([*Key.objects.values(), *AuditEntry.objects.values()])


def test_a_viewer_changes_nothing(cast):
    key, _ = create_key(cast.developer, {"name": "app"})
    for write, arguments in [
        (create_key, [{"name": "other"}]),
        (update_key, [key, {"enabled": False}]),
        (delete_key, [key]),
    ]:
        with pytest.raises(Forbidden):
            write(cast.viewer, *arguments)


def test_an_edit_keeps_other_fields_and_cannot_touch_spending(cast):
    key, _ = create_key(cast.developer, {"name": "app", "quota_tokens": 50})
    Key.objects.update(used_tokens=40)
    update_key(cast.developer, key, {"name": "renamed", "used_tokens": 0})
    key.refresh_from_db()
    assert (key.name, key.quota_tokens, key.used_tokens) == ("renamed", 50, 40)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("name", " "),
        ("name", "a\0"),
        ("guardrail_id", 2**70),
        ("expires_at", "0001-01-01T00:00+05:00"),
        ("allow_ips", ["10.0.0"]),
        ("allow_origins", ["https://a.example"]),
        ("quota_tokens", 0),
        ("requests_per_minute", -1),
        ("guardrail", 1),
    ],
)
def test_a_bad_key_is_refused_by_field(cast, field, value):
    with pytest.raises(Invalid, match=field):
        create_key(cast.developer, {"name": "app", field: value})


def test_another_workspaces_guardrail_cannot_be_attached(cast):
    with pytest.raises(Invalid, match="guardrail_id"):
        create_key(cast.owner, {"name": "app", "guardrail_id": guardrail(cast.outsider, "x").pk})


@pytest.mark.parametrize("through", ["attachment", "default", "default behind a disabled one"])
def test_only_an_admin_takes_a_locked_guardrail_off_a_key(cast, through):
    locked = guardrail(cast.owner, "locked", locked=True, is_default=through != "attachment")
    own = {"attachment": locked.pk, "default": None}.get(
        through, guardrail(cast.owner, "disabled", enabled=False).pk
    )
    key, _ = create_key(cast.admin, {"name": "app", "guardrail_id": own})
    loose = {"guardrail_id": guardrail(cast.owner, "loose").pk}
    update_key(cast.developer, key, {"name": "renamed"})
    with pytest.raises(Forbidden):
        update_key(cast.developer, key, loose)
    assert update_key(cast.admin, key, loose).guardrail.name == "loose"


@pytest.mark.parametrize("enabled", [True, False])
def test_under_a_locked_default_only_an_admin_gives_a_key_another_guardrail(cast, enabled):
    floor = guardrail(cast.owner, "floor", locked=True, is_default=True)
    loose = {"name": "app", "guardrail_id": guardrail(cast.owner, "loose", enabled=enabled).pk}
    with pytest.raises(Forbidden, match="floor"):
        create_key(cast.developer, loose)
    for allowed in (None, floor.pk):
        key, _ = create_key(cast.developer, {"name": "app", "guardrail_id": allowed})
        with pytest.raises(Forbidden):
            update_key(cast.developer, key, loose)
    exception, _ = create_key(cast.admin, loose)
    assert update_key(cast.developer, exception, {**loose, "name": "renamed"}).name == "renamed"


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("models", []),
        ("models", ["sim/*"]),
        ("models", ["sim/echo"]),
        ("models", ["sim/hi", "gpt-5"]),
        ("models", ["sim/missing"]),
        ("allow_origins", []),
        ("allow_origins", ["*"]),
        ("allow_origins", ["null"]),
        ("allow_origins", ["https://a.example/page"]),
    ],
)
def test_a_demo_key_needs_saved_scripts_and_exact_origins(cast, field, value):
    create_script(cast.developer, {"name": "hi", "text": "Hi"})
    with pytest.raises(Invalid, match=field):
        create_key(cast.developer, {**DEMO, field: value})


def test_a_demo_key_stays_one_and_its_origins_are_written_as_a_browser_would(cast):
    create_script(cast.developer, {"name": "hi", "text": "Hi"})
    key, _ = create_key(cast.developer, {**DEMO, "allow_origins": ["https://A.example:443/"]})
    assert key.allow_origins == ["https://a.example"]
    with pytest.raises(Invalid, match="demo"):
        update_key(cast.owner, key, {"demo": False, "allow_origins": []})
