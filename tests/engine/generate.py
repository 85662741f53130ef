"""Random patterns and texts, from any source of randomness."""

import re
import string
from functools import cache

from stdnum import luhn

from guardrails.engine.pattern import compile_atom, compile_pattern
from guardrails.engine.syntax import Atom, Group, Look, PatternError, Repeat

ATOMS = [
    *"aaabbcA1 -é",
    *[".", r"\d", r"\w", r"\W", r"\s", r"\S", r"\n", r"\x61", r"\.", r"\p{Lu}", r"\PL"],
    *["[ab]", "[^a]", "[]a]", "[a-c1]", r"[^\W\d]", "[[:alpha:]]"],
]
ANCHORS = ["^", "$", r"\b", r"\b", r"\B", r"\A", r"\Z"]
COUNTS = ["*", "+", "+", "?", "{2}", "{1,3}", "{2,}", "{,2}", "{0}", "{3,12}"]
GROUPS = ["(", "(?:", "(?:", "(?>", "(?P<name>", "(?i:", "(?s:", "(?m:", "(?-i:", "(?x:"]
LOOKS = ["(?=", "(?!", "(?<=", "(?<!"]
FLAGS = ["", "", "", "", "(?i)", "(?m)", "(?s)", "(?x)", "(?ims)"]
LETTERS = "aaaabbbcAB11 -.\n\né"


def pattern(random):
    """A pattern that the engine accepts."""
    for _ in range(20):
        source = random.choice(FLAGS) + _alternatives(random, depth=2)
        try:
            compile_pattern(source)
        except PatternError:
            continue
        return source
    return "a"


def text(random, longest=16):
    return "".join(random.choices(LETTERS, k=random.randint(0, longest)))


def _alternatives(random, depth):
    branches = range(random.choice([1, 1, 1, 2, 3]))
    return "|".join(
        "".join(_item(random, depth) for _ in range(random.randint(1, 3))) for _ in branches
    )


def _item(random, depth):
    kind = random.randrange(10 if depth else 7)
    if kind == 6:
        return random.choice(ANCHORS)
    if kind == 9:
        return f"{random.choice(LOOKS)}{_alternatives(random, depth - 1)})"
    item = random.choice(ATOMS)
    if kind > 6:
        item = f"{random.choice(GROUPS)}{_alternatives(random, depth - 1)})"
    if random.randrange(5) < 2:
        item += random.choice(COUNTS) + random.choice(["", "", "?", "+"])
    return item


# In a template, # is a digit, ^ a capital, ~ a letter or digit and * a hex digit. A number that
# ends in ! gets a Luhn check digit.
VALUES = """
    4##############! | 4### #### #### ###! | 55##-####-####-###! | 37## ###### ####!
    | ###########! | 4008 4111 1111 1111 1111 | 2##-##-#### | 2## ## #### | #########
    | (41#) 555-#### | 21#.555.#### | +1 41# 555 #### | +44 20 79## #### | 06 ## ## ## ##
    | 090-####-#### | 030/####### | 13######### | +33 (0)6 ## ## ## ## x## | %2B4917########
    | %2B44%2020%2079##%20#### | =4###+####+####+###! | (41#)&nbsp;555-#### | 030\\/#######
    | 06 ## ## ## ## / 01 ## ## ## ## | +49 30 ###### 0151 #### #### | +44  20 79## ####
    | 0049 30 ####### | ###-#### | ######## | 1#.#.##.1## | 2001:db8::**** | ::1
    | fe80::**:****%eth0 | ****:*:**:***:****:*:*:* | 1.2.3.4.5 | **:**:**:**:**:**
    | ****.****.**** | ************ | ~~~~.~~@example.com | é~~+x@~~~.co.uk | o'~~%40example.org
    | a@b | DE89 3704 0044 0532 0130 00 | GB82WEST12345698765432
    | 1BvBMSEYstWetqTFn5Au4m4GFg7xJaNVN2 | bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4
    | AKIA^^^^^^^^^^^^^^^^ | sk-proj-<40> | sk-<48> | sk-ant-api03-<95> | sk-hb-<43> | ghp_<36>
    | glpat-<20> | xoxb-############-############-<24> | sk_live_<24> | hf_<34> | npm_<36>
    | AIza<35> | eyJhbGciOiJIUzI1NiJ9.eyJ<21>.<43> | Authorization: Bearer <32>
    | DB_PASSWORD=<14> | "api_key": "<24>" | postgres://app:<12>@db.internal/app
    | aws_secret_access_key = <40> | r&d@acme.com.pdf | jo=acme.com@<6>.org | amqp://a:<3>@b/<3>@db
    | Cookie: sid=<24> | a=b; _shop_session=<24> | user: jo pass: <8> | pw=<5>7 | Passwort : <7>1
    | 密码：<7>1 | 密码是<7>1 | пароль - <3>#<4> | password to <7>1 | Pwd={<3>;<4>} | token <30>
    | a:<3>@<3>@tcp(db) | sqlplus a/<6>@db | https://<34>@a.io | x://a:1/<3>@b.io/<2>@c:1
    | CPF39053344705 | setPassword("<7>1") | Authorization: <24> | password=)<4>(<4>
    | -----BEGIN PRIVATE KEY-----\n<64>\n<64>\n-----END PRIVATE KEY-----
    | -----BEGIN RSA PRIVATE KEY-----\n<64> | AB 12 34 56 C | 943 476 5919
    | 1 84 12 76 451 089 46 | RSSMRA85T10A562S | 12345678Z | X1234567L | 111222333 | 44051401359
    | 529.982.247-25 | 046 454 286 | 2341 2341 2346 | 1234 5678 9018 | 900101-1234568
    | 11010519491231002X | 912-7#-#### | 1234567893 | ABCPE1234F | 2024-0#-1#
"""
GLUE = [
    *" " * 8,
    *"\n,.:-/()\"'=_1aZ，号é\udc00\u200b\u00a0",
    *["", ", ", ". ", r"\n", r"\u0022", "%20", "\x1b[0m", " and then some more words "],
    *[" card ", " phone: ", " call me on ", " SSN ", " ip ", " MAC ", " order ", " version "],
    *[
        " NHS ",
        " NPI ",
        " BSN ",
        " SIN ",
        " PESEL ",
        " Aadhaar ",
        "マイナンバー",
        "电话",
        " password=",
    ],
]
_SYMBOLS = {
    "#": string.digits,
    "^": string.ascii_uppercase,
    "~": string.ascii_letters + string.digits,
    "*": "0123456789abcdef",
}
_RESPELLINGS = [
    str.maketrans(string.digits, "０１２３４５６７８９"),
    str.maketrans(string.digits, "٠١٢٣٤٥٦٧٨٩"),
    str.maketrans({" ": "\u00a0", "-": "\u2011", "1": "1\u200b"}),
    str.maketrans({" ": "", "-": ""}),
    str.maketrans({" ": "-", "-": " "}),
    str.maketrans({" ": ".", "-": " - "}),
]


