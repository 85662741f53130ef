"""A plain, slow engine: every pattern over the whole text, with no triggers, gate or twins."""

import unicodedata
from typing import NamedTuple

import regex

from guardrails.engine.entities import ENTITIES
from guardrails.engine.folding import fold, fold_caseless
from guardrails.engine.tables import Tables


class Found(NamedTuple):
    start: int
    end: int
    rule: int
    entity: str
    action: str
    mask: str
    vague: bool = False


class Outcome(NamedTuple):
    found: set
    blocked: bool
    # The whole text masked, and what a stream may release of it.
    sanitized: str
    released: str


def screen(rules, text, before=""):
    found, limit = [], len(text)
    for index, rule in enumerate(rules):
        found += _outermost(list(_matches(index, rule, text, before)))
    hidden = [each for each in found if each.action in ("block", "mask")]
    for each in [each for each in hidden if (each.entity, each.action) == ("max_chars", "mask")]:
        limit = min(limit, each.start)
        hidden.remove(each)

    groups = []
    for each in sorted(hidden, key=lambda each: (each.start, -each.end, each.vague, each.mask)):
        if groups and any(each.start < other.end for other in groups[-1]):
            groups[-1].append(each)
        else:
            groups.append([each])
    blocks = [group[0].start for group in groups if any(each.action == "block" for each in group)]

    pieces = list(text)
    for group in groups:
        start, end = group[0].start, max(each.end for each in group)
        pieces[start:end] = [group[0].mask] + [""] * (end - start - 1)
    released = "".join(pieces[: min([limit, *blocks])])
    return Outcome({each[:5] for each in found}, bool(blocks), "".join(pieces[:limit]), released)


def _outermost(found):
    return [
        each
        for each in set(found)
        if not any(
            other != each
            and other.entity == each.entity
            and other.start <= each.start
            and each.end <= other.end
            for other in found
        )
    ]


def _matches(index, rule, text, before):
    kind, action, mask = rule["type"], rule["action"], rule.get("mask_with", "[REDACTED]")
    if kind == "regex":
        flags = regex.IGNORECASE if rule.get("ignore_case") else 0
        for match in regex.finditer(rule["pattern"], text, flags):
            yield Found(*match.span(), index, kind, action, mask)
    elif kind == "keyword":
        for span in _keywords(rule, text):
            yield Found(*span, index, kind, action, mask)
    elif kind == "max_chars":
        if len(text) > rule["max_chars"]:
            yield Found(rule["max_chars"], len(text), index, kind, action, "")
    else:
        for name in rule["entities"]:
            action = rule.get("entity_actions", {}).get(name, rule["action"])
            for start, end in _entities(name, before + text):
                span = max(start - len(before), 0), end - len(before)
                if span[1] > 0:
                    yield Found(
                        *span, index, name, action, f"[{name.upper()}]", ENTITIES[name].vague
                    )


def _folded(text, folding):
    pairs = [(each, index) for index, character in enumerate(text) for each in folding(character)]
    return "".join(each for each, _ in pairs), [index for _, index in pairs]


def _entities(name, text):
    folded, origins = _folded(text, fold)
    for detector in ENTITIES[name].detectors:
        position = 0
        while match := regex.search(detector.pattern, folded, pos=position):
            # New tables read all the text before the candidate in one piece.
            span = detector.validate(match, Tables()) if detector.validate else match.span()
            if span:
                yield origins[span[0]], origins[span[1] - 1] + 1
            position = span[1] if span else match.start() + 1


def _keywords(rule, text):
    folded, origins = _folded(text, fold_caseless)
    allowed = list(_occurrences(rule.get("allow", ()), folded))
    for start, end in _occurrences(rule["keywords"], folded):
        composed = [len(unicodedata.normalize("NFC", folded[start:to])) for to in (end, end + 1)]
        if end < len(folded) and composed[0] == composed[1]:
            continue
        escaped = folded.endswith((r"\n", r"\u0022"), 0, start)
        inside_a_word = (_joined(folded, start) and not escaped) or _joined(folded, end)
        if rule.get("whole_word") and inside_a_word:
            continue
        if not any(first <= start and end <= last for first, last in allowed):
            yield origins[start], origins[end - 1] + 1


def _occurrences(terms, folded):
    for term in map(fold_caseless, terms):
        for start in range(len(folded)):
            if folded.startswith(term, start):
                yield start, start + len(term)


def _joined(text, index):
    """Enough for the generated texts, whose only scripts with spaces are Latin and Hangul."""
    pair = text[max(index - 1, 0) : index + 1]
    return bool(regex.fullmatch(r"\p{Hangul}{2}|[0-9_\p{Latin}\u0301]{2}", pair))
