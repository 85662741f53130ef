"""Whether the words round a number say that it is a phone number.

A phone number has no check digit, so these cues are read more strictly than others: `mobile users
1200000` and `the call took 1234567 ns` have a cue word nearby, and it is about something else.
"""

import re

from regex import Match

from guardrails.engine.entities.cues import Cue, continues_list, is_naming, is_unclaimed
from guardrails.engine.entities.edges import text_before
from guardrails.engine.tables import Tables

PHONE_WORDS = Cue("""
    phone | phones | phonenum* | phoneno | telephone* | cellphone | tel | ph: | ph. | mob | mobile
    | cell | fax | landline | hotline | helpline | whatsapp | viber | msisdn | caller id | callerid
    | callback number | wa.me | contact number | contact no | my number | your number | his number
    | her number | our number | their number | new number | direct line | téléphone* | tél
    | portable | mon numéro | telefon* | handy* | mobil | mobilnummer | rufnummer | festnetz*
    | faxnummer | telefax | meine nummer | teléfono* | móvil | movil | celular | tfno | tlf
    | mi número | cellulare | mio numero | telemóvel | fone | meu número | telefoon* | mobiel* | gsm
    | mijn nummer | puhelin* | telepon | no hp | nomor hp | điện thoại | sđt | ☎ | 📞 | 📱 | телефон
    | тел. | тел: | моб. | мой номер | τηλ | 电话 | 電話 | 手机 | 手機 | 座机 | 传真 | 我的号码
    | 联系方式 | 携帯 | 連絡先 | 전화 | 휴대폰 | 핸드폰 | 연락처 | هاتف | جوال | موبايل | رقمي
    | تلفن | واتساب | טלפון | נייד | โทร | मेरा नंबर | फ़ोन | फोन | मोबाइल
""")
_VERBS = Cue("""
    call | calls | called | calling | ring | dial | text | texted | sms | message | messages
    | contact | contacted | reach me | reach us | reach him | reach her | reach them | be reached
    | reachable | answering | desk | office | home | work | appel* | rappel* | joindre | joignable
    | contactez | anruf* | ruf | rufen | erreich* | llam* | llám* | contacta* | chiam* | contatt*
    | ligue | ligar | liga | bel | bereik* | zadzwoń | звони | 拨打 | 致电 | 联系 | 聯絡 | 連絡
    | 연락 | اتصل | تماس
""")
_LABELS_AFTER = frozenset(
    {
        *("phone", "tel", "mobile", "cell", "fax", "office", "home", "work"),
        *("is my phone", "is my mobile", "is my cell", "is my number"),
    }
)

_CLAUSE = r"(?:[^,;!.|\n]|(?<=\b[dm][rs])\.|(?<=\bmrs)\.)*"
_MARK = r"[ \t\n:=\"'`*(\[]"
_PUNCTUATION = f"{_MARK}*"
_PREPOSITIONS = "at|on|to|via|au|sur|unter|an|al|allo|para|no|op|pod|по|номеру|على|الرقم"
_COPULAS = (
    r"is|was|are|be|it's|as|changed from|in(?= \()|like(?= ')|est|le|ist|lautet|es|el|è|il|é|o|är"
    "|er|adalah|là"
)
# One clause that leads up to the number, or a few words of a script that has no spaces to go by.
_LEADS_TO_NUMBER = re.compile(
    rf"{_CLAUSE}(?:\b(?:{_PREPOSITIONS}|{_COPULAS})\b|:){_PUNCTUATION}"
    rf"|[^a-z0-9。,]{{0,14}}|[^a-z]{{0,3}}[12][^a-z0-9]{{1,5}}|[^a-z]*\b(?:value|number)\W*"
)
_POINTS_TO_NUMBER = re.compile(
    rf"{_CLAUSE}\b(?:{_PREPOSITIONS})\b{_PUNCTUATION}|[\u0400-\uffff]{{1,4}}:? ?"
)
_OBJECTS = "me|us|him|her|them|back|le|el|il"
_DIRECT_OBJECT = re.compile(rf"(?: (?:{_OBJECTS}))*{_PUNCTUATION}")
# The cue is a column's name, in a layout too loose to count columns in, and this is the first row.
_FIRST_ROW = re.compile(r"[^:=]*(?:\n|values)[^:=]*[|,\t(] ?[\"']?")
# The cue is in a question, and this is the answer.
_ANSWER = re.compile(r"[^.?\n]*\?\s+(?:\w+: )?(?:\w+, )?(?:it's |it is )?")
_MARKUP = re.compile(r"</?(?:[abip]|br|d[dt]|div|em|label|span|strong|t[dh])\b[^<>]*>|&nbsp;")
# A volume and pages of the journal Cell.
_CITATION = re.compile(r"\.? 1?\d\d(?: ?\(\d+\))?[:,] ?\d{3,4}-\d{3,4}")
# An initial, as in a signature.
_INITIAL = re.compile(r"(?:^|[\n|] ?|  )[TMPF]: ?$")
# Too long or short for its country, as a mistyped number is, but nothing else is written so.
_GROUPED_AFTER_PLUS = re.compile(r"(?=.*(?:[(-]|\d{4}))\+\d{1,3}(?:[ ()-]{1,2}\d{2,}){2,}")
_QUANTITY = re.compile(r"1[4-9]\d{8}(?:\d{3})?|.*000|(?:19|20)\d\d ?- ?(?:19|20)\d\d|\d+\.\d+")

