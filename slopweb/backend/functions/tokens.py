"""Tells whether a call may reach a function that verifies tokens."""

import base64
import hmac
import json
import time
from collections.abc import Mapping

from slopweb.backend.names import Keys


def is_let_in(headers: Mapping[str, str], keys: Keys) -> bool:
    """As on Supabase, that takes a user's token or one of the app's keys, even the public one."""
    token = headers.get("authorization", "").partition(" ")[2] or headers.get("apikey", "")
    is_key = any(is_same(token, key) for key in (keys.publishable, keys.secret))
    return is_key or _is_valid(token, keys.signing_secret)


def is_same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def _is_valid(token: str, secret: str) -> bool:
    signed, _, signature = token.rpartition(".")
    digest = hmac.digest(secret.encode(), signed.encode(errors="replace"), "sha256")
    if not is_same(signature, base64.urlsafe_b64encode(digest).decode().rstrip("=")):
        return False
    claims = json.loads(base64.urlsafe_b64decode(signed.partition(".")[2] + "=="))
    return "role" in claims and claims.get("exp", 0) > time.time()
