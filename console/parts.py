"""Template tags for the parts that need arithmetic or the request: icons, charts, navigation."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, get_args

from django import template
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html

from guardrails.engine import Action
from guardrails.workspaces.changes import Actor
from guardrails.workspaces.models import Role

register = template.Library()

# The colour of a chart's series, by its name.
TONES = {action: action for action in get_args(Action)} | {
    "refuse": "block",
    "strip": "mask",
    "allow": "allow",
    "error": "neutral",
    "answered": "allow",
    "input blocked": "block",
    "output blocked": "spotlight",
    "failed": "flag",
    "abandoned": "neutral",
}
# Any other series takes the next of these.
OTHER_TONES = ("accent", "annotate", "flag", "spotlight", "allow", "neutral")


@register.simple_tag
def icon(name: str) -> str:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name
    )


@register.filter
def is_admin(actor: Actor) -> bool:
    return actor.role >= Role.ADMIN


@register.filter
def is_developer(actor: Actor) -> bool:
    return actor.role >= Role.DEVELOPER


@register.filter
def plain(value: object) -> str:
    """A stored value for a reader: text as it is, anything else as JSON."""
    return value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)


@register.simple_tag(takes_context=True)
def nav_link(context: template.Context, url_name: str, label: str, icon_name: str) -> str:
    url = reverse(url_name)
    current = " aria-current=page" if context["request"].path.startswith(url) else ""
    return format_html(
        '<a href="{}"{}>{}<span class="truncate">{}</span></a>',
        url,
        current,
        icon(icon_name),
        label,
    )


@register.inclusion_tag("parts/sparkline.html")
def sparkline(counts: Sequence[int]) -> dict[str, Any]:
    peak = max(counts, default=0) or 1
    step = 96 / max(len(counts) - 1, 1)
    points = (f"{day * step:.1f},{24 - 22 * count / peak:.1f}" for day, count in enumerate(counts))
    return {"points": " ".join(points), "counts": counts, "flat": not any(counts)}


@register.inclusion_tag("parts/bar_chart.html")
def bar_chart(
    labels: Sequence[object], series: Mapping[str, Sequence[int]], title: str
) -> dict[str, Any]:
    """One stacked bar for each label. A series named after an action takes its colour."""
    tones = {
        name: TONES.get(name, OTHER_TONES[place % len(OTHER_TONES)])
        for place, name in enumerate(series)
    }
    peak = max(map(sum, zip(*series.values(), strict=True)), default=0)
    top = max(peak + peak % 2, 2)
    bars = [
        {"label": label, "x": place * 10 + 1, "pieces": _stack(series, place, top, tones)}
        for place, label in enumerate(labels)
    ]
    legend = [(name, tones[name], sum(counts)) for name, counts in series.items()]
    scale = (top, top // 2, 0)
    return {"title": title, "bars": bars, "width": len(bars) * 10, "scale": scale, "legend": legend}


def _stack(
    series: Mapping[str, Sequence[int]], place: int, top: int, tones: Mapping[str, str]
) -> list[dict[str, Any]]:
    pieces = []
    y = 100.0
    for name, counts in series.items():
        if count := counts[place]:
            height = 100 * count / top
            y -= height
            pieces.append(
                {"name": name, "tone": tones[name], "count": count, "y": y, "height": height}
            )
    return pieces
