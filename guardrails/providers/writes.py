"""Every change to a provider or a script. An update keeps the fields that it leaves out."""

from collections.abc import Mapping
from typing import Any

from guardrails.providers.addresses import may_be_private
from guardrails.providers.models import Provider, Script
from guardrails.providers.schema import ProviderFields, ScriptFields
from guardrails.workspaces.changes import Actor, Invalid, audit, change, validated
from guardrails.workspaces.models import Role

# A client may send back what it read.
READ_ONLY = ("id", "created_at", "has_api_key", "allow_private", "model_name")


def provider_fields(provider: Provider) -> dict[str, Any]:
    return {
        name: getattr(provider, name) for name in ProviderFields.model_fields if name != "api_key"
    }


def script_fields(script: Script) -> dict[str, Any]:
    return {name: getattr(script, name) for name in ScriptFields.model_fields}


def writable(data: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if name not in READ_ONLY}


def require_unused_name(record: Provider | Script, name: str) -> None:
    namesakes = type(record).objects.filter(workspace=record.workspace, name=name)
    if namesakes.exclude(pk=record.pk).exists():
        raise Invalid({"name": f"Another {record._meta.verbose_name} has this name."})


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
    """Returns what the audit log may say of it."""
    fields = validated(ProviderFields, writable(data))
    require_unused_name(provider, fields.name)
    old_secret = provider.api_key
    if fields.base_url != provider.base_url:
        provider.allow_private = may_be_private(actor, "base_url", fields.base_url)
        # Or an admin could have the secret sent to a server of their own.
        provider.api_key = ""
    for name, value in fields.model_dump(exclude_none=True).items():
        setattr(provider, name, value)
    provider.save()
    if provider.api_key == old_secret:
        return provider_fields(provider)
    return {**provider_fields(provider), "api_key": "set" if provider.api_key else "cleared"}


def create_script(actor: Actor, data: Mapping[str, Any]) -> Script:
    actor.require(Role.DEVELOPER)
    with change(actor):
        script = Script(workspace=actor.workspace)
        save_script(script, data)
        audit(actor, "script.create", script, None, script_fields(script))
    return script


def update_script(actor: Actor, script: Script, data: Mapping[str, Any]) -> Script:
    actor.require(Role.DEVELOPER)
    with change(actor):
        script = actor.workspace.scripts.get(pk=script.pk)
        before = script_fields(script)
        save_script(script, {**before, **data})
        audit(actor, "script.update", script, before, script_fields(script))
    return script


def delete_script(actor: Actor, script: Script) -> None:
    actor.require(Role.DEVELOPER)
    with change(actor):
        script = actor.workspace.scripts.get(pk=script.pk)
        audit(actor, "script.delete", script, script_fields(script), None)
        script.delete()


def save_script(script: Script, data: Mapping[str, Any]) -> None:
    fields = validated(ScriptFields, writable(data))
    require_unused_name(script, fields.name)
    if not fields.text and not fields.tool_name:
        raise Invalid({"text": "Enter the reply, or name a tool for it to call."})
    for name, value in fields:
        setattr(script, name, value)
    script.save()
