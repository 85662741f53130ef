from django.apps import AppConfig


class ChecksConfig(AppConfig):
    name = "guardrails.checks"

    def ready(self) -> None:
        from guardrails.checks.validation import validate
        from guardrails.policies.schema import RULE_CHECKS

        RULE_CHECKS.append(validate)
