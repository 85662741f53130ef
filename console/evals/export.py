"""A run's samples as a download, a batch at a time."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.http import Http404, StreamingHttpResponse

from guardrails.evals.models import Run
from guardrails.evals.review import Reviewed
from matches.export import BYTE_ORDER_MARK, cell, csv_lines

BATCH = 200
CSV_COLUMNS = ("number", "line", "outcome", "label", "category", "stage", "text", "found", "error")


def describe(reviewed: Reviewed) -> dict[str, Any]:
    """It is also a valid corpus line, so exported misses can be uploaded again."""
    sample, result = reviewed.sample, reviewed.result
    return {
        "id": reviewed.id,
        "number": reviewed.number,
        "line": sample.line,
        "outcome": reviewed.outcome.name.lower(),
        "label": sample.label,
        "category": sample.category,
        "stage": sample.stage,
        "text": sample.text,
        "spans": None if sample.label is None else [span._asdict() for span in sample.spans],
        "violations": [hit._asdict() for hit in result.hits],
        "error": result.error,
        "microseconds": result.microseconds,
    }


def as_jsonl(samples: Iterator[Reviewed]) -> Iterator[str]:
    while batch := list(islice(samples, BATCH)):
        yield "".join(json.dumps(describe(each)) + "\n" for each in batch)


def as_csv(samples: Iterator[Reviewed]) -> Iterator[str]:
    # Without the byte-order mark, Excel does not read the file as UTF-8.
    yield BYTE_ORDER_MARK + csv_lines([CSV_COLUMNS])
    while batch := list(islice(samples, BATCH)):
        yield csv_lines(map(_row, batch))


def _row(reviewed: Reviewed) -> list[Any]:
    found = ", ".join(dict.fromkeys(hit.entity for hit in reviewed.result.hits))
    values = describe(reviewed) | {"found": found}
    return [cell(values[name]) for name in CSV_COLUMNS]


def download(run: Run, samples: Iterator[Reviewed], kind: str) -> StreamingHttpResponse:
    kinds = {"jsonl": (as_jsonl, "application/jsonl"), "csv": (as_csv, "text/csv; charset=utf-8")}
    if kind not in kinds:
        raise Http404
    write, content_type = kinds[kind]
    disposition = f'attachment; filename="run-{run.id}.{kind}"'
    return StreamingHttpResponse(
        write(samples), content_type=content_type, headers={"Content-Disposition": disposition}
    )
