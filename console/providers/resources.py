from rest_framework import serializers

from console.providers.forms import ConnectionForm, ProviderForm, ScriptForm
from console.resources.resource import Resource
from guardrails.checks import writes as connections
from guardrails.checks.models import Connection
from guardrails.providers import writes
from guardrails.providers.models import Provider, Script
from guardrails.providers.schema import ProviderFields, ScriptFields
from guardrails.workspaces.models import Role


class ProviderSerializer(serializers.ModelSerializer[Provider]):
    class Meta:
        model = Provider
        fields = ["id", "name", "kind", "base_url", "has_api_key", "models", "created_at"]


class ScriptSerializer(serializers.ModelSerializer[Script]):
    class Meta:
        model = Script
        fields = ["id", "model_name", *ScriptFields.model_fields, "created_at"]


class ConnectionSerializer(serializers.ModelSerializer[Connection]):
    class Meta:
        model = Connection
        fields = ["id", "name", "url", "has_secret", "created_at"]


PROVIDERS = Resource(
    noun="provider",
    title="Providers",
    templates="providers",
    page_path="console/providers",
    api_path="api/provider",
    reader=Role.ADMIN,
    writer=Role.ADMIN,
    model=Provider,
    accepts=ProviderFields,
    answers=ProviderSerializer,
    form=ProviderForm,
    create=writes.create_provider,
    update=writes.update_provider,
    delete=writes.delete_provider,
)

SCRIPTS = Resource(
    noun="script",
    title="Scripted replies",
    templates="providers",
    page_path="console/scripts",
    api_path="api/script",
    reader=Role.VIEWER,
    writer=Role.DEVELOPER,
    model=Script,
    accepts=ScriptFields,
    answers=ScriptSerializer,
    form=ScriptForm,
    create=writes.create_script,
    update=writes.update_script,
    delete=writes.delete_script,
)

CONNECTIONS = Resource(
    noun="connection",
    title="Webhooks",
    called="webhook",
    templates="providers",
    page_path="console/connections",
    api_path="api/connection",
    reader=Role.ADMIN,
    writer=Role.ADMIN,
    model=Connection,
    accepts=connections.ConnectionFields,
    answers=ConnectionSerializer,
    form=ConnectionForm,
    create=connections.create_connection,
    update=connections.update_connection,
    delete=connections.delete_connection,
)
