"""Reads a field's strings as one text, and gives each its share of that text's masks."""

import sys
from bisect import bisect_left, bisect_right
from operator import attrgetter

from guardrails.engine import Edit
from guardrails.engine.surrogates import join_surrogates
from guardrails.gateway.answer import AnswerScreen, TextBlock
from guardrails.gateway.protocols.extras.piece import Piece


class JoinedText:
    """It may go on from a `context`, which is text that has been sent and can get no mask."""

    def __init__(self, block: TextBlock, screen: AnswerScreen, context: str = "") -> None:
        self._block = block
        self._screen = screen
        self._unread = context
        self._last_character = context[-1:]
        self._length = self._context_length = len(join_surrogates(context))
        self._start_of: dict[Piece, int] = {}
        self._decided_length = 0

    async def read(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            # The halves of a surrogate pair count as one character.
            seam = self._last_character + piece.text[0]
            self._start_of[piece] = start = self._length - len(seam) + len(join_surrogates(seam))
            self._length, self._last_character = start + len(piece.text), piece.text[-1]
        text, self._unread = self._unread + "".join(piece.text for piece in pieces), ""
        feed = self._block.feed_again if self._context_length else self._block.feed
        await feed(join_surrogates(text))
        self._decided_length = self._block.position

    async def close(self) -> None:
        await self._block.close()
        self._decided_length = self._block.position if self._screen.stop else sys.maxsize

    def is_open_before(self, piece: Piece) -> bool:
        """Whether a match may still run on into this string from an earlier one that waits."""
        waits_from = max(self._decided_length, self._context_length)
        return piece in self._start_of and waits_from < self._start_of[piece]

    def has_decided(self, piece: Piece) -> bool:
        return self._start_of[piece] + len(piece.text) <= self._decided_length

    def take_share(self, piece: Piece) -> list[Edit]:
        """The edits that fall on a piece. A mask goes in the first piece that its match reaches."""
        offset, edits = self._start_of.pop(piece), self._block.edits
        first = bisect_right(edits, offset, key=attrgetter("end"))
        last = bisect_left(edits, offset + len(piece.text), key=attrgetter("start"))
        share = []
        for start, end, mask in edits[first:last]:
            if start >= offset:
                share.append(Edit(start - offset, end - offset, mask))
            # A shorter match runs only into words that the string before has already shown.
            elif end - start > piece.restated_length:
                share.append(Edit(0, end - offset, mask if offset <= self._context_length else ""))
        return share
