"""Refuses to save a rule whose check could never rule."""

from collections.abc import Sequence
from importlib.util import find_spec

from guardrails.checks.loading import Unavailable, load_checks
from guardrails.engine import Problem, Rule
from guardrails.workspaces.models import Workspace

MISSING_EXTRA = (
    "this needs the optional local models; install them with: pip install 'holdback[models]'"
    " (in a clone: pip install '.[models]')"
)
LOCAL_MODEL_FIELDS = {"pii": "entities", "classifier": "model"}


def validate(workspace: Workspace, rules: Sequence[Rule]) -> list[Problem]:
    """A rule that is switched off may be saved as it is."""
    problems = []
    for index, check in load_checks(rules, workspace.pk).items():
        field = LOCAL_MODEL_FIELDS.get(rules[index].type)
        if field and not (find_spec("torch") and find_spec("transformers")):
            problems.append(Problem(index, field, MISSING_EXTRA))
        elif isinstance(check, Unavailable):
            problems.append(Problem(index, check.field, check.reason))
    return problems
