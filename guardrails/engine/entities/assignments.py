"""Passwords and tokens known by the name or option they are given to. Only the value is masked."""

from guardrails.engine.detector import Detector, Entity
from guardrails.engine.entities.assigned_values import (
    abbreviated,
    after_short_option,
    assigned,
    assigned_in_prose,
    linked,
)
from guardrails.engine.entities.disclosures import DISCLOSURES, FOREIGN_PASSWORD, LATIN_TRIGGER
from guardrails.engine.entities.edges import START
from guardrails.engine.entities.pins import PIN
from guardrails.engine.entities.placeholders import any_secret

_SUFFIX = r"(?:_(?:[0-9]{1,2}|PROD|PRODUCTION|LIVE|STAGING|DEV|TEST|OLD|NEW))?"
_IS = r"(?: (?:for|of|to) [\w .@-]{1,32}?)? is:? "
_OWNER = r"(?<=db|admin|user|smtp|mail|root|ftp|sql|store|key|bind)"
_REPEATED = "(?:[12]|_?confirm(?:ation)?)"
_NAME = (
    rf"(?P<name>(?i:(?P<password>pass(?:word{_REPEATED}?|wd|phrase|code)|(?<![a-z])pwd"
    rf"|(?<!_to|rst|ond|one)_pass|{_OWNER}(?:pass|pwd|_?pw)|requirepass)"
    r"|secret(?:[_-]?key(?:_base)?)?|token|credentials"
    r"|(?:api|app|access|auth|private|shared|signing|encryption|master|license|subscription)"
    r"[_ -]?key|_key|(?<=[?&])key|(?-i:_AUTH|_SALT)))"
    rf"{_SUFFIX}"
)
# Assignments in C, Go, Visual Basic and R, and a comparison.
_BEFORE_LITERAL = r"(?:\[[0-9]{0,3}\] ?=| (?:As )?[Ss]tring =| <-| ===?)"
_OPERATOR = (
    r"(?P<operator>(?:: ?&?[A-Za-z][\w\[\]]{1,15}(?: \| None)? ?="
    rf"|{_BEFORE_LITERAL}) ?(?=\\?[\"'])"
    r"|(?:\\?[\"']|\*\*)?\]?[ \t]{0,32}(?::=|=>|:\*\*(?= )|[:=])[ \t]{0,32}"
    rf"(?:[bru](?=\\?[\"']))?|{_IS})"
)
# After a quote, these marks mostly mean that it closed a string. A generated value may start so.
_MARK = r"[,;:=)\]}+>|]"
_FIRST = rf"(?:(?!\s|{_MARK})|(?P<odd_start>(?={_MARK}[^\s\"'\\]{{9,64}}+\\?[\"'])))"
_BARE_FIRST = rf"(?:(?!\s|{_MARK})|(?P<odd_start>(?=\+[A-Za-z0-9+/]{{15}})))"
_PLAIN = r"[^\"\\\n]"
# An escape, or a quote that cannot be the closing one, as in a JSON string that was decoded.
_INNER = r"(?:\\.|\"(?=[A-Za-z0-9]))"
_BARE = r"[!#-%(-+\--:<-\[\]-_a-~\u00c0-\u024f]"
_NOT_CLOSING = r"(?:'|\\{1,2}+(?![nrtu]))(?=[A-Za-z0-9])"
_NOT_NEXT_PARAMETER = (
    r"(?:&|[,;](?![^\x00-\u024f]))"
    r"(?![\w.-]{1,24}[=:]|\w{1,16} \w{1,16}=|[\s\"'`\\&{}\[\])]|\Z)"
)
# A value stops short of a backslash that may start an escape of the JSON round it.
_VALUE = (
    rf"(?:(?P<quote>\"){_FIRST}"
    rf"(?P<secret>(?:{_PLAIN}|{_INNER}){{4}}{_PLAIN}*+(?:{_INNER}{_PLAIN}*+)*+)"
    rf"|(?P<quote>\\\"){_FIRST}(?P<secret>{_PLAIN}{{4,}}+)"
    rf"|(?P<quote>'){_FIRST}(?P<secret>[^'\"\\\n]{{4,}}+)"
    rf"|(?P<quote>`){_FIRST}(?P<secret>[^`\"\\\n]{{4,}}+)"
    r"|(?<==)(?P<quote>\{)(?=\w{0,32}[;@#%&/])(?P<secret>[^\s\"\\{}]{4,64}+)(?=\})"
    rf"|{_BARE_FIRST}(?!['\\])(?P<secret>(?:{_BARE}|{_NOT_NEXT_PARAMETER}|{_NOT_CLOSING}){{4,}}+))"
    r"(?=(?P<line_end>[\r\n]| {1,8}#|\\n|\Z)?)"
)
_TO_SIGN = r"[\\\"'*\] \t]{0,35}[:=]"
_FOREIGN_NAME = rf"(?P<name>(?P<password>{FOREIGN_PASSWORD}))(?={_TO_SIGN})"
# How a name and its value are joined where there is no operator.
_LINK = (
    r"(?:(?P<pair>(?:\\?[\"'])?,?(?:[ \t\r\n]|\\n){1,24}"
    r"(?:\\?[\"'])?(?i:value|default)(?:\\?[\"'])?[:=] ?)"
    r"|(?:(?P<argument>\\?[\"'], ?)|(?<=set[A-Za-z]{5,10})\(| (?:\|\||\?\?) )(?=\\?[\"'])"
    r"| (?:(?=\\?[\"'])"
    r"|(?<=(?:--[a-z-]{4,24}|ENV \w{4,40}|login \S{1,32} password|requirepass|IDENTIFIED BY) )"
    r"(?!-)))"
)
_ELEMENT = r"(?P<element>>)(?P<secret>[^<\s\"\\]{4,256}+)(?=</)"
# Other commands mean other things by these options. After `mysql -p ` comes the database.
_OPTIONS = {
    "-p": "mysql[a-z]{0,6}|mariadb(?:-[a-z]{4,6})?",
    "-p ": "mongo(?:sh|dump|restore|export|import)?",
    "-P ?": "sqlcmd|mosquitto_[ps]ub",
    "-a ": "(?:redis|valkey)-cli",
    "-w ": "ldap(?:search|add|modify|delete|whoami)",
}
_WORD = r"(?: {1,16}+(?!-[^ ])[^\s|;&\\`]{1,128}+)"
# More than two plain words are a sentence, unless `-u` follows or they are an SQL dump's tables.
_ARGUMENTS = (
    rf"(?:{_WORD}{{0,2}}?(?: \$\w{{1,32}}+){{0,4}}?|{_WORD}{{3,4}}?(?= -u)"
    rf"|(?<=ldump|b-dump){_WORD}{{3,16}}?)"
    r" {0,16}?(?: (?:-(?! )|\\\n)(?:[^\n|;&\\]|\\[^n]){1,160}?)??"
)
_PASSWORD_OPTION = "sshpass {1,4}-p ?|" + "|".join(
    f"(?:{commands}){_ARGUMENTS} {option}" for option, commands in _OPTIONS.items()
)
_USER_OPTION = r"(?:-u|--user) [\"']?[\w.@-]{0,64}+:(?!//)"
_OPTION_VALUE = (
    rf"[\"']?(?!--[a-z-]++(?![A-Z0-9]))(?P<secret>{_BARE}(?:{_BARE}|{_NOT_NEXT_PARAMETER}){{3,}}+)"
)
_SIGN_TRIGGER = r"[\\\"'*\]]{0,3}[ \t]{0,32}[:=]"
_LINK_TRIGGER = (
    r"(?:>|[\\\"']{0,2},?(?:\s|\\n){1,24}[\\\"']{0,2}(?:value|default)"
    r"|\\?[\"'],|[ (]\\?[\"']| [|?][|?])"
)
_NAME_ENDS = (
    rf"(?:pass(?:word{_REPEATED}?|wd|phrase|code)?|pwd?"
    r"|secret|token|credentials|key|_base|_auth|_salt)"
)

