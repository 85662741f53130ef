"""Values in the spellings and surroundings that people write. Commoner ones are listed oftener."""

import re
import string

from stdnum import luhn

# `#` is a digit, `N` one from 2 to 9, `~` a word, `%` a byte, `*` a hex digit, `!` a check digit.
SHARED = {
    "email": "~.~@gmail.com|~##@yahoo.com|~@~.com|~_~@outlook.com"
    "|~.~@~.co.uk|~+~@~.io|~@mail.~.edu",
    "card": "4### #### #### ###!|4##############!|52##-####-####-###!|54## #### #### ###!"
    "|37## ###### ####!|6011###########!",
    "ssn": "2##-N#-N###|4##-N#-N###|5##-N#-N###|3## N# N###",
    "ip": "192.168.%.%|10.%.%.%|N#.%.%.%|1N#.%.%.%|172.16.%.%|2a0*:****:***::***",
}
PHONES = {
    "English": "(N1N) N##-####|N0N-N##-####|N1N-N##-####|N0N.N##.####|+1 N1N N##-####|+1N0NN######"
    "|+44 20 7### ####|07N## ######|+91 9#### #####",
    "accented Latin": "06 ## ## ## ##|01.N#.##.##.##|+33 6 ## ## ## ##|+49 30 N######|017# N######"
    "|030/N######|+48 60# ### ###|+84 91 ### ####",
    "Chinese and Japanese": "13#########|18#-####-####|+86 13# #### ####|010-N#######"
    "|090-####-####|03-N###-####|+81 90-####-####",
}
ENTITIES = ["email"] * 7 + ["phone"] * 6 + ["ip"] * 3 + ["card"] * 3 + ["ssn"]
LABELS = {
    "English": {
        "email": "Email: |my email is |write to |cc ",
        "phone": "Phone: |call me on |my number is |Tel. ",
        "card": "Card number: |my card is |charged to |Visa ",
        "ssn": "SSN: |my social security number is ",
        "ip": "IP: |from |the server at |host=",
    },
    "accented Latin": {
        "email": "E-Mail: |écrivez à |mój adres to ",
        "phone": "Tél. : |Telefon: |erreichbar unter |joignable au ",
        "card": "carte n° |Kreditkarte: |numer karty ",
        "ssn": "SSN : |numéro américain ",
        "ip": "adresse IP |vom Server |z adresu ",
    },
    "Chinese and Japanese": {
        "email": "邮箱：|请发到|メールは",
        "phone": "电话：|我的手机号是|電話番号は|TEL：",
        "card": "卡号：|信用卡|カード番号は",
        "ssn": "社会安全号码：|SSNは",
        "ip": "IP地址是|服务器|接続元は",
    },
}
SPACED = ["{} ", "{} ", "{}, ", "{}. ", "{}. ", "{}\n", "({}) ", "**{}** "]
UNSPACED = ["{}，", "{}。", "{}、", "（{}）", " {} ", "{}\n"]
FIELDS = ['"{entity}": "{value}", ', "{entity}={value} ", "| {value} | ", "`{value}` "]
SYLLABLES = "an|ber|chi|da|el|fo|gu|han|is|jo|ka|li|mar|no|ol|pe|ra|son|ta|vi|wen"


def mention(script, random):
    """What comes before a value, the value, and what follows: a label, a field or punctuation."""
    entity = random.choice(ENTITIES)
    value = fill(one_of(PHONES[script] if entity == "phone" else SHARED[entity], random), random)
    kind = random.random()
    if kind < 0.15:
        before, after = random.choice(FIELDS).replace("{entity}", entity).split("{value}")
        return before, value, after
    label = one_of(LABELS[script][entity], random) if kind < 0.75 else ""
    marks = UNSPACED if script == "Chinese and Japanese" else SPACED
    before, after = random.choice(marks).split("{}")
    return before + label, value, after


def one_of(choices, random):
    return random.choice(choices.split("|"))


def fill(template, random):
    symbols = {
        "#": lambda: random.choice(string.digits),
        "N": lambda: random.choice("23456789"),
        "~": lambda: "".join(random.choices(SYLLABLES.split("|"), k=random.randint(2, 3))),
        "%": lambda: str(random.randint(1, 254)),
        "*": lambda: random.choice("0123456789abcdef"),
    }
    value = "".join(symbols[each]() if each in symbols else each for each in template)
    return value.replace("!", luhn.calc_check_digit(re.sub(r"\D", "", value)))
