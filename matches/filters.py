"""The feed's filters, written once for the page, the API, the charts and the export."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any, get_args

import django_filters
from django import forms
from django.db.models import QuerySet
from django.utils import timezone

from guardrails.engine import Action
from guardrails.policies.models import Guardrail
from matches.models import Match

MAX_DAYS = 3660
MAX_ID = 2**63 - 1
# A rule's own, what was done with content that is not text, and a check that could not rule.
ACTIONS = tuple(dict.fromkeys((*get_args(Action), *Guardrail.Unscreened.values, "error")))


def midnight(day: date) -> datetime:
    return datetime.combine(day, time.min, UTC)


def first_of_last(days: int) -> date:
    """The first of the last `days` UTC days, of which today is one."""
    return timezone.now().date() - timedelta(days=days - 1)


class WholeNumberFilter(django_filters.NumberFilter):  # type: ignore[misc]
    field_class = forms.IntegerField

    def __init__(self, *, min_value: int = 1, max_value: int = MAX_ID, **options: Any) -> None:
        super().__init__(min_value=min_value, max_value=max_value, **options)

    def get_max_validator(self) -> None:
        """The field has its own bounds."""


class SwitchField(forms.TypedChoiceField):
    """Refuses a misspelt value, which Django's boolean fields would take for true or ignore."""

    def __init__(self, **options: Any) -> None:
        choices = [(word, word) for word in ("true", "false", "1", "0")]
        super().__init__(choices=choices, coerce=lambda word: word in ("true", "1"), **options)

    def to_python(self, value: Any) -> str:
        return str(value or "").lower()


class HideFilter(django_filters.BooleanFilter):  # type: ignore[misc]
    field_class = SwitchField

    def filter(self, rows: QuerySet[Any], hide: bool) -> QuerySet[Any]:
        return rows.filter(**{self.field_name: False}) if hide else rows


def one_of(*words: str) -> django_filters.ChoiceFilter:
    refusal = {"invalid_choice": f"Choose one of {', '.join(words)}."}
    choices = [(word, word) for word in words]
    return django_filters.ChoiceFilter(choices=choices, error_messages=refusal)


def moment_filter(comparison: str, **options: Any) -> django_filters.IsoDateTimeFilter:
    refusal = {"invalid": "Give an ISO 8601 time. In an address, a + is written %2B."}
    return django_filters.IsoDateTimeFilter(
        "created_at", comparison, validators=[within_reach], error_messages=refusal, **options
    )


def within_reach(moment: date) -> None:
    if not 1970 <= moment.year <= 9000:
        raise forms.ValidationError("Give a time between the years 1970 and 9000.")


class MatchFilter(django_filters.FilterSet):  # type: ignore[misc]
    guardrail_id = WholeNumberFilter()
    rule_type = django_filters.CharFilter(label="Rule type")
    rule_label = django_filters.CharFilter(label="Rule", strip=False)
    action = one_of(*ACTIONS)
    stage = one_of("input", "output")
    token_id = WholeNumberFilter(help_text="A key's id.")
    model_name = django_filters.CharFilter(label="Model")
    hide_fp = HideFilter("false_positive", help_text="Leave out those marked as false positives.")
    hide_repeats = HideFilter("repeat", help_text="Leave out those found only in resent turns.")

    request_id = django_filters.CharFilter(label="Request id")
    days = WholeNumberFilter(
        method="within_days", max_value=MAX_DAYS, help_text="The last N UTC days, today included."
    )
    start_at = moment_filter("gte", label="From (UTC)", help_text="At or after this time.")
    end_at = moment_filter("lt", label="Until (UTC)", help_text="Before this time.")

    # The daily counts have no column for these.
    UNCOUNTED = frozenset({"request_id", "days", "start_at", "end_at"})

    class Meta:
        model = Match
        fields: list[str] = []

    def within_days(self, rows: QuerySet[Match], name: str, days: int) -> QuerySet[Match]:
        return rows.filter(created_at__gte=midnight(first_of_last(days)))

    @property
    def chosen(self) -> dict[str, Any]:
        """The filters that were given, parsed."""
        self.is_valid()
        given = self.form.cleaned_data.items()
        return {name: value for name, value in given if value not in (None, "")}

    def period(self) -> tuple[datetime | None, datetime | None]:
        """Where the time filters, taken together, start and end, in UTC."""
        chosen = self.chosen
        starts = [chosen["start_at"].astimezone(UTC)] if "start_at" in chosen else []
        if "days" in chosen:
            starts.append(midnight(first_of_last(chosen["days"])))
        end = chosen["end_at"].astimezone(UTC) if "end_at" in chosen else None
        return max(starts, default=None), end

    def narrow_counts(self, counts: QuerySet[Any]) -> QuerySet[Any]:
        """Apply every filter that the daily counts have a column for."""
        for name, value in self.chosen.items():
            if name not in self.UNCOUNTED:
                counts = self.filters[name].filter(counts, value)
        return counts
