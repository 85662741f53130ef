"""Where a value may begin and end, as pieces of patterns and triggers."""

# Escapes end in a letter or digit that is no part of the value after them: JSON's \n and \u0022,
# a URL's %20, a terminal's colour code.
AFTER_ESCAPE = r"(?<=\\[nrt]|\\u[0-9a-fA-F]{4}|%[0-7][0-9A-Fa-f]|[\[;][0-9]{1,2}m)"

# Only ASCII continues a value. \b would miss one that touches Chinese or Arabic letters.
START = rf"(?:(?<![A-Za-z0-9])|{AFTER_ESCAPE})"
END = r"(?![A-Za-z0-9])"

# Not the fraction of a decimal, nor a piece of a longer dotted or hyphenated number.
NUMBER_START = rf"{START}(?<![0-9][.-])"
NUMBER_END = rf"{END}(?![.-][0-9])"

# For triggers, which have no look-arounds. Ending on the last digit of a run, one fires once.
NO_DIGIT_BEFORE = r"(?:^|\D)"
NO_DIGIT_AFTER = r"(?:\D|$)"
TRIGGER_START = r"(?:^|[^A-Za-z0-9]|\\[nrt]|\\u[0-9a-fA-F]{4}|%[0-7][0-9A-Fa-f]|[0-9]m)"
