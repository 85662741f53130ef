import sys
import unicodedata
from random import Random

import pytest
import regex

from guardrails.engine.folding import fold, fold_caseless
from guardrails.engine.view import CASELESS, PLAIN, View


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("４１ａ＠", "41a@"),
        ("٤۴४๔𝟒", "44444"),
        ("\u00a0\u202f\u3000", "   "),
        ("\u2010\u2011\u2013\u2212", "----"),
        ("4\u200b\u200f\u00ad\ufe0f\U000e0041\u20661", "41"),
        ("Éß—ー²\ud800", "Éß—ー²\ud800"),
    ],
)
def test_fold(text, folded):
    assert fold(text) == folded
    assert fold(text * 100) == folded * 100


@pytest.mark.parametrize("folding", [fold, fold_caseless])
def test_every_code_point_folds_alike_alone_and_in_a_long_text(folding):
    codes = range(sys.maxunicode + 1)
    skipped = ("Cn", "Co", "Lo")
    characters = [chr(code) for code in codes if unicodedata.category(chr(code)) not in skipped]
    characters += "한ﷺｶガ\u3164\uf900\U0002f800"
    Random(1).shuffle(characters)
    for start in range(0, len(characters), 40):
        text = "Some Text ".join(characters[start : start + 40])
        folded = folding(text)
        assert folded == "".join(map(folding, text))
        assert folding(folded) == folded


def test_every_digit_of_every_script_folds():
    digits = "".join(regex.findall(r"\d", "".join(map(chr, range(sys.maxunicode + 1)))))
    assert set(fold(digits)) == set("0123456789")
    assert all(fold(each) == str(int(each)) for each in filter(str.isdecimal, digits))


@pytest.mark.parametrize("folding", [PLAIN, CASELESS])
def test_a_view_leads_back_to_the_original(folding):
    random = Random(2)
    view, origins, length = View(folding), [], 0
    for _ in range(300):
        chunk = "".join(random.choices("ab한é\u200b\u200bßａ", k=random.randint(0, 5)))
        view.extend(chunk)
        for character in chunk:
            origins += [length] * len(folding.apply(character))
            length += 1
        forgotten = random.randint(0, len(origins) // 2)
        view.forget(forgotten)
        del origins[:forgotten]
        assert list(map(view.origin, range(len(view.text) + 1))) == [*origins, length]
