"""Encrypts what is stored, with AES-GCM."""

import hashlib
import secrets

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_MARK = b"sealed:1:"
_NONCE_BYTES = 12


def new_key() -> bytes:
    return secrets.token_hex(32).encode()


def is_sealed(content: bytes) -> bool:
    return content.startswith(_MARK)


def seal(content: bytes, key: bytes, place: str) -> bytes:
    """`place` names where it is kept, so that it does not open if it is copied to another."""
    nonce = secrets.token_bytes(_NONCE_BYTES)
    return _MARK + nonce + _cipher(key).encrypt(nonce, content, place.encode())


def unseal(sealed: bytes, key: bytes, place: str) -> bytes | None:
    """Returns None if the key or the place is not the one that it was sealed with."""
    rest = sealed.removeprefix(_MARK)
    try:
        return _cipher(key).decrypt(rest[:_NONCE_BYTES], rest[_NONCE_BYTES:], place.encode())
    except (InvalidTag, ValueError):
        return None


def _cipher(key: bytes) -> AESGCM:
    return AESGCM(hashlib.sha256(key).digest())
