import signal
import threading
from contextlib import suppress

import pytest
from kombu import Connection

from console import broker


@pytest.fixture
def connect(tmp_path, monkeypatch):
    monkeypatch.setenv(broker.BELLS, str(tmp_path))
    folders = dict.fromkeys(("data_folder_in", "data_folder_out"), tmp_path)
    options = folders | {"control_folder": tmp_path / "control"}
    yield lambda: Connection(transport=broker.Transport, transport_options=options)
    signal.set_wakeup_fd(-1)


def test_a_message_wakes_a_worker_that_would_sleep_on(connect, monkeypatch):
    def send(text):
        with connect() as connection:
            connection.SimpleQueue("work").put(text)

    monkeypatch.setattr(broker, "IDLE_SECONDS", 60)
    send("while nobody listened")
    with connect() as connection:
        queue = connection.SimpleQueue("work", no_ack=True)
        assert queue.get().payload == "while nobody listened"
        threading.Timer(0.1, send, ["while it slept"]).start()
        too_late = threading.Timer(30, lambda: None)
        too_late.daemon = True
        too_late.start()
        with suppress(TimeoutError):
            connection.drain_events()
        assert too_late.is_alive()
        too_late.cancel()
        assert queue.get().payload == "while it slept"
