from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from guardrails.keys.writes import create_key
from guardrails.policies.writes import create_guardrail
from guardrails.workspaces.models import Role, Workspace
from tests.console.clients import api, browser, caller
from tests.matches.samples import add_match

PASSWORD = "tall-blue-kettle"


@pytest.fixture
def user(cast):
    cast.viewer.user.set_password(PASSWORD)
    cast.viewer.user.save()
    return cast.viewer.user


@pytest.fixture
def superuser(cast):
    User.objects.filter(pk=cast.outsider.user.pk).update(is_superuser=True, is_staff=True)
    return browser(cast.outsider)


def log_in(user, password, path="/console/login", **environment):
    return Client().post(path, {"username": user.username, "password": password}, **environment)


@pytest.mark.parametrize("path", ["/console/login", "/admin/login/"])
def test_guessing_is_stopped_for_that_address_whatever_it_claims_to_be(user, path):
    for attempt in range(5):
        log_in(user, "wrong", path, HTTP_X_FORWARDED_FOR=f"203.0.113.{attempt}")
    refused = log_in(user, PASSWORD)
    assert (refused.status_code, "Too many wrong passwords" in refused.text) == (429, True)
    assert log_in(user, PASSWORD, REMOTE_ADDR="198.51.100.1").status_code == 302


def test_guessing_the_current_password_is_stopped_too(cast, user):
    call = api(cast.viewer)
    for guess in ["wrong"] * 5 + [PASSWORD]:
        body = {"current_password": guess, "new_password": "green-short-teapot"}
        response = call("POST", "/api/account/password", body)
    assert (response.status_code, "wrong passwords" in response.json()["detail"]) == (429, True)
    assert User.objects.get(pk=user.pk).check_password(PASSWORD)


def test_a_failed_attempt_stores_no_password_and_no_invitation_link(cast, user):
    typed = {"current_password": "kept-1", "new_password": "kept-2", "repeated": "kept-2"}
    browser(cast.viewer).post("/console/account", {"form": "password", **typed})
    log_in(cast.admin.user, "kept-3", "/console/login?next=/console/join/kept-4")
    assert AccessAttempt.objects.count() == 2
    assert "kept-" not in str(list(AccessAttempt.objects.values()))


def test_a_login_does_not_follow_next_to_another_site(user):
    response = log_in(user, PASSWORD, "/console/login?next=https://example.com/")
    assert response.url == "/console/guardrails"


def test_a_cookie_alone_changes_nothing(cast):
    client = browser(cast.owner, enforce_csrf_checks=True)
    assert client.post("/console/token/new", {"name": "a"}).status_code == 403
    assert client.post("/api/token", {"name": "a"}, "application/json").status_code == 403
    assert not cast.workspace.keys.exists()
    headers = {"X-CSRFToken": str(client.get("/console/token").context["csrf_token"])}
    assert (
        client.post("/api/token", {"name": "a"}, "application/json", headers=headers).status_code
        == 201
    )


def test_a_new_password_is_checked_and_ends_other_logins(cast, user):
    here, elsewhere = browser(cast.viewer), browser(cast.viewer)

    def change(new, repeated):
        typed = {"current_password": PASSWORD, "new_password": new, "repeated": repeated}
        return here.post("/console/account", {"form": "password", **typed})

    assert "too common" in change("password", "password").text
    assert "differ" in change("green-short-teapot", "green").text
    assert change("green-short-teapot", "green-short-teapot").status_code == 302
    assert here.get("/console/account").status_code == 200
    assert elsewhere.get("/console/account").status_code == 302


@pytest.mark.parametrize(
    "end",
    [
        lambda user, call, id: call("DELETE", f"/api/account/access-token/{id}"),
        lambda user, call, id: user.access_tokens.update(expires_at=timezone.now() - timedelta(1)),
        lambda user, call, id: User.objects.filter(pk=user.pk).update(is_active=False),
    ],
)
def test_an_access_token_is_shown_once_and_works_until_it_ends(cast, end):
    made = api(cast.viewer)("POST", "/api/account/access-token", {"name": "ci"}).json()
    assert made["token"].startswith("hb-pat-")
    call = caller(made["token"])
    listed = call("GET", "/api/account/access-token")
    assert listed.json()["results"][0]["last_used_at"]
    assert made["token"] not in listed.text
    end(cast.viewer.user, call, made["id"])
    assert call("GET", "/api/token").status_code == 401


