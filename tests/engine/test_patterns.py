"""The tokenizer, the twins and the literal pre-filter, held to `regex` itself."""

import re
import sys
from random import Random

import pytest
import regex

from guardrails.engine import implied
from guardrails.engine.pattern import compile_pattern
from guardrails.engine.syntax import PatternError, parse
from guardrails.engine.twins import spell
from tests.engine import generate
from tests.engine.support import assert_all_agree, rule

SCRAPS = [
    *"ab1 -\n#()[]{}|*+?^$.,:=!<>\\iP",
    *["(?", "(?x)", "(?i)", "(?:", "(?<", "[^", "[:", ":]", "[:alpha:]", "{1,2}", "{2}", "{,}"],
    *[r"\b", r"\d", r"\x4", r"\0", r"\1", r"\p{L}", r"\N", r"\]", r"\ ", "ab"],
]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (r"(a)\1", "back-reference"),
        (r"(?P<n>a)(?P=n)", "back-reference"),
        (r"(a)\g<1>", "back-reference"),
        (r"a\Kb", r"\K is not"),
        (r"\Ga", r"\G is not"),
        (r"a\M", r"\M is not"),
        (r"\X", r"\X is not"),
        ("a\\", "backslash ends"),
        ("(?r)a", "flags other than"),
        ("(?V1)a", "flags other than"),
        ("(?f:a)", "flags other than"),
        ("a(?i)b", "flags go at the very start"),
        ("a{e<=1}", "a { that is not a count"),
        ("{a}", "a { that is not a count"),
        ("(?<=a(?=b))b", "inside a look-behind"),
        ("(?<=a$)\n", "inside a look-behind"),
        ("(?<=a+)b", "must be bounded"),
        ("a*", "empty text"),
        ("a|", "empty text"),
        (r"\b", "empty text"),
        ("(?:a{1000}){1000}", "counts multiply"),
        ("(" * 15 + "a" + ")+" * 15, "counts multiply"),
        ("(" * 500 + "a" + ")" * 500, "nested more than"),
        ("(a)?(?(1)b|c)", "conditional"),
        ("(?|a|b)", "branch reset"),
        ("a(?R)?", "recursion"),
        ("a(*SKIP)b", "backtracking verb"),
        ("a(?#note)", "inline comment"),
        ("(a", "never closed"),
        ("[a", "never closed"),
        ("a)", "closes nothing"),
        ("+a", "nothing to repeat"),
        (r"a\b+", "cannot be repeated"),
        ("a{3,2}", "min repeat greater than max"),
        ("[z-a]", "bad character range"),
        (r"\p{Nonsense}", "unknown property"),
        (r"\p{nv=inf}", "names no single character"),
        (r"\N{LATIN SMALL LETTER R WITH TILDE}", "names no single character"),
    ],
)
def test_a_pattern_outside_the_subset_is_refused_by_name(source, reason):
    with pytest.raises(PatternError, match=re.escape(reason)):
        compile_pattern(source)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"sk-[a-z]{4,}", "sk-abcdef sk-abc sk-abcd"),
        (r"abcd|bc", "abc abcd"),
        (r"a.*?z", "a..z a.z.z"),
        (r"end$", "end\nend\n"),
        (r"(?m)^end$", "end\nbend\nend"),
        (r"(?>ab|a)b", "ab abb"),
        (r"a++b", "aaa aab"),
        (r"\d+(?! dollars)", "12 dollars 34 doll"),
        (r"(?<=password=)\S+", "a password=hunter2 word=x"),
        (r"(?<!\bno )way", "no way, piano way"),
        (r"\p{Han}+|[[:upper:]]{2}", "a漢字b ABC"),
        ("(?x) a \\  b  # a comment\n + ?", "a bb"),
        (r"(?i)kiss", "\u212aI\u017fs K\u0130SS"),
    ],
)
def test_patterns_that_defeat_partial_matching(source, text):
    assert regex.search(source, text)
    assert_all_agree([rule("regex", pattern=source)], text, [text, [text]])


def test_generated_patterns_stream_as_regex_matches_them():
    random = Random(1)
    for _ in range(500):
        rules = [rule("regex", pattern=generate.pattern(random))]
        for text in [generate.text(random) for _ in range(4)]:
            assert_all_agree(rules, text, [text])


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_scraps_of_syntax_are_refused_or_read_as_regex_reads_them():
    random = Random(2)
    accepted = 0
    for _ in range(12_000):
        source = "".join(random.choices(SCRAPS, k=random.randint(1, 7)))
        try:
            pattern = compile_pattern(source)
        except PatternError:
            continue
        accepted += 1
        text = source + generate.text(random) + source.replace("\\", "")
        respelled = [match.span() for match in regex.finditer(spell(pattern.tree), text)]
        assert respelled == [match.span() for match in regex.finditer(source, text)], source
    assert accepted > 1000


@pytest.mark.parametrize(
    ("source", "literals"),
    [
        (r"Ignore (?:all )?previous", {b"previous"}),
        (r"(?:secret|token)\s*=", {b"secret", b"token"}),
        (r"secret|\d+", set()),
        (r"(?:secret)?\d", set()),
        (r"(?!secret)\w", set()),
        (r"a\.b.c", {b"a.b"}),
    ],
)
def test_required_literals(source, literals):
    assert implied.required_literals(parse(source)) == literals


def test_the_pre_filter_knows_every_character_that_can_stand_for_an_ascii_one():
    beyond_ascii = "".join(map(chr, range(128, sys.maxunicode + 1)))
    for character in regex.findall(r"(?i)[\x00-\x7f]", beyond_ascii):
        assert implied.haystack(character) is None
