"""JSON may carry the two halves of a surrogate pair in different deltas."""


def join_surrogates(text: str) -> str:
    """Make one character of two halves that arrived apart."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def joined_deltas(data: bytearray) -> str:
    """The text of deltas that were each appended as UTF-8."""
    return join_surrogates(data.decode("utf-8", "surrogatepass"))


def open_half(text: str) -> str:
    """The first half of a pair, if the text ends in one."""
    return text[-1] if "\ud800" <= text[-1:] <= "\udbff" else ""
