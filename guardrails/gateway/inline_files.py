"""Text files sent as base64, bare or in a data URL."""

import base64
import re
from dataclasses import dataclass

_DATA_URL = re.compile(r"data:([^,]{0,200});base64,")
_BINARY_MEDIA = ("application/pdf", "image/", "audio/", "video/")


@dataclass(frozen=True)
class InlineFile:
    prefix: str
    text: str

    def encode(self, text: str) -> str:
        return self.prefix + base64.b64encode(text.encode("utf-8", "replace")).decode()


def decode_file(data: object, media_type: object = None) -> InlineFile | None:
    """None unless the bytes really are UTF-8 text, whatever their label says."""
    if not isinstance(data, str):
        return None
    url = _DATA_URL.match(data)
    prefix = url[0] if url else ""
    if str(url[1] if url else media_type).lower().startswith(_BINARY_MEDIA):
        return None
    try:
        text = base64.b64decode(data[len(prefix) :], validate=True).decode()
    except ValueError:
        return None
    # A PDF can be all ASCII, and UTF-16 can pass for UTF-8, yet no rule could read either.
    if "%PDF-" in text[:1024] or "\0" in text:
        return None
    return InlineFile(prefix, text)