SECRET_ASSIGNMENT = Entity(
    name="secret_assignment",
    title="Assigned password or secret",
    group="secret",
    matches="The value given to a name ending in `password`, `secret`, `token` or `api_key`, in "
    "`.env` files, YAML, JSON, XML, code, SQL, URLs, connection strings, command lines or "
    "a sentence such as `my password is hunter2`. `password` in twenty-two languages, and "
    "`pass` or `pw` after a user's name or before letters and digits. A generated value after any "
    "name whose last word is `key`. Four to eight digits labelled as a PIN",
    leaves="Placeholders, variables, calls, types and paths; a plain word in a sentence; remarks "
    "such as `8-20` or `SHA256`; a column of passwords; a password passed by position",
    detectors=(
        Detector(
            pattern=_NAME + _OPERATOR + _VALUE,
            trigger=rf"(?i){_NAME_ENDS}{_SUFFIX}(?:{_SIGN_TRIGGER}| is[: ]"
            rf"| (?:for|of|to) |{_BEFORE_LITERAL})",
            reach=64,
            validate=assigned,
        ),
        Detector(
            pattern=_FOREIGN_NAME + _OPERATOR + _VALUE,
            # Given `??` as a literal, Hyperscan would stop at every character of Chinese prose.
            # In one group with the words, `?` would keep it from skipping any prose at all.
            trigger=rf"{LATIN_TRIGGER}{_TO_SIGN}|[?\x80]{{2}}{_TO_SIGN}[ \t]{{0,32}}[!->@-~]",
            reach=92,
            validate=assigned_in_prose,
        ),
        Detector(
            pattern=rf"{START}(?<!_)(?P<name>(?i:pass|pw|psk))(?! is| for| of| to)"
            rf"{_OPERATOR}{_VALUE}",
            trigger=rf"(?i)(?:pass|pw|psk)(?:{_SIGN_TRIGGER}|{_BEFORE_LITERAL})",
            reach=40,
            validate=abbreviated,
        ),
        Detector(
            pattern=rf"(?:{_NAME}|(?P<password>(?i:identified by)))"
            rf"(?:{_ELEMENT}|{_LINK}{_VALUE})",
            trigger=rf"(?i)(?:{_NAME_ENDS}|identified by){_SUFFIX}{_LINK_TRIGGER}"
            rf"|(?:--[a-z-]{{0,24}}|ENV \w{{0,40}}|login \S{{1,32}} ){_NAME_ENDS}{_SUFFIX} "
            rf"|requirepass{_SUFFIX} |identified by ",
            reach=84,
            validate=linked,
        ),
        Detector(
            pattern=rf"(?:{_PASSWORD_OPTION}|(?<= )(?P<user>{_USER_OPTION})){_OPTION_VALUE}",
            trigger=rf"sshpass|{'|'.join(_OPTIONS.values())}| (?:-u|--user) ",
            reach=16,
            validate=after_short_option,
        ),
        Detector(
            # `login` is a word of prose, so the option is the trigger.
            pattern=rf"{START}(?<!@)login{_ARGUMENTS} -p {_OPTION_VALUE}",
            trigger=" -p ",
            reach=930,
            validate=any_secret,
        ),
        *DISCLOSURES,
        PIN,
    ),
    vague=True,
)
