"""Keeps a stream's events in order while strings in them are unsettled."""

from collections import deque

from guardrails.gateway.codec import Document
from guardrails.gateway.protocols.extras.piece import Piece


class EventQueue:
    def __init__(self) -> None:
        # For each of the provider's events: its pieces, and what the editor made of it.
        self._waiting: deque[tuple[list[Piece], list[Document]]] = deque()

    def hold(self, pieces: list[Piece], events: list[Document]) -> None:
        self._waiting.append((pieces, events))

    def release(self, ended: bool) -> list[Document]:
        """The events that need wait no longer. Once `ended`, all, less what is unsettled."""
        waiting, released = self._waiting, []
        while waiting and (ended or all(piece.settled for piece in waiting[0][0])):
            pieces, events = waiting.popleft()
            for piece in pieces:
                piece.write()
            released += events
        return released

    def clear(self) -> None:
        self._waiting.clear()
