"""Everything behind a string waits with it, so each kind of wait has an end."""

# A text has ended once this many events have added nothing to it.
PATIENCE = 32
# A string is not awaited as the start of a longer one past this many other strings.
TURNS = 4
# A word is a label once a field has said it this many times in a row.
WORD_REPEATS = 4
# So is anything else, such as the digits that a card may repeat, after this many.
MAX_REPEATS = 32
# A string of about this many characters is likely to be one token of a model's.
TOKEN_LENGTH = 4
# How much of what a field said up to the end of a label is read again with what follows.
CONTEXT_STRINGS = 32
CONTEXT_LENGTH = 4096
