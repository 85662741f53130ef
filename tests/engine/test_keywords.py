import string
import unicodedata

import pytest

from guardrails.engine import folding
from tests.engine.support import assert_all_agree, cut_every, policy, rule, sanitized


def masked(text, *keywords, **fields):
    return sanitized(policy(rule("keyword", keywords=keywords, mask_with="#", **fields)), text)


@pytest.mark.parametrize(
    ("keywords", "text", "expected"),
    [
        (["secret"], "TopSECRETs", "Top#s"),
        (["a.b*"], "axb a.b*", "axb #"),
        (["ab", "abcd"], "abcd abc", "# #c"),
        (["ab", "bc"], "abc abbc", "# ##"),
        (["secret"], "ｓｅｃ\u200bｒｅｔ\u200b!", "#\u200b!"),
        (["top secret"], "top\u00a0secret", "#"),
        (["straße"], "STRASSE Straße", "# #"),
        (["istanbul", "kırmızı"], "İSTANBUL KIRMIZI", "# #"),
        (["οδός"], "ΟΔΌΣ", "#"),
        (["l'été"], "L’ÉTÉ", "#"),
        (["ガス"], "ｶﾞｽ", "#"),
        (["하"], "한국 하나", "한국 #나"),
        (["राम"], "रामों", "#ों"),
    ],
)
def test_keywords(keywords, text, expected):
    assert masked(text, *keywords) == expected


@pytest.mark.parametrize("keyword_form", ["NFC", "NFD"])
@pytest.mark.parametrize("text_form", ["NFC", "NFD"])
def test_accents_match_composed_or_decomposed(keyword_form, text_form):
    text = unicodedata.normalize(text_form, "un CAFÉ, cafe")
    assert masked(text, unicodedata.normalize(keyword_form, "café")) == "un #, cafe"
    assert masked(text, "cafe") == text.replace("cafe", "#")


@pytest.mark.parametrize(
    ("keyword", "text", "expected"),
    [
        ("cat", "cat, cats, bobcat, cat_1 (cat) écat", "#, cats, bobcat, cat_1 (#) écat"),
        ("cat", "这是cat吗 cat은", "这是#吗 #은"),
        ("cat", r'"a\ncat\u0022cat"', r'"a\n#\u0022#"'),
        ("acme", "Acme™", "#™"),
        ("c++", "c++17 abc++", "#17 abc++"),
        ("机密", "这是机密文件", "这是#文件"),
        ("кот", "кот котик", "# котик"),
    ],
)
def test_whole_word(keyword, text, expected):
    assert masked(text, keyword, whole_word=True) == expected


def test_a_keyword_inside_an_allowed_phrase_does_not_count():
    text = "Secret Santa has a secret sant"
    assert masked(text, "secret", allow=["secret santa"]) == "Secret Santa has a # sant"


@pytest.mark.parametrize(
    "keywords",
    [
        [f"user{number}@acme.com" for number in range(40)],
        ["한" * 256, "x" + "한" * 255],
        ["(a\\", "[b$"],
    ],
    ids=["a crowd that ends alike", "the longest", "marks of patterns"],
)
def test_keywords_that_are_looked_for_by_their_ending(keywords):
    first, last = keywords[0], keywords[-1]
    text = f"{first}{last} y{first[1:]} {'é ' * 300}{last}"
    rules = [rule("keyword", keywords=keywords, mask_with="#")]
    assert policy(*rules).screen(text, "input").sanitized == f"## y{first[1:]} {'é ' * 300}#"
    assert_all_agree(rules, text, [cut_every(text, 7)])


@pytest.mark.parametrize(
    "more",
    [[], [*string.punctuation, " ¤"], ["e\u0301", "ж", "か\u3099", "\u0323"], ["하", "\ufffd"]],
)
def test_no_spelling_of_a_keyword_escapes_the_quick_look(more):
    """A stream takes no quick look, so it tells what a whole text must give."""
    letters = [*string.ascii_lowercase, *string.digits, *more]
    keywords = [word for letter in letters for word in (f"¤{letter}", f"{letter}¤")]
    screening, changed = policy(rule("keyword", keywords=keywords)), 0
    for character in [*folding._caseless_forms(), "하", "한", "\ud800"]:
        text = f"a long enough text: ¤{character}¤"
        whole, stream = screening.screen(text, "output").sanitized, screening.stream()
        assert whole == stream.feed(text) + stream.close(), character
        changed += whole != text
    assert changed > 1000
