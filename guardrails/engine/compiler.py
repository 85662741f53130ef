"""Compiles rules to finders."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from guardrails.engine.allow import AllowList
from guardrails.engine.built_ins import BuiltInFinder, detector_set
from guardrails.engine.entities import ENTITIES
from guardrails.engine.finder import Finder, Search, Target
from guardrails.engine.folding import compile_searches
from guardrails.engine.keywords import KeywordFinder, compile_keywords
from guardrails.engine.length import LengthFinder
from guardrails.engine.pattern import compile_pattern
from guardrails.engine.rules import KeywordRule, LocalRule, MaxCharsRule, PiiRule, RegexRule, Rule
from guardrails.engine.user_patterns import UserPatternFinder, passes_luhn
from guardrails.engine.verdict import Passage

_ACTING = {"input": ("block", "mask", "spotlight", "annotate"), "output": ("block", "mask")}


class Compiler:
    """Does the costly work once, so that assembling the finders for a setting is quick."""

    def __init__(self, rules: Sequence[Rule], monitor: bool) -> None:
        self._monitor = monitor
        self._rules = {
            index: rule
            for index, rule in enumerate(rules)
            if rule.enabled and isinstance(rule, LocalRule)
        }
        self._keywords = {
            index: compile_keywords(rule.keywords, rule.allow, rule.whole_word)
            for index, rule in self._rules.items()
            if isinstance(rule, KeywordRule)
        }
        self._allowed = {
            index: AllowList(rule.allow)
            for index, rule in self._rules.items()
            if isinstance(rule, RegexRule | PiiRule) and rule.allow
        }
        self._entities = frozenset(
            name for rule in self._rules.values() for name in _built_in(rule)
        )

    def prepare(self) -> None:
        compile_searches(caseless=bool(self._keywords or self._allowed))
        for keywords in self._keywords.values():
            keywords.prepare()
        if self._entities:
            detector_set(self._entities).cues.prepare()

    def targets(self, passage: Passage, stage: str) -> list[Target]:
        """What the rules do in passages of this one's kind."""
        return [
            Target(
                rule=index,
                entity=entity,
                action=action,
                enforced=(enforced := rule.mode == "enforce" and not self._monitor),
                acts=enforced and action in _ACTING[stage],
                mask=mask,
                vague=entity in ENTITIES and ENTITIES[entity].vague,
                whole=rule.spotlight_whole,
                exemptions=tuple(self._exemptions(index, rule, entity)),
            )
            for index, rule in self._rules.items()
            for entity, mask in _masks(rule).items()
            if (action := rule.action_for(passage, stage, entity))
        ]

    def finders(self, targets: Sequence[Target]) -> list[Finder]:
        finders: list[Finder] = []
        searches: list[Search] = []
        built_in: dict[str, list[Target]] = defaultdict(list)
        for target in targets:
            match rule := self._rules[target.rule]:
                case KeywordRule():
                    finders.append(KeywordFinder(self._keywords[target.rule], target))
                case MaxCharsRule():
                    finders.append(LengthFinder(rule.max_chars, target))
                case RegexRule():
                    pattern = compile_pattern(rule.pattern, rule.ignore_case)
                    searches.append(Search(pattern, None, (target,)))
                case PiiRule() if target.entity in ENTITIES:
                    built_in[target.entity].append(target)
                case PiiRule():
                    searches.append(_custom_search(rule, target))
        if searches:
            finders.append(UserPatternFinder(searches))
        if built_in:
            finders.append(BuiltInFinder(detector_set(self._entities), built_in))
        return finders

    def _exemptions(
        self, index: int, rule: LocalRule, entity: str
    ) -> Iterator[Callable[[str], bool]]:
        if index in self._allowed:
            yield self._allowed[index].allows
        is_reserved = ENTITIES[entity].is_reserved if entity in ENTITIES else None
        if is_reserved and isinstance(rule, PiiRule) and rule.ignore_reserved:
            yield is_reserved


def _built_in(rule: LocalRule) -> list[str]:
    return [name for name in rule.entities if name in ENTITIES] if isinstance(rule, PiiRule) else []


def _masks(rule: LocalRule) -> dict[str, str]:
    """Each entity that the rule reports, and its mask."""
    match rule:
        case MaxCharsRule():
            return {rule.type: ""}
        case KeywordRule() | RegexRule():
            return {rule.type: rule.mask_with}
        case PiiRule():
            chosen = dict.fromkeys(_built_in(rule)) | {
                custom.name: custom.mask_with for custom in rule.custom_entities
            }
            return {
                name: f"[{name.upper()}]" if mask is None else mask for name, mask in chosen.items()
            }


def _custom_search(rule: PiiRule, target: Target) -> Search:
    custom = next(each for each in rule.custom_entities if each.name == target.entity)
    validate = passes_luhn if custom.checksum else None
    return Search(compile_pattern(custom.pattern, False), validate, (target,))
