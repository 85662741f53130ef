"""A workspace with one of everything, and markup in every text that a user can write."""

import io
import json
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from guardrails.checks.writes import create_connection
from guardrails.evals.reading.choices import Choices
from guardrails.evals.tasks import work_on
from guardrails.evals.writes import start_run, upload_corpus
from guardrails.keys.writes import create_key
from guardrails.policies.writes import create_guardrail, update_guardrail
from guardrails.providers.writes import create_provider, create_script
from guardrails.workspaces.accounts import create_access_token
from guardrails.workspaces.models import Role
from guardrails.workspaces.writes import create_invitation, update_workspace
from tests.matches.samples import add_matches

# It would leave an attribute, a text area, a title or a script, and then open an element.
MARKUP = "\"'></textarea></title></script><planted>"
UNSPACED = "'\"><planted>"


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def build(cast, provider_url):
    """Returns the ids, and the secrets, that the table of routes is filled in with."""
    owner, workspace = cast.owner, cast.workspace
    update_workspace(owner, {"name": MARKUP})
    guardrail = _guardrail(owner)
    key, relay_key = create_key(
        owner, {"name": MARKUP, "guardrail_id": guardrail.id, "models": [UNSPACED]}
    )
    provider = create_provider(
        owner, {"name": "planted", "base_url": "https://example.com/v1", "models": [UNSPACED]}
    )
    # The connection test may reach only the mock.
    workspace.providers.update(base_url=provider_url, allow_private=True)
    script = {"name": "planted", "text": MARKUP, "tool_arguments": json.dumps({MARKUP: 1})}
    connection = {"name": "planted", "url": f"https://example.com/{UNSPACED}"}
    invitation, link = create_invitation(owner, {"name": MARKUP})
    corpus = _corpus(owner)
    return {
        "guardrail": guardrail.id,
        "key": key.id,
        "relay_key": relay_key,
        "provider": provider.id,
        "script": create_script(owner, script).id,
        "connection": create_connection(owner, connection).id,
        "member": workspace.members.create(
            user=User.objects.create_user("planted"), role=Role.VIEWER
        ).id,
        "invitation": invitation.id,
        "link": link,
        "access_token": create_access_token(owner.user, {"name": MARKUP})[0].id,
        "match": _traffic(workspace, guardrail, key).id,
        "corpus": corpus.id,
        "run": _finished_run(owner, guardrail, corpus).id,
        "queued_run": start_run(cast.viewer, guardrail, corpus).id,
    }


def _guardrail(owner):
    rule = {"type": "keyword", "stage": "both", "action": "mask", "keywords": [MARKUP]}
    guardrail = create_guardrail(owner, {"name": f"old {MARKUP}", "rules": [rule]})
    rules = [rule | {"label": MARKUP, "mask_with": MARKUP}]
    return update_guardrail(
        owner, guardrail, {"name": MARKUP, "block_message": MARKUP, "rules": rules}
    )


def _corpus(owner):
    samples = [
        {"text": f"a {MARKUP}", "label": label, "category": MARKUP} for label in (True, False)
    ]
    file = io.BytesIO("\n".join(map(json.dumps, samples)).encode())
    return upload_corpus(owner, MARKUP, file, Choices())


def _finished_run(owner, guardrail, corpus):
    run = start_run(owner, guardrail, corpus)
    work_on(run.id)
    run.refresh_from_db()
    assert run.status == "complete"
    return run


def _traffic(workspace, guardrail, key):
    line = {"guardrail_id": guardrail.id, "guardrail_name": MARKUP, "guardrail_version": 2}
    line |= {"token_id": key.id, "token_name": MARKUP}
    workspace.usage.create(**line, day=timezone.now().date(), outcome="answered", calls=2)
    match = line | dict.fromkeys(("rule_label", "detail", "model_name", "request_id"), MARKUP)
    match |= {"locations": [MARKUP], "raw_content": json.dumps([MARKUP])}
    return add_matches(workspace, match, match)[0]
