"""Holds an upload on disk without its plain text ever being there."""

import io
import os
import tempfile
from typing import IO, Any

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler

MAX_UPLOAD_BYTES = 256 * 1024 * 1024


class SealedFile(io.RawIOBase):
    """A nameless temporary file, written once and read once, under a key kept only in memory."""

    def __init__(self) -> None:
        cipher = Cipher(algorithms.AES(os.urandom(32)), modes.CTR(os.urandom(16)))
        self._encryptor = cipher.encryptor()
        self._decryptor = cipher.decryptor()
        self.sealed: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115

    def append(self, chunk: bytes) -> None:
        self.sealed.write(self._encryptor.update(chunk))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._decryptor.update(self.sealed.read(len(buffer)))
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def close(self) -> None:
        self.sealed.close()
        super().close()


class SealedUploadHandler(FileUploadHandler):
    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self._file = SealedFile()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        # Past the limit only the size is kept, by which the view refuses the file.
        if start < MAX_UPLOAD_BYTES:
            self._file.append(raw_data)

    def file_complete(self, file_size: int) -> "UploadedFile[bytes]":
        self._file.sealed.seek(0)
        return UploadedFile(io.BufferedReader(self._file), self.file_name, size=file_size)
