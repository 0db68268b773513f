"""Limits on trying passwords."""

import math

from sqlmodel import Session, col, delete, select

from slopweb.errors import SlopwebError
from slopweb.store.people.tokens import hashed
from slopweb.store.tables import Guess, now_ms
from slopweb.trajectory.wording import count

WINDOW_MS = 15 * 60_000
FOR_A_NAME_FROM_A_SOURCE = 5
FROM_A_SOURCE = 20
FOR_A_NAME = 100
"""This limit is high, so a lockout takes many sources. Even then, browsers stay signed in."""


class TooManyGuessesError(SlopwebError):
    def __init__(self, seconds: int) -> None:
        wait = count(math.ceil(seconds / 60), "minute")
        super().__init__(f"Too many wrong passwords. Try again in {wait}.")
        self.seconds = seconds


def make(session: Session, login: str, source: str) -> None:
    """Counts an attempt before it is checked, so that simultaneous ones cannot evade the limits."""
    session.exec(delete(Guess).where(col(Guess.at_ms) <= now_ms() - WINDOW_MS))
    for_name, from_source = col(Guess.login_hash) == hashed(login), col(Guess.source) == source
    for which, limit in (
        (for_name & from_source, FOR_A_NAME_FROM_A_SOURCE),
        (from_source, FROM_A_SOURCE),
        (for_name, FOR_A_NAME),
    ):
        times = session.exec(select(Guess.at_ms).where(which).order_by(col(Guess.at_ms))).all()
        if len(times) >= limit:
            raise TooManyGuessesError(max(1, (times[-limit] + WINDOW_MS - now_ms()) // 1000))
    session.add(Guess(login_hash=hashed(login), source=source))


def forgive(session: Session, login: str, source: str | None = None) -> None:
    theirs = delete(Guess).where(col(Guess.login_hash) == hashed(login))
    session.exec(theirs if source is None else theirs.where(col(Guess.source) == source))
