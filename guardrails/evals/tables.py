"""Metrics as people read them: a percentage, and tables for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

RATIOS = ("precision", "recall", "f1", "false_positive_rate", "hit_rate")
SCORES = ("samples", "tp", "fp", "fn", "tn", "errors", *RATIOS)
ENTITY_SCORES = ("values", "found", "partial", "flagged", "missed", "recall")


def percent(ratio: float | None) -> str:
    """Rounding never turns a few mistakes into none."""
    if ratio is None:
        return "n/a"
    if ratio in (0, 1):
        return f"{ratio:.0%}"
    return "<0.1%" if ratio < 0.001 else ">99.9%" if ratio > 0.999 else f"{ratio:.1%}"


def duration(microseconds: int | None) -> str:
    if microseconds is None:
        return "n/a"
    return f"{microseconds} µs" if microseconds < 1000 else f"{microseconds / 1000:,.1f} ms"


def plain_report(metrics: Mapping[str, Any], summary: Mapping[str, Any]) -> str:
    read_from = ", ".join(f"{role} from {name!r}" for name, role in summary["fields"].items())
    opening = f"{summary['format']}: {read_from}. Unlabelled: {summary['unlabelled']:,}."
    scores = {"overall": metrics}
    scores |= {f"category {row['category'] or '(none)'}": row for row in metrics["by_category"]}
    scores |= {f"rule {row['rule'] + 1} ({row['name']})": row for row in metrics["by_rule"]}
    entities = {f"entity {row['entity']}": row for row in metrics["by_entity"]}
    times = (f"{name} {duration(value)}" for name, value in metrics["microseconds"].items())
    sections = [
        "\n".join([opening, *summary["notes"]]),
        _table(scores, SCORES),
        _table(entities, ENTITY_SCORES) if entities else "",
        f"Time for a sample: {', '.join(times)}",
    ]
    return "\n\n".join(filter(None, sections))


def _table(rows: Mapping[str, Mapping[str, Any]], columns: Sequence[str]) -> str:
    lines = [["", *(name.replace("false_positive", "fp") for name in columns)]]
    for title, row in rows.items():
        cells = (percent(row[name]) if name in RATIOS else f"{row[name]:,}" for name in columns)
        lines.append([title, *cells])
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([title.ljust(first), *map(str.rjust, cells, widths)]) for title, *cells in lines
    )
