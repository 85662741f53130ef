"""Encryption at rest and in the broker: AES-256-GCM, under a key derived from the secret key."""

import base64
import binascii
import hashlib
import os
from functools import cache
from typing import TYPE_CHECKING, Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings
from django.db import models

# Sealed data is the format's version, a salt, and the ciphertext with its tag.
VERSION = b"\x01"
SALT_BYTES = 16
# Each message has a key of its own, derived with its salt, so the nonce need not vary. Random
# nonces under one key are safe for only 2**32 messages, which a busy gateway would reach.
NONCE = bytes(12)


class Unreadable(Exception):
    """The data was sealed under another key or context, or has been altered."""


@cache
def _root_key(secret: str) -> bytes:
    return HKDF(SHA256(), 32, salt=None, info=b"holdback encryption").derive(secret.encode())


def _cipher(secret: str, salt: bytes) -> AESGCM:
    return AESGCM(hashlib.blake2b(salt, key=_root_key(secret), digest_size=32).digest())


def seal(data: bytes, context: bytes = b"") -> bytes:
    """Encrypt `data` so that it opens only with the same `context`."""
    salt = os.urandom(SALT_BYTES)
    return VERSION + salt + _cipher(settings.SECRET_KEY, salt).encrypt(NONCE, data, context)


def unseal(sealed: bytes, context: bytes = b"") -> bytes:
    salt, ciphertext = sealed[1 : 1 + SALT_BYTES], sealed[1 + SALT_BYTES :]
    if sealed.startswith(VERSION):
        for secret in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS):
            try:
                return _cipher(secret, salt).decrypt(NONCE, ciphertext, context)
            except InvalidTag:
                continue
    raise Unreadable


def seal_text(text: str, context: bytes = b"") -> str:
    return base64.b64encode(seal(text.encode("utf-8", "surrogatepass"), context)).decode()


def unseal_text(sealed: str, context: bytes = b"") -> str:
    try:
        data = binascii.a2b_base64(sealed, strict_mode=True)
    except ValueError:
        raise Unreadable from None
    return unseal(data, context).decode("utf-8", "surrogatepass")


def digest(secret: str) -> str:
    """What is stored of a key or token. They are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode("utf-8", "surrogatepass")).hexdigest()


if TYPE_CHECKING:
    TextField = models.TextField[str, str]
else:
    TextField = models.TextField


class EncryptedTextField(TextField):
    """Text in Python and sealed in the database. It can be compared only with "" and NULL."""

    def from_db_value(self, value: str | None, *_: Any) -> str | None:
        return unseal_text(value) if value else value

    def get_prep_value(self, value: Any) -> Any:
        return seal_text(value) if value else value
