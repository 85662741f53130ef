import hashlib
import hmac
import time

import pytest

from guardrails.checks.models import Connection
from guardrails.workspaces.models import Workspace
from tests.checks.rules import external
from tests.gateway.mock_provider import whole
from tests.screening.examples import EMAIL, pii, screen, screener


def test_the_request_is_masked_and_signed_as_documented(guardrail, mock):
    mock.script(whole({"action": "allow"}))
    assert screen(guardrail(external(), pii("email")).call(), f"to {EMAIL}").block is None
    [request] = mock.requests
    assert request.json["stage"] == "input"
    assert request.json["texts"] == [
        {"text": "to [EMAIL]", "role": "user", "location": "messages[0]"}
    ]
    timestamp = request.headers["holdback-timestamp"]
    digest = hmac.new(b"s3cret", timestamp.encode() + b"." + request.body, hashlib.sha256)
    assert request.headers["holdback-signature"] == f"v1={digest.hexdigest()}"
    assert abs(int(timestamp) - time.time()) < 300


@pytest.mark.parametrize(
    ("allowed", "answered", "action", "text"),
    [
        ("block", "block", "block", "ship [REDACTED] now"),
        ("block", "mask", "mask", "ship [REDACTED] now"),
        ("block", "flag", "flag", "ship Falcon now"),
        ("mask", "block", "mask", "ship [REDACTED] now"),
        ("flag", "block", "flag", "ship Falcon now"),
    ],
)
def test_the_webhook_decides_up_to_its_rule_s_action(
    guardrail, mock, allowed, answered, action, text
):
    mock.script(whole({"action": answered, "values": ["Falcon"]}))
    screened = screen(guardrail(external(action=allowed)).call(), "ship Falcon now", wait=True)
    assert (screened.verdicts[0].action, screened.texts) == (action, [text])


def test_its_masks_merge_with_local_ones_and_keep_json_valid(guardrail, mock):
    mock.script(whole({"action": "mask", "values": ["Jane <[EMA", "1234", "é"]}))
    arguments = rf'{{"to": "{EMAIL}, Jane <{EMAIL}> \u00e9!", "pin": 1234}}'
    screened = screen(guardrail(external(), pii("email")).call(), arguments, json=True)
    assert screened.texts == ['{"to": "[EMAIL], [REDACTED]> [REDACTED]!", "pin": "[REDACTED]"}']


def test_a_mask_without_values_hides_everything(guardrail, mock):
    mock.script(whole({"action": "mask"}))
    assert screen(guardrail(external()).call(), "a", "b").texts == ["[REDACTED]"] * 2


def test_a_private_address_is_not_called_unless_a_superuser_set_it(guardrail, mock):
    Connection.objects.update(allow_private=False)
    assert "only a superuser" in screen(guardrail(external()).call(), "text").block.detail
    assert not mock.requests


def test_another_workspace_s_connection_is_not_called(workspace, mock):
    stranger = Workspace.objects.create(name="stranger")
    block = screen(screener(external(), workspace_id=stranger.pk).call(), "text").block
    assert (block.detail, mock.requests) == ("external: this workspace has no such connection", [])
