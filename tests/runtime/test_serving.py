import asyncio
import time
from email.utils import parsedate_to_datetime
from unittest.mock import Mock, call

from uvicorn import Config
from uvicorn.server import ServerState

from console.server.serving import JoiningProtocol

HEAD = b"HTTP/1.1 200 OK\r\n\r\n"


def on_the_wire(act):
    """What the socket's transport is told, at once and after a turn of the event loop."""

    async def scene():
        transport = Mock(is_closing=lambda: False, get_extra_info=lambda *_: None)
        protocol = JoiningProtocol(Config(None, log_config=None, ws="none"), ServerState(), {})
        protocol.connection_made(transport)
        act(protocol)
        at_once = list(transport.method_calls)
        await asyncio.sleep(0)
        return at_once, transport.method_calls[len(at_once) :]

    return asyncio.run(scene())


def test_a_head_goes_with_its_body():
    written = on_the_wire(lambda each: (each.transport.write(HEAD), each.transport.write(b"body")))
    assert written == ([], [call.writelines([HEAD, b"body"])])


def test_a_head_does_not_wait_for_a_body_that_is_slow_or_never_comes():
    assert on_the_wire(lambda each: each.transport.write(HEAD)) == ([], [call.writelines([HEAD])])
    written = on_the_wire(lambda each: (each.transport.write(HEAD), each.transport.close()))
    assert written == ([call.writelines([HEAD]), call.close()], [])


def test_a_later_write_waits_for_nothing():
    assert on_the_wire(lambda each: each.transport.write(b"chunk")) == ([call.write(b"chunk")], [])


def test_a_client_that_has_closed_its_own_side_gets_its_answer():
    written = on_the_wire(lambda each: (each.transport.write(HEAD), each.eof_received()))
    assert written == ([call.writelines([HEAD]), call.close()], [])


def test_an_answer_has_the_present_date(server):
    before = int(time.time())
    date = parsedate_to_datetime(server.http.get("/healthz").headers["date"])
    assert before <= date.timestamp() <= time.time()
