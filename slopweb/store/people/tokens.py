"""The secrets in cookies and links. The database has only their hashes."""

import hashlib
import secrets


def new_token() -> str:
    """Returns 192 random bits, in characters that a double click selects whole."""
    return secrets.token_hex(24)


def hashed(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
