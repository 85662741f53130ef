"""The console's threads behind the forwarder, with clients that stall or hang up."""

import asyncio
import signal
import socket
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest

from console.server import pacing
from console.server.forwarding import Forwarder
from console.server.processes import _server


class Endless:
    """A WSGI app that reads the body and then exports without end."""

    def __init__(self):
        self.bodies = []
        self.closed = threading.Event()

    def __call__(self, environ, start_response):
        try:
            self.bodies.append(environ["wsgi.input"].read())
        except OSError:
            start_response("400 Bad Request", [])
            return
        start_response("200 OK", [])
        try:
            while True:
                yield bytes(2**16)
        finally:
            self.closed.set()


@contextmanager
def serving(app, public, private):
    servers, loops = [], []

    async def serve():
        loops.append(asyncio.get_running_loop())
        forwarder = Forwarder(private.getsockname())
        servers.extend([_server(forwarder), _server(pacing.Paced(app))])
        await asyncio.gather(servers[0].serve([public]), servers[1].serve([private]))
        await forwarder.close()

    thread = threading.Thread(target=asyncio.run, args=(serve(),), daemon=True)
    thread.start()
    yield
    for server in servers:
        loops[0].call_soon_threadsafe(server.handle_exit, signal.SIGTERM, None)
    thread.join(20)
    assert not thread.is_alive()


@pytest.fixture
def console():
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        private = socket.create_server(f"{folder}/console", family=socket.AF_UNIX)
        public, app = socket.create_server(("127.0.0.1", 0)), Endless()
        client = socket.create_connection(public.getsockname(), timeout=20)
        stack.enter_context(serving(app, public, private))
        yield SimpleNamespace(app=app, client=stack.enter_context(client))


def request(length, body=b""):
    return b"POST / HTTP/1.1\r\nhost: localhost\r\ncontent-length: %d\r\n\r\n%b" % (length, body)


@pytest.mark.parametrize("length", [0, 10])
def test_an_export_stops_when_its_client_hangs_up(console, length):
    console.client.sendall(request(length, bytes(length)))
    assert console.client.recv(12) == b"HTTP/1.1 200"
    console.client.close()
    assert console.app.closed.wait(20)
    assert console.app.bodies == [bytes(length)]


def test_an_export_that_nobody_reads_is_cut_and_does_not_look_whole(console, monkeypatch):
    monkeypatch.setattr(pacing, "STALL_SECONDS", 0.3)
    console.client.sendall(request(0))
    assert console.app.closed.wait(20)
    received = b"".join(iter(lambda: console.client.recv(2**20), b""))
    assert received.startswith(b"HTTP/1.1 200")
    assert not received.endswith(b"\r\n0\r\n\r\n")


@pytest.mark.parametrize("length", [100, 1_000_000])
def test_a_body_that_stops_is_refused_and_never_taken_for_whole(console, monkeypatch, length):
    monkeypatch.setattr(pacing, "STALL_SECONDS", 0.3)
    console.client.sendall(request(length, b"half"))
    assert console.client.recv(12) == b"HTTP/1.1 408"
    assert console.app.bodies == []
