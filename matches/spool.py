"""Records on this node's disk, on their way to the database.

Each process appends lines to numbered segments in a folder of its own, so the event loop never
waits for another writer. It holds a lock on that folder, which the kernel frees however the process
ends: a folder that can be locked is an orphan, and whoever locks it finishes its work.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self
from uuid import uuid4

# A segment is stored in one transaction, which this keeps short.
SEGMENT_BYTES = 512 * 1024


class Spool:
    def __init__(self, folder: Path) -> None:
        """Raises BlockingIOError while the folder is someone else's."""
        self.folder = folder
        self._lock = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(self._lock)
            raise

    @classmethod
    def create(cls, root: Path) -> Self:
        # It gets its name only once it is locked, or it could be taken for an orphan.
        name = uuid4().hex
        (root / f".{name}").mkdir(mode=0o700, parents=True)
        spool = cls(root / f".{name}")
        spool.folder = spool.folder.rename(root / name)
        return spool

    @classmethod
    def orphans(cls, root: Path) -> Iterator[Self]:
        for folder in root.glob("[0-9a-f]" * 32):
            try:
                spool = cls(folder)
            except (BlockingIOError, FileNotFoundError):
                continue
            yield spool

    def segments(self) -> list[int]:
        return sorted(int(path.stem) for path in self.folder.glob("[0-9]*.jsonl"))

    def path(self, segment: int) -> Path:
        return self.folder / f"{segment}.jsonl"

    def read(self, segment: int) -> list[bytes]:
        """An unfinished last line is left out: its call was never answered."""
        return [line for line in self.path(segment).read_bytes().split(b"\n")[:-1] if line]

    def release(self) -> None:
        """Unlock the folder, and remove it if nothing is left in it."""
        with suppress(OSError):
            self.folder.rmdir()
        os.close(self._lock)


class Writer:
    def __init__(self, spool: Spool) -> None:
        # Those before this one are sealed: nothing more will be written to them.
        self.segment = 1
        self._spool = spool
        self._file: int | None = None
        self._size = 0

    def append(self, line: bytes) -> None:
        if self._file is None:
            flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
            self._file = os.open(self._spool.path(self.segment), flags, 0o600)
        try:
            written = os.write(self._file, line)
            while written < len(line):
                written += os.write(self._file, line[written:])
        except OSError:
            # Part of the line may be there, and the next must not be joined to it. A segment with
            # nothing else in it goes, or a disk that stays full would collect them.
            if not self._size:
                self._spool.path(self.segment).unlink(missing_ok=True)
            self.seal()
            raise
        self._size += written
        if self._size >= SEGMENT_BYTES:
            self.seal()

    def seal(self) -> None:
        if self._file is not None:
            file, self._file, self._size = self._file, None, 0
            self.segment += 1
            os.close(file)


def waiting_bytes(root: Path) -> int:
    total = 0
    for path in root.glob("*/*.jsonl"):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total
