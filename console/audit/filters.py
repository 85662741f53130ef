import django_filters
from django import forms

from guardrails.gateway.records import Outcome
from guardrails.workspaces.models import AuditEntry
from matches.filters import WholeNumberFilter, one_of, within_reach
from matches.models import DailyUsage
from matches.storing import JUDGE


class Dated(django_filters.FilterSet):  # type: ignore[misc]
    """Its subclasses' rows have, or are given, a UTC `day`."""

    start = django_filters.DateFilter("day", "gte", label="From", validators=[within_reach])
    end = django_filters.DateFilter("day", "lte", label="Through", validators=[within_reach])

    def shown(self, *names: str) -> list[forms.BoundField]:
        """The fields of a page's filter bar: those named, then the dates."""
        for name in ("start", "end"):
            self.form.fields[name].widget = forms.DateInput({"type": "date"})
        return [self.form[name] for name in (*names, "start", "end")]


class AuditFilter(Dated):
    username = django_filters.CharFilter()
    action = django_filters.CharFilter(
        lookup_expr="startswith", help_text="An action or its start: key.delete, or key."
    )
    object_id = WholeNumberFilter()

    class Meta:
        model = AuditEntry
        fields: list[str] = []


class UsageFilter(Dated):
    token_id = WholeNumberFilter()
    guardrail_id = WholeNumberFilter(min_value=0, help_text="0 finds the calls that had none.")
    outcome = one_of(*map(str, Outcome), JUDGE)

    class Meta:
        model = DailyUsage
        fields: list[str] = []
