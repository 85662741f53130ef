"""Other processes for texts that are large or slow, so that the event loop keeps streams going.

Threads would not do: validators hold the interpreter's lock, and a pattern's time-out runs on while
it waits for that lock.
"""

import asyncio
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, lru_cache
from itertools import starmap
from multiprocessing.util import Finalize
from operator import attrgetter
from typing import Any
from weakref import WeakValueDictionary

from guardrails.engine import Policy, Tally, Violation
from guardrails.screening.json_reader import Unscreenable
from guardrails.screening.parts import Part, Text, read_parts

# Processes that one workspace may keep busy. There is always one more, for the others.
SHARE = min(os.cpu_count() or 1, 4)

# Texts and parts cross as tuples. Pickling them as objects took longer than reading them.
Row = tuple[Any, ...]
_TEXT_ROW = attrgetter(*Text.__struct_fields__)
_VIOLATION_ROW = attrgetter(*Violation.__struct_fields__)

_shares: WeakValueDictionary[int | None, asyncio.Semaphore] = WeakValueDictionary()


def pack(policy: Policy, monitor: bool) -> bytes:
    """What another process builds the same policy from."""
    return pickle.dumps((policy.rules, monitor))


async def read_elsewhere(
    workspace_id: int | None,
    packed_policy: bytes,
    texts: Sequence[Text],
    stage: str,
    tally: Tally,
    keep: str | None,
) -> list[Part]:
    """As `read_parts`."""
    share = _shares.setdefault(workspace_id, asyncio.Semaphore(SHARE))
    await share.acquire()
    executor = _executor()
    try:
        try:
            job = asyncio.get_running_loop().run_in_executor(
                executor, _read, packed_policy, list(map(_TEXT_ROW, texts)), stage, tally, keep
            )
        except BaseException:
            share.release()
            raise
        # A caller that hangs up does not stop its process, so it must not free its share either.
        job.add_done_callback(lambda _: share.release())
        rows, counted = await asyncio.shield(job)
    except BrokenProcessPool:
        if executor is _executor():
            shut_down()
        raise Unscreenable("the process that was reading the text died") from None
    tally.update(counted)
    return [_from_row(row, texts) for row in rows]


def shut_down() -> None:
    """Lets the processes go. The next large text starts new ones."""
    if _executor.cache_info().currsize:
        _executor().shutdown(cancel_futures=True)
        _executor.cache_clear()


@cache
def _executor() -> ProcessPoolExecutor:
    context = multiprocessing.get_context("spawn")
    executor = ProcessPoolExecutor(SHARE + 1, context, initializer=_serve_parent)
    # A process that multiprocessing started, as the gateway is, waits for its children before the
    # executor's own exit hook runs. This one comes first, also before the queues close at 10.
    Finalize(executor, executor.shutdown, kwargs={"cancel_futures": True}, exitpriority=20)
    return executor


def _serve_parent() -> None:
    # Ctrl-C reaches the whole process group, and the parent still has requests to finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)


@lru_cache(maxsize=32)
def _unpack(packed_policy: bytes) -> Policy:
    return Policy(*pickle.loads(packed_policy))


def _read(
    packed_policy: bytes, rows: list[Row], stage: str, tally: Tally, keep: str | None
) -> tuple[list[Row], Tally]:
    parts = read_parts(_unpack(packed_policy), list(starmap(Text, rows)), stage, tally, keep)
    return list(map(_to_row, parts)), tally


def _to_row(part: Part) -> Row:
    """Less what the caller has already: the origin and, unless it was decoded, the text."""
    decoded = part.text if part.scalar else None
    violations = list(map(_VIOLATION_ROW, part.violations))
    return part.index, decoded, part.scalar, violations, part.unfinished


def _from_row(row: Row, texts: Sequence[Text]) -> Part:
    index, decoded, scalar, violations, unfinished = row
    origin = texts[index]
    text = origin.text if decoded is None else decoded
    return Part(index, origin, text, scalar, tuple(starmap(Violation, violations)), (), unfinished)
