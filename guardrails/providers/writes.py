"""Every change to a provider or a script. An update keeps the fields that it leaves out."""

from collections.abc import Mapping
from typing import Any

from guardrails.providers.endpoints import checked, save_endpoint, shown
from guardrails.providers.models import Provider, Script
from guardrails.providers.schema import ProviderFields, ScriptFields
from guardrails.workspaces.changes import Actor, Invalid, audit, change
from guardrails.workspaces.models import Role

READ_ONLY = ("id", "created_at", "has_api_key", "allow_private", "model_name")


def provider_fields(provider: Provider) -> dict[str, Any]:
    return shown(provider, ProviderFields, secret="api_key")


def script_fields(script: Script) -> dict[str, Any]:
    return shown(script, ScriptFields)


def create_provider(actor: Actor, data: Mapping[str, Any]) -> Provider:
    actor.require(Role.ADMIN)
    with change(actor):
        provider = Provider(workspace=actor.workspace)
        after = save_provider(actor, provider, data)
        audit(actor, "provider.create", provider, None, after)
    return provider


def update_provider(actor: Actor, provider: Provider, data: Mapping[str, Any]) -> Provider:
    actor.require(Role.ADMIN)
    with change(actor):
        provider = actor.workspace.providers.get(pk=provider.pk)
        before = provider_fields(provider)
        after = save_provider(actor, provider, {**before, **data})
        audit(actor, "provider.update", provider, before, after)
    return provider


def delete_provider(actor: Actor, provider: Provider) -> None:
    actor.require(Role.ADMIN)
    with change(actor):
        provider = actor.workspace.providers.get(pk=provider.pk)
        audit(actor, "provider.delete", provider, provider_fields(provider), None)
        provider.delete()


def save_provider(actor: Actor, provider: Provider, data: Mapping[str, Any]) -> dict[str, Any]:
    fields = checked(actor, provider, ProviderFields, data, READ_ONLY)
    return save_endpoint(actor, provider, fields, url="base_url", secret="api_key")


def create_script(actor: Actor, data: Mapping[str, Any]) -> Script:
    actor.require(Role.DEVELOPER)
    with change(actor):
        script = Script(workspace=actor.workspace)
        save_script(actor, script, data)
        audit(actor, "script.create", script, None, script_fields(script))
    return script


def update_script(actor: Actor, script: Script, data: Mapping[str, Any]) -> Script:
    actor.require(Role.DEVELOPER)
    with change(actor):
        script = actor.workspace.scripts.get(pk=script.pk)
        before = script_fields(script)
        save_script(actor, script, {**before, **data})
        audit(actor, "script.update", script, before, script_fields(script))
    return script


def delete_script(actor: Actor, script: Script) -> None:
    actor.require(Role.DEVELOPER)
    with change(actor):
        script = actor.workspace.scripts.get(pk=script.pk)
        audit(actor, "script.delete", script, script_fields(script), None)
        script.delete()


def save_script(actor: Actor, script: Script, data: Mapping[str, Any]) -> None:
    fields = checked(actor, script, ScriptFields, data, READ_ONLY)
    if not fields["text"] and not fields["tool_name"]:
        raise Invalid({"text": "Enter the reply, or name a tool for it to call."})
    for name, value in fields.items():
        setattr(script, name, value)
    script.save()
