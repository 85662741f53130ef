import time


def eventually(condition, seconds=30):
    """Wait for something that a background job brings about, and return it."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result