# Triggers for what may count besides `PHONE_WORDS`: a verb, a label after the number, an initial.
_ASCII_PREPOSITIONS = "|".join(filter(str.isascii, _PREPOSITIONS.split("|")))
_AFTER_VERB = (
    rf"(?:[ _-](?i:{_OBJECTS}))*|(?:[^,;!|\n]*[^a-z])?(?i:{_ASCII_PREPOSITIONS})"
    r"|[^,;!|\n]*[\x80-\xff]"
)
HINTS = (
    _VERBS.trigger_before(rf"(?:{_AFTER_VERB})(?:{_MARK}|[_-])*[0-9(+]"),
    rf"[0-9][ (-]{{0,2}}(?i:{'|'.join(sorted(_LABELS_AFTER))})",
    r"[TMPF]:\s*[0-9(+]",
)


# How strongly words point to a number.
_NONE = 0
_WEAK = 1  # `call 4155550132`, a column's name, a label after the number
_FAIR = 2  # `call me at 5550132`
_STRONG = 3  # `phone: 5550132`


def strength_before(match: Match[str], tables: Tables) -> int:
    strength, before = _NONE, text_before(match)
    gap = PHONE_WORDS.gap_in(before)
    if gap is not None and is_unclaimed(gap):
        if _CITATION.fullmatch(gap + match[0]):
            return _NONE
        if is_naming(gap) or continues_list(gap) or _LEADS_TO_NUMBER.fullmatch(gap):
            return _STRONG
        is_loose = any(each.fullmatch(gap) for each in (_FIRST_ROW, _ANSWER, _DIRECT_OBJECT))
        if is_loose or is_naming(_MARKUP.sub("", gap)):
            strength = _WEAK
    elif ":" in before[-2:] and _INITIAL.search(before):
        strength = _WEAK
    if PHONE_WORDS.heads(match, tables):
        return _STRONG
    gap = _VERBS.gap_in(before)
    if gap is not None and is_unclaimed(gap):
        if _POINTS_TO_NUMBER.fullmatch(gap):
            return _FAIR
        if _DIRECT_OBJECT.fullmatch(gap):
            return _WEAK
    return strength


def strength_after(word: str) -> int:
    return _WEAK if word in _LABELS_AFTER else _NONE


def is_enough(strength: int, number: str) -> bool:
    """The more a number looks like a timestamp, an amount or a count, the more cue it needs."""
    if strength == _STRONG or (number[0] == "+" and _GROUPED_AFTER_PLUS.fullmatch(number)):
        return True
    if strength == _NONE or _QUANTITY.fullmatch(number):
        return False
    return strength == _FAIR or len(number) >= 10 or not number.isdigit()
