"""Which keys a guardrail really applies to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from guardrails.keys.coverage import Coverage
from guardrails.keys.models import Key
from guardrails.policies.models import Guardrail
from guardrails.workspaces.models import Workspace


def keys_by_guardrail(
    keys: Iterable[Key], guardrails: Sequence[Guardrail]
) -> dict[int | None, list[Key]]:
    """Under None are the keys whose calls nothing screens."""
    coverage = Coverage(guardrails)
    grouped = defaultdict(list)
    for key in keys:
        applied = coverage.of(key)
        grouped[applied.pk if applied else None].append(key)
    return grouped


def keys_left_unguarded(
    workspace: Workspace, guardrail_id: int | None, *, enabled: bool, is_default: bool
) -> list[str]:
    """The names of the keys that are screened now, and would not be after this change."""
    keys = list(workspace.keys.filter(enabled=True).order_by("name"))
    guardrails = list(workspace.guardrails.all())
    already = set(keys_by_guardrail(keys, guardrails)[None])
    others = [guardrail for guardrail in guardrails if guardrail.pk != guardrail_id]
    for other in others:
        other.is_default &= not is_default
    changed = Guardrail(pk=guardrail_id or 0, enabled=enabled, is_default=is_default)
    after = keys_by_guardrail(keys, [*others, changed])[None]
    return [key.name for key in after if key not in already]
