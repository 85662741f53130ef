"""Strings in fields of a server's own, which may be the pieces of one text.

Nothing says whether such a field holds a whole value, a piece, or the text so far. So each string
is read in all three ways: alone, joined to its neighbours, and as the start of a longer one. It
loses what any of them would hide, and its event waits until that is known.

`finding` picks the strings out of an event, each as a `piece`, and the editor screens them alone.
`fields` follows each field from event to event and gives its pieces to the other two readings,
`joined` and `growing`, until it falls quiet or proves to hold one of the `labels`. Meanwhile the
events stand in the `queue`.
"""

from guardrails.gateway.protocols.extras.fields import Fields
from guardrails.gateway.protocols.extras.finding import known, pieces_in
from guardrails.gateway.protocols.extras.piece import Piece
from guardrails.gateway.protocols.extras.queue import EventQueue

__all__ = ["EventQueue", "Fields", "Piece", "known", "pieces_in"]
