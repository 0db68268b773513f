"""The tokens that each account uses a day, and its cap."""

import math

from sqlmodel import Session, select

from slopweb.errors import SlopwebError
from slopweb.store.chat import turns
from slopweb.store.engine.database import insert_into, lock_account
from slopweb.store.tables import DAY_MS, Account, Spending, now_ms
from slopweb.trajectory.wording import count


def today(session: Session, account_id: str) -> int:
    todays = (Spending.account_id == account_id, Spending.day == now_ms() // DAY_MS)
    return session.exec(select(Spending.tokens).where(*todays)).first() or 0


def add(session: Session, account_id: str, tokens: int) -> None:
    """Adds to today's sum. All of an account's projects share that row, so do this last."""
    session.flush()
    row = insert_into(session, Spending).values(
        account_id=account_id, day=now_ms() // DAY_MS, tokens=tokens
    )
    summed = {"tokens": Spending.tokens + tokens}
    session.exec(row.on_conflict_do_update(index_elements=["account_id", "day"], set_=summed))


def cap_of(session: Session, account_id: str) -> int | None:
    """Returns the account's daily tokens. If it has a cap, its projects take turns from here on."""
    if (cap := session.get_one(Account, account_id).daily_tokens) is not None:
        lock_account(session, account_id)
    return cap


def require_room_for_turn(session: Session, account_id: str, project_id: str | None = None) -> None:
    """Refuses a turn if the account is over its cap, or is capped and busy in another project.

    Tokens are counted as calls end, so turns side by side could each overdraw the cap.
    """
    require_allowance(session, account_id)
    if cap_of(session, account_id) is None:
        return
    if any(turn.project_id != project_id for turn in turns.paid_for_by(session, account_id)):
        raise SlopwebError(
            "With a daily limit, you can run one turn at a time. Wait for your other project."
        )


def require_allowance(session: Session, account_id: str) -> None:
    account = session.get_one(Account, account_id)
    if account.daily_tokens is not None and today(session, account_id) >= account.daily_tokens:
        wait = count(math.ceil((DAY_MS - now_ms() % DAY_MS) / 3_600_000), "hour")
        again = f"It starts over at midnight UTC, within {wait}. " if account.daily_tokens else ""
        raise SlopwebError(
            f"{account.name} has reached the limit of {account.daily_tokens:,} tokens a day."
            f"\n\n{again}The server's owner can raise it."
        )
