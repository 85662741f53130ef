"""Spells a cue's entry for Hyperscan, which reads composed UTF-8 between two line breaks.

A trigger occurs wherever `Cue` would find its entry, and in few other places.
"""

from string import ascii_lowercase

from guardrails.engine.triggers import literal


def trigger_for(entry: str) -> str:
    is_one_whole_word = " " not in entry and entry[-1].lower() in ascii_lowercase
    return words_of(entry) + ("[^a-z]" if is_one_whole_word else "")


def words_of(entry: str) -> str:
    """Matches up to where the gap after the entry begins."""
    first, *others = entry.lower().removesuffix("*").split()
    start = _in_any_case(first[0])
    if first[0] in ascii_lowercase:  # It may begin at a hump of camel case.
        start = f"(?:[^A-Za-z0-9]{first[0]}|[^A-Z0-9]{first[0].upper()})"
    rest = r"[A-Za-z\x80-\xff]*" if entry.endswith("*") else ""
    # A cell of several lines joins its first line to its last, and HTML parts words by markup.
    for word in reversed(others):
        rest = rf"[^A-Za-z0-9]*(?:[\n<&]|{_in_any_case(word)}{rest})"
    return start + _in_any_case(first[1:]) + rest


def _in_any_case(word: str) -> str:
    cases = (sorted({letter, letter.upper()}) for letter in word)
    return "".join(f"(?:{'|'.join(literal(each.encode()) for each in case)})" for case in cases)
