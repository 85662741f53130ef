import pytest
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from console.models import Installation
from guardrails.encryption import Unreadable, digest, seal, seal_text, unseal, unseal_text

OLD_KEY, NEW_KEY = "o" * 32, "n" * 32


@given(st.text(st.characters() | st.characters(categories=["Cs"])), st.binary())
def test_any_text_comes_back_even_with_lone_surrogates(text, context):
    assert unseal_text(seal_text(text, context), context) == text


def test_equal_texts_share_no_keystream():
    """The nonce is fixed, so this holds only while each message has a key of its own."""
    assert len({seal(bytes(16))[-32:-16] for _ in range(100)}) == 100


def test_every_changed_bit_and_every_truncation_is_refused():
    sealed = seal(b"secret")
    number = int.from_bytes(sealed)
    flipped = [(number ^ 1 << bit).to_bytes(len(sealed)) for bit in range(8 * len(sealed))]
    for damaged in (*flipped, *(sealed[:end] for end in range(len(sealed))), sealed + b"\0"):
        with pytest.raises(Unreadable):
            unseal(damaged)


@pytest.mark.parametrize("text", ["", "not base64!", "é", "AAAA"])
def test_text_that_was_never_sealed_is_refused(text):
    with pytest.raises(Unreadable):
        unseal_text(text)


def test_data_opens_only_in_its_context():
    with pytest.raises(Unreadable):
        unseal(seal(b"secret", b"task"), b"thinking")


def test_an_old_key_opens_but_never_seals(settings):
    settings.SECRET_KEY = OLD_KEY
    before = seal(b"before")
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = NEW_KEY, [OLD_KEY]
    during = seal(b"during")
    assert unseal(before) == b"before"
    settings.SECRET_KEY_FALLBACKS = []
    assert unseal(during) == b"during"
    with pytest.raises(Unreadable):
        unseal(before)


def test_a_digest_is_plain_sha256_so_that_keys_outlive_a_rotation():
    assert digest("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"


def test_a_column_is_sealed_by_create_update_and_bulk_update(db):
    def stored():
        with connection.cursor() as cursor:
            cursor.execute("SELECT canary FROM console_installation")
            return cursor.fetchone()[0]

    row = Installation.objects.create(canary="created")
    assert unseal_text(stored()) == Installation.objects.get().canary == "created"
    Installation.objects.update(canary="updated")
    assert unseal_text(stored()) == "updated"
    row.canary = "in bulk"
    Installation.objects.bulk_update([row], ["canary"])
    assert unseal_text(stored()) == "in bulk"
    Installation.objects.update(canary="")
    assert stored() == Installation.objects.get(canary="").canary == ""