def value_rich_text(random, values=4):
    pieces = []
    for _ in range(random.randint(1, values)):
        value = _fill(random, random.choice(VALUES.split("|")).strip())
        if random.randrange(4) == 0:
            value = value.translate(random.choice(_RESPELLINGS))
        if random.randrange(8) == 0:
            index = random.randrange(len(value))
            value = value[:index] + random.choice(GLUE) + value[index + 1 :]
        pieces += *random.choices(GLUE, k=random.randint(0, 2)), value, random.choice(GLUE)
    return "".join(pieces)


def spelled_from(random, node):
    """A text that follows the branches and repeats of a pattern, and so is often a match."""
    match node:
        case Atom():
            return random.choice(random.choice(_spellings(node)))
        case Group(_, branches):
            return "".join(spelled_from(random, each) for each in random.choice(branches))
        case Repeat(body, low, high):
            count = min(low + random.choice([0, 1, 2, 4, 9]), 99 if high is None else high)
            return "".join(spelled_from(random, body) for _ in range(count))
        case Look(body, behind=True, negative=False):
            return spelled_from(random, body) if random.randrange(2) else ""
    return ""


@cache
def _spellings(atom):
    """Groups of characters that the atom matches. Letters and digits are in most."""
    written = atom.source + atom.source.upper()
    pool = string.printable + "éŁİıſ\u212a\x1b\x85\u2028号ー" + written
    matching = "".join(filter(compile_atom(atom).match, pool)) or "?"
    plain = re.sub("[^A-Za-z0-9]", "", matching)
    return [each for each in (matching, plain, plain, re.sub(r"\D", "", plain)) if each]


def escaped_groups(random):
    """Groups of digits with escapes between them, and near them."""
    gaps = [*" -+/()", "%20", "%20", "%2B", "%28", "%29", "&nbsp;", r"\u00a0", r"\/", "+ ", " %20"]
    text = random.choice(["", "?phone=", "?card=", "phone: ", "ssn=", "call me at ", "%2B", "+"])
    for _ in range(random.randint(2, 5)):
        text += _fill(random, random.choice(["0", "4", ""]) + "#" * random.randint(1, 4))
        text += random.choice(gaps)
    return text + random.choice(["", "x1", "pm"])


def digit_groups(random):
    """Short groups of digits, where the spellings of phones, SSNs and addresses meet."""
    usual = random.choice("-. ")
    text = random.choice(["", "phone: ", "phone: ", "tel", "ssn ", "%20", "%20 ", r"\u00e9-"])
    for _ in range(random.randint(2, 5)):
        text += _fill(random, "#" * random.choice([1, 2, 2, 2, 3, 3, 3, 4, 4, 5]))
        text += random.choice([*usual * 12, *"-. /(", ") ", " - "])
    return text[:-1] + random.choice(["", "", ".", " ok", "-"])


def table_text(random, pieces):
    words = ["ssn", "phone", "Ana", "412550187", "412550187", "4155550132", "x" * 30]
    marks = [*',,,,;\n\n\n"""\\ \r(\'n:.│\u200b', ',"', '",', '\\"', "\\n", "\\r", "- "]
    marks += [r"\u2502", r"\u00", "22", '":']
    if random.random() < 0.3:
        marks = [*marks, *["  "] * 12, *["<tr>", "<td>", "<td>"] * 6, "</table>", "<b", "<", ">"]
    return "".join(random.choice(random.choice([words, marks, marks])) for _ in range(pieces))


def _fill(random, template):
    template = re.sub(r"<(\d+)>", lambda count: "~" * int(count[1]), template)
    value = "".join(random.choice(_SYMBOLS.get(symbol, symbol)) for symbol in template)
    if value.endswith("!"):
        return value[:-1] + luhn.calc_check_digit(re.sub(r"\D", "", value))
    return value
