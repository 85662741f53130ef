"""Private keys in PEM armour.

The block is followed line by line and not just up to its footer, which a key that was cut off
lacks, and which in code that only names the armour may be pages away.
"""

from base64 import b64encode

from guardrails.engine.detector import Detector, Entity

_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?"
_BASE64 = "[A-Za-z0-9+/=]"
# Between lines: breaks, escaped or not, indents, line numbers, diff marks, the quotes of literals.
_GAP = r"(?:[^A-Za-z\\\[\]{}]|\\{1,4}[nrt]?){0,64}+"
_FIELD = rf"{_GAP}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\\"]{{1,80}}+"
_LINE = rf"{_GAP}(?:{_BASE64}|\\/){{20}}{_BASE64}*+(?:\\/{_BASE64}*+)*+(?!\\?\" ?:)"
_FOOTER = rf"(?:{_GAP}{_BASE64}{{1,24}}+){{0,4}}?{_GAP}(?<=[ -])END {_LABEL}-{{0,5}}"
_BREAK = r"(?:\r?\n|(?:\\r)?\\n)[ \t]{0,16}"
_CUT_LINE = rf"{_BREAK}{_BASE64}{{1,24}}+(?![ ,:!?])"
# Kubernetes secrets and kubeconfig files hold the whole block in base64.
_ENCODED_HEADER = "|".join(
    b64encode(f"-----BEGIN {kind}PRIVATE KEY".encode()).decode()[:24]
    for kind in ("", "RSA ", "EC ", "DSA ", "OPENSSH ", "ENCRYPTED ")
)

PRIVATE_KEY = Entity(
    name="private_key",
    title="Private key",
    group="secret",
    matches="A whole PEM, OpenSSH or PGP private key block, also when cut off, escaped in JSON, "
    "indented, printed with line numbers, or encoded in base64; `AGE-SECRET-KEY-1` keys",
    leaves="Public keys, certificates, the `BEGIN` line with no key after it",
    detectors=(
        Detector(
            pattern=rf"-{{4,5}} ?BEGIN {_LABEL}-{{4,5}}(?:{_FIELD}){{0,4}}"
            rf"(?:(?:{_LINE})++(?:{_FOOTER}|{_CUT_LINE})?"
            rf"|(?={_BREAK}{_BASE64})(?:{_FOOTER}|(?={_BREAK}(?:MI|MH|MC|b3B)){_CUT_LINE}))",
            trigger="PRIVATE KEY",
            reach=48,
        ),
        Detector(rf"(?:{_ENCODED_HEADER}){_BASE64}{{40,}}+", trigger=_ENCODED_HEADER, reach=24),
        Detector("AGE-SECRET-KEY-1[A-Z0-9]{50,}+", trigger="AGE-SECRET-KEY-1", reach=16),
    ),
)
