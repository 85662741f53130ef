"""Every change to a provider or a script."""

from guardrails.providers.models import Provider, Script
from guardrails.providers.saving import Writer
from guardrails.providers.schema import ProviderFields, ScriptFields
from guardrails.workspaces.changes import Invalid
from guardrails.workspaces.models import Role

READ_ONLY = ("id", "created_at", "has_api_key", "allow_private", "model_name")


def _require_a_reply(script: Script) -> None:
    if not script.text and not script.tool_name:
        raise Invalid({"text": "Enter the reply, or name a tool for it to call."})


_providers = Writer(
    Provider, ProviderFields, Role.ADMIN, READ_ONLY, url="base_url", secret="api_key"
)
create_provider = _providers.create
update_provider = _providers.update
delete_provider = _providers.delete

_scripts = Writer(Script, ScriptFields, Role.DEVELOPER, READ_ONLY, before_save=_require_a_reply)
create_script = _scripts.create
update_script = _scripts.update
delete_script = _scripts.delete
