"""A form is not applied to a workspace that another tab has switched to since it was shown."""

import re

import pytest

from guardrails.workspaces.models import Role, Workspace
from tests.console.clients import browser

# Each form whose address names no object, by the page that shows it and a piece of its markup.
FORMS = [
    ("/console/guardrails", "/console/guardrails/start"),
    ("/console/guardrails", "/console/guardrails/import"),
    ("/console/token/new", 'name="requests_per_minute"'),
    ("/console/providers/new", 'name="base_url"'),
    ("/console/scripts/new", 'name="chunk_size"'),
    ("/console/connections/new", 'name="url"'),
    ("/console/members", "Create link"),
    ("/console/workspace", 'name="retention_days"'),
    ("/console/workspace", "/console/matches/purge"),
    ("/console/workspace", 'name="confirm-name"'),
]
HIDDEN = re.compile(r'<input type="hidden" name="([\w-]+)" value="([^"]*)"')


@pytest.mark.parametrize(("page", "mark"), FORMS)
def test_a_form_works_only_in_the_workspace_that_showed_it(cast, page, mark):
    other = cast.outsider.workspace
    other.members.create(user=cast.owner.user, role=Role.OWNER)
    client = browser(cast.owner)
    forms = re.findall(r"<form.*?</form>", client.get(page).text, re.S)
    [form] = [form for form in forms if mark in form]
    action = re.match(r'<form[^>]* action="([^"]+)"', form)
    address = action[1] if action else page
    fields = {"preset": "pii-shield", **dict(HIDDEN.findall(form))}
    revisions = Workspace.objects.order_by("id").values_list("revision")
    before = list(revisions.all())

    client.post("/console/switch", {"workspace": other.id})
    refusal = client.post(address, fields)
    assert refusal.status_code == 403
    assert "you have since switched" in refusal.text
    assert list(revisions.all()) == before

    client.post("/console/switch", {"workspace": cast.workspace.id})
    assert client.post(address, fields).status_code in (200, 302)
