"""An answer that is checked apart from its request."""

from guardrails.gateway.answer import LiveScreen
from guardrails.gateway.enforcer import Enforcer, Stopped
from guardrails.gateway.places import Places


async def screen_answer(places: Places, enforcer: Enforcer) -> None:
    checks = enforcer.screener.outside["output"]
    if any(each.acts and each.rule.type == "grounding" for each in checks):
        name = enforcer.guardrail.name
        message = (
            f'response refused by guardrail "{name}": a grounding rule needs the sources in the '
            "request. Send the call through Holdback, or use a guardrail without that rule."
        )
        raise Stopped("guardrail_unscreenable", message, "output", guardrail=name)
    enforcer.call.assume_secrets_hidden()
    await LiveScreen(enforcer).edit(places)
