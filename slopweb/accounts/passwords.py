"""Argon2id hashes, made and checked off the event loop."""

import asyncio
import functools
from concurrent.futures import ThreadPoolExecutor

from pwdlib import PasswordHash

from slopweb.errors import SlopwebError
from slopweb.store.people.tokens import new_token

SHORTEST_PASSWORD, LONGEST_PASSWORD = 10, 256

_ARGON2 = PasswordHash.recommended()
# A hash takes 64 MB, so a flood of guesses has to queue.
_THREADS = ThreadPoolExecutor(2, "passwords")


async def new_hash(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise SlopwebError(
            f"A password needs {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters."
        )
    return await asyncio.wrap_future(_THREADS.submit(_ARGON2.hash, _encoded(password)))


async def matches(password: str, stored: str | None) -> bool:
    """Checks a password. It takes as long with no stored hash, so timing reveals no names."""

    def verify() -> bool:
        return _ARGON2.verify(_encoded(password), stored or _decoy())

    return await asyncio.wrap_future(_THREADS.submit(verify))


def _encoded(password: str) -> bytes:
    return password.encode(errors="replace")


@functools.cache
def _decoy() -> str:
    return _ARGON2.hash(new_token())
