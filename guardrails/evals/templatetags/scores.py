"""The page writes ratios and times as the command does."""

from django import template

from guardrails.evals.tables import duration, percent

register = template.Library()
register.filter(percent)
register.filter(duration)
