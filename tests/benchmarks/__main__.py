"""`python -m tests.benchmarks [TOPIC...]` prints each topic's rows as a Markdown table."""

import importlib
import math
import sys
from pathlib import Path


def figure(value, unit=""):
    digits = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2
    return f"{value:,.{digits}f} {unit}".strip()


def line(row):
    peer = f"{row.peer}: {figure(row.theirs, row.unit)}" if row.peer else ""
    ratio = f"{figure(row.ratio)}×" if row.peer and math.isfinite(row.ratio) else ""
    goal = ""
    if row.goal is not None:
        bound = f"{'≥' if row.more_is_better else '≤'} {row.goal:,g} {row.unit}"
        goal = (f"{row.goal:.3g}×" if row.peer else bound) + (
            " **missed**" if row.margin < 1 else ""
        )
    return f"| {row.name} | {figure(row.ours, row.unit)} | {peer} | {ratio} | {goal} |"


def table(title, rows):
    print(f"\n### {title}\n\n| | Holdback | Peer | Ratio | Goal |\n|---|--:|--:|--:|--:|")
    for row in rows:
        print(line(row), flush=True)
        yield row


def main(topics):
    files = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    topics = topics or [file.stem for file in files if "\ndef rows(" in file.read_text()]
    missed = []
    for topic in topics:
        rows = importlib.import_module(f"tests.benchmarks.{topic}").rows()
        missed += [row for row in table(topic.capitalize(), rows) if row.goal and row.margin < 1]
    if missed:
        list(table("Goals missed, worst first", sorted(missed, key=lambda row: row.margin)))


if __name__ == "__main__":
    main(sys.argv[1:])
