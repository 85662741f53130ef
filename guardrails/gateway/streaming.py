"""Carries a provider's stream to the client: edited as it comes, untouched, or held whole."""

import asyncio
from contextlib import suppress

from guardrails.gateway import sse
from guardrails.gateway.answer import AnswerScreen, GatheringScreen, LiveScreen, RuledScreen
from guardrails.gateway.asgi import Responder
from guardrails.gateway.codec import BadJson, load_object
from guardrails.gateway.enforcer import Enforcer, Stopped
from guardrails.gateway.protocols.editor import Editor, OutOfOrder
from guardrails.gateway.protocols.wire import Wire
from guardrails.gateway.refusal import Refusal
from guardrails.providers.upstream import Reply

# This also bounds what is held: tool calls, log probabilities, or a whole answer.
MAX_STREAM_BYTES = 128 * 2**20
DONE = b"[DONE]"

# What reading a document raises when it does not have the protocol's shape.
MISSHAPEN = (OutOfOrder, LookupError, TypeError, AttributeError, RecursionError)
MALFORMED = (BadJson, *MISSHAPEN)


class _FromProvider:
    """What cannot be understood cannot be screened, so it ends the answer."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, sse.EventTooLarge):
            message = f"the provider sent an event of more than {sse.MAX_EVENT_BYTES:,} bytes"
            raise Refusal(502, "provider_answer_too_large", message) from None
        if isinstance(error, MALFORMED):
            raise Refusal(502, "provider_malformed", "the provider's answer is malformed") from None


from_provider = _FromProvider()


class Stream:
    """Edits events as they come. All that one read releases goes out in one write."""

    def __init__(self, editor: Editor, responder: Responder) -> None:
        self.editor = editor
        self._responder = responder
        self._frames: list[bytes] = []
        self._wrote = True

    async def run(self, reply: Reply) -> None:
        """Returns with the last events unsent, so that the call is recorded before it ends."""
        with from_provider:
            # In a task of its own, a chunk wakes this loop alone, and not its dozen callers too.
            await asyncio.create_task(self._read(reply))
            await self._complete()

    def refuse(self, refusal: Refusal) -> None:
        _end_with(refusal, self.editor)

    def drain(self) -> bytes:
        frames, self._frames = self._frames, []
        return b"".join([*frames, self._ending()])

    def withdraw_ending(self) -> None:
        self._frames.clear()
        self.editor.discard()

    async def record_unseen(self) -> None:
        """Screen, for the record, text that went out without being screened."""

    async def keep_alive(self) -> None:
        if not self._wrote:
            await self._responder.write(self._sign_of_life())
        self._wrote = False

    async def _read(self, reply: Reply) -> None:
        reader, editor, frames, size = sse.EventReader(), self.editor, self._frames, 0
        while True:
            chunk = await reply.next_chunk()
            size += len(chunk)
            if size > MAX_STREAM_BYTES:
                message = f"the provider's stream is longer than {MAX_STREAM_BYTES:,} bytes"
                raise Refusal(502, "provider_answer_too_large", message)
            for name, data in reader.feed(chunk) if chunk else reader.close():
                frames.append(await self._take(name, data))
                if editor.screen.stop:
                    raise editor.screen.stop
                if editor.ended:
                    return None
            if not chunk:
                return await self._close(announced=False)
            events = b"".join(frames)
            frames.clear()
            if events:
                self._wrote = True
                await self._responder.write(events)

    async def _take(self, name: bytes, data: bytes) -> bytes:
        """What the client may have now. An ending is left for `drain`."""
        editor = self.editor
        if not editor.reads_extras and (frame := await editor.take_plain(data)) is not None:
            return frame
        await (self._close(announced=True) if data == DONE else editor.take(load_object(data)))
        return b"" if editor.ended else editor.drain()

    async def _close(self, announced: bool) -> None:
        await self.editor.close(announced)
        if not self.editor.ended:
            raise Refusal(502, "provider_interrupted", "the provider's stream ended unfinished")

    async def _complete(self) -> None:
        """The provider has finished."""

    def _ending(self) -> bytes:
        return self.editor.drain()

    def _sign_of_life(self) -> bytes:
        return self.editor.keep_alive()


class UntouchedStream(Stream):
    """Passes each event on as it came. The editor only counts tokens and gathers the text."""

    def __init__(self, wire: Wire, responder: Responder, enforcer: Enforcer | None) -> None:
        self._gathered = GatheringScreen(enforcer) if enforcer else None
        super().__init__(wire.editor(self._gathered or AnswerScreen()), responder)
        self._enforcer = enforcer
        self._understood = True

    def refuse(self, refusal: Refusal) -> None:
        self.editor.discard()
        self.editor.fail(refusal)
        self._frames.append(self.editor.drain())

    async def record_unseen(self) -> None:
        if self._enforcer and self._gathered:
            await self._enforcer.call.screen(self._gathered.hand_over(), "output")

    async def _take(self, name: bytes, data: bytes) -> bytes:
        editor = self.editor
        if data == DONE:
            await self._close(announced=True)
        elif editor.reads_extras or await editor.take_plain(data) is None:
            event = load_object(data)
            try:
                await editor.take(event)
            except MISSHAPEN:
                self._understood = False
            editor.discard()
            if editor.hides(event):
                return b""
        return sse.frame(name, data)

    async def _close(self, announced: bool) -> None:
        """Of a stream that the editor could not follow, we cannot say that it is unfinished."""
        with suppress(*MISSHAPEN):
            if self._understood:
                await super()._close(announced)
        self.editor.ended = True

    def _ending(self) -> bytes:
        return b""

    def _sign_of_life(self) -> bytes:
        return sse.COMMENT


class HeldStream(Stream):
    """Sends nothing until the checks have ruled on the whole answer, and then plays it back."""

    def __init__(self, wire: Wire, responder: Responder, enforcer: Enforcer) -> None:
        self._gathered = GatheringScreen(enforcer)
        super().__init__(wire.editor(self._gathered), responder)
        self._ruled = RuledScreen(enforcer)
        self._player = wire.editor(self._ruled)
        self._events: list[bytes] = []

    def refuse(self, refusal: Refusal) -> None:
        self._player.discard()
        _end_with(refusal, self._player)

    def withdraw_ending(self) -> None:
        self._player.discard()

    async def _take(self, name: bytes, data: bytes) -> bytes:
        await super()._take(name, data)
        self._events.append(data)
        return b""

    async def _complete(self) -> None:
        if self.editor.failed:
            await self._player.relay_error(self.editor.error)
            return
        await self._ruled.rule_on(self._gathered.hand_over())
        for data in self._events:
            if data != DONE:
                await self._player.take(load_object(data))
        if not self._player.ended:
            await self._player.close(announced=True)

    def _ending(self) -> bytes:
        return self._player.drain()

    def _sign_of_life(self) -> bytes:
        return self._player.keep_alive()


def _end_with(refusal: Refusal, editor: Editor) -> None:
    """A block gets a notice and a clean ending. Anything else is an error."""
    if isinstance(refusal, Stopped) and refusal.code == "guardrail_blocked":
        with suppress(*MISSHAPEN):
            editor.refuse(refusal)
            return
    editor.fail(refusal)


def open_stream(wire: Wire, responder: Responder, enforcer: Enforcer | None) -> Stream:
    if enforcer and enforcer.screener.holds_answer:
        return HeldStream(wire, responder, enforcer)
    if enforcer and (enforcer.screener.alters("output") or wire.mends_answer):
        return Stream(wire.editor(LiveScreen(enforcer)), responder)
    watching = enforcer and enforcer.screener.reads("output")
    return UntouchedStream(wire, responder, enforcer if watching else None)