def test_an_access_token_cannot_make_one_that_outlives_it(cast):
    path, endless = "/api/account/access-token", {"name": "ci", "expires_in_days": None}
    brief = api(cast.viewer)("POST", path, {"name": "brief", "expires_in_days": 1}).json()
    assert caller(brief["token"])("POST", path, endless).json()["expires_at"] == brief["expires_at"]
    by_login = browser(cast.viewer).post(path, endless, "application/json")
    assert by_login.json()["expires_at"] is None


def test_a_user_with_two_workspaces_names_one(cast):
    link = api(cast.admin)("POST", "/api/invitation", {"name": "Sam"}).json()["link"]
    call = api(cast.outsider)
    joined = call("POST", "/api/invitation/accept", {"secret": link.rpartition("/")[2]}).json()
    assert (joined["id"], joined["role"]) == (cast.workspace.id, "viewer")
    assert len(call("GET", "/api/workspace").json()["results"]) == 2
    assert list(call("GET", "/api/token").json()["errors"]) == ["X-Workspace-Id"]
    there = api(cast.outsider, **{"X-Workspace-Id": str(cast.workspace.id)})
    assert there("GET", "/api/workspace/current").json() == joined
    assert there("POST", "/api/token", {"name": "a"}).status_code == 403


def test_nobody_switches_into_a_workspace_they_are_not_in(cast):
    response = browser(cast.outsider).post("/console/switch", {"workspace": cast.workspace.id})
    assert response.status_code == 404


def test_deleting_a_workspace_takes_its_name_and_everything_in_it(cast, caplog):
    guardrail = create_guardrail(cast.owner, {"name": "shield"})
    create_key(cast.owner, {"name": "app", "guardrail_id": guardrail.id})
    add_match(cast.workspace)
    call, path = api(cast.owner), "/api/workspace/current/delete"
    assert call("POST", path, {"name": "another"}).status_code == 400
    assert call("POST", path, {"name": cast.workspace.name}).status_code == 204
    assert f"Workspace {cast.workspace.id} was deleted by owner" in caplog.text
    assert list(Workspace.objects.all()) == [cast.outsider.workspace]
    assert "Log out" in browser(cast.owner).get("/console/guardrails").text


@pytest.mark.parametrize(
    "body", ["[]", '"text"', "{", '{"a":' * 100_000, '{"\\ud800": 1}'], ids=range(5)
)
def test_a_body_that_is_no_usable_object_is_a_400(cast, body):
    assert browser(cast.owner).post("/api/token", body, "application/json").status_code == 400


def test_the_admin_has_users_and_workspaces_only_and_deletes_neither(cast, superuser):
    apps = superuser.get("/admin/").context["app_list"]
    assert {model["object_name"] for app in apps for model in app["models"]} == {
        "User",
        "Workspace",
    }
    for path in (f"auth/user/{cast.owner.user.id}", f"workspaces/workspace/{cast.workspace.id}"):
        assert superuser.post(f"/admin/{path}/delete/", {"post": "yes"}).status_code == 403
    assert browser(cast.admin).get("/admin/").status_code == 302


def test_the_admin_validates_and_logs_changes_to_workspaces(cast, superuser):
    path = f"/admin/workspaces/workspace/{cast.workspace.id}/change/"
    assert (
        "greater than or equal to 1"
        in superuser.post(path, {"name": "a", "retention_days": 0}).text
    )
    superuser.post(path, {"name": "a", "retention_days": 5, "new_owner": cast.viewer.user.id})
    appointed, renamed = cast.workspace.audit_entries.order_by("-id")[:2]
    assert (appointed.action, appointed.after) == ("member.appoint", {"role": "owner"})
    assert renamed.after == {"name": "a", "retention_days": 5}
    superuser.post("/admin/workspaces/workspace/add/", {"name": "new", "retention_days": 30})
    assert Workspace.objects.get(name="new").members.get().role == Role.OWNER


def test_the_admin_keeps_the_last_owner_and_logs_changes_to_users(cast, superuser):
    def path(actor, page="change"):
        return f"/admin/auth/user/{actor.user.id}/{page}/"

    assert "last owner" in superuser.post(path(cast.owner), {}).text
    assert superuser.post(path(cast.viewer), {}).status_code == 302
    assert cast.workspace.audit_entries.latest("id").after["active"] is False
    typed = {"password1": PASSWORD, "password2": PASSWORD, "usable_password": "true"}
    superuser.post(path(cast.developer, "password"), typed)
    entry = cast.workspace.audit_entries.latest("id")
    assert (entry.action, entry.object_name) == ("user.update", cast.developer.user.username)
    assert superuser.post("/admin/auth/user/add/", {"username": "sam", **typed}).status_code == 302
