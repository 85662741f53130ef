"""Scores a policy file on a corpus file, in this process alone, for a team's CI."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from time import monotonic
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from guardrails.engine import InvalidRules, parse_rules
from guardrails.evals.bundled import BUNDLED
from guardrails.evals.examiner import Examiner, StreamDiffers
from guardrails.evals.reading import Choices, CorpusReader, Question, UnreadableCorpus
from guardrails.evals.reading.choices import DELIMITERS, ENCODINGS
from guardrails.evals.samples import in_batches
from guardrails.evals.scoreboard import Scoreboard
from guardrails.evals.tables import plain_report
from guardrails.policies.files import MAX_FILE_BYTES, read_policy
from guardrails.screening.screener import calls_out
from guardrails.workspaces.changes import Invalid

BELOW_THE_BAR = 1
BAD_INPUT = 2
BARS = ("min_recall", "min_precision", "min_f1", "max_false_positive_rate", "max_hit_rate")
PROGRESS_SECONDS = 1


def share(value: str) -> float:
    if not 0 <= float(value) <= 1:
        raise ArgumentTypeError("must be between 0 and 1")
    return float(value)


def label_meaning(value: str) -> tuple[str, str]:
    label, _, meaning = value.rpartition("=")
    return label, meaning


class Command(BaseCommand):
    help = "Score a policy on a corpus. Exits 1 below a bar or on an error, 2 on bad input."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        slugs = ", ".join(each.slug for each in BUNDLED)
        parser.add_argument("policy", type=Path, help="JSON: a guardrail, or its list of rules")
        parser.add_argument("corpus", help=f"a JSONL, JSON or CSV file, or bundled:NAME ({slugs})")
        for bar in BARS:
            parser.add_argument(_flag(bar), type=share, metavar="0..1")
        parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
        reading = parser.add_argument_group("how to read the corpus, where it is ambiguous")
        for name in ("text_field", "label_field", "category_field"):
            reading.add_argument(_flag(name), metavar="NAME")
        reading.add_argument(
            "--label",
            dest="labels",
            action="append",
            type=label_meaning,
            metavar="LABEL=catch|pass",
        )
        reading.add_argument("--stage", choices=("input", "output"), help="of samples with none")
        reading.add_argument("--encoding", choices=ENCODINGS)
        reading.add_argument("--delimiter", choices=DELIMITERS)

    def handle(self, *args: Any, **options: Any) -> None:
        rules = _read_rules(options["policy"])
        try:
            report = self._score(rules, options)
        except UnreadableCorpus as error:
            message = "\n".join([str(error), *map(_how_to_answer, error.questions)])
            raise CommandError(message, returncode=BAD_INPUT) from None
        except OSError as error:
            raise CommandError(str(error), returncode=BAD_INPUT) from None
        except StreamDiffers as error:
            raise CommandError(str(error), returncode=BELOW_THE_BAR) from None
        failures = list(_failures(report["metrics"], options))
        if options["json"]:
            self.stdout.write(json.dumps({**report, "failures": failures}, indent=2))
        else:
            self.stdout.write(plain_report(report["metrics"], report["corpus"]))
        if failures:
            raise CommandError(" ".join(failures), returncode=BELOW_THE_BAR)

    def _score(self, rules: list[Any], options: dict[str, Any]) -> dict[str, Any]:
        bundled = {f"bundled:{each.slug}": each.path for each in BUNDLED}
        path = bundled.get(options["corpus"], Path(options["corpus"]))
        examiner = Examiner(rules, workspace_id=None)
        board = Scoreboard()
        shown = monotonic()
        with path.open("rb") as file:
            reader = CorpusReader(file, _choices(options))
            for samples in in_batches(reader):
                for sample, result in zip(samples, examiner.examine(samples), strict=True):
                    board.add(sample, result)
                if options["verbosity"] and monotonic() - shown >= PROGRESS_SECONDS:
                    shown = monotonic()
                    self._show_progress(reader)
        if options["verbosity"]:
            self._show_progress(reader)
        return {"corpus": reader.summary(), "metrics": board.metrics(rules)}

    def _show_progress(self, reader: CorpusReader) -> None:
        self.stderr.write(f"Scored {reader.summary()['samples']:,} samples", style_func=str)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _read_rules(path: Path) -> list[Any]:
    try:
        with path.open("rb") as file:
            rules = read_policy(file.read(MAX_FILE_BYTES + 1), path.name)["rules"]
        parsed = parse_rules(rules)
    except (OSError, Invalid, InvalidRules) as error:
        raise CommandError(f"{path}: {error}", returncode=BAD_INPUT) from None
    for index, rule in enumerate(parsed):
        if calls_out(rule):
            raise CommandError(
                f"{path}: {rule.name(index)} calls a model or a webhook, which needs a server. "
                "Disable it in this file, or start the run through the API.",
                returncode=BAD_INPUT,
            )
    return list(rules)


def _choices(options: dict[str, Any]) -> Choices:
    given = {each.name: options[each.name] for each in fields(Choices) if options[each.name]}
    given["labels"] = dict(options["labels"] or ())
    return Choices(**given)


def _how_to_answer(question: Question) -> str:
    answers = "|".join(question.options)
    if question.choice == "labels":
        return f"  {question.prompt} --label={question.label}={answers}"
    return f"  {question.prompt} {_flag(question.choice)} {answers}"


def _failures(metrics: dict[str, Any], options: dict[str, Any]) -> Iterator[str]:
    if metrics["errors"]:
        yield f"Samples that could not be screened: {metrics['errors']:,}."
    for bar in BARS:
        side, _, name = bar.partition("_")
        limit, value = options[bar], metrics[name]
        if limit is None:
            continue
        if value is None:
            yield f"{name} is undefined on this corpus, so {_flag(bar)} is not met."
        elif value < limit if side == "min" else value > limit:
            yield f"{name} is {value:.6g}, which does not meet {_flag(bar)} {limit:g}."
