"""What an app may use a day: the model's tokens, which are its owner's spending too, and mails."""

from dataclasses import dataclass

from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.store.people import charges, spending
from slopweb.store.tables import DAY_MS, AppAllowance, Project, now_ms
from slopweb.trajectory.cost import Cost

MOST = 10**12


class OverAllowanceError(SlopwebError):
    pass


@dataclass(frozen=True)
class Reservation:
    project_id: str
    payer_id: str
    day: int
    tokens: int


def of(session: Session, project_id: str) -> tuple[int, int]:
    """Returns an app's daily tokens, which are 0 until it is allowed any, and those used today."""
    row = session.get(AppAllowance, project_id)
    return (row.daily_tokens, row.tokens if row.day == _today() else 0) if row else (0, 0)


def allow(session: Session, project_id: str, daily_tokens: int) -> None:
    if not 0 <= daily_tokens <= MOST:
        raise SlopwebError("Give a number of tokens a day, or 0 for none.")
    _of_today(session, project_id).daily_tokens = daily_tokens


def reserve(session: Session, project_id: str, sent: int, most_replied: int) -> Reservation:
    """Counts a call's tokens before it is made, so that calls at once cannot pass a cap."""
    row, payer_id = _of_today(session, project_id), session.get_one(Project, project_id).owner_id
    if not row.daily_tokens:
        raise SlopwebError("AI is off for this app. Its owner can allow it, in Data.")
    if row.tokens + sent > row.daily_tokens:
        raise OverAllowanceError("The app has used today's tokens. It has more at midnight UTC.")
    cap = spending.cap_of(session, payer_id)
    if cap is not None and spending.today(session, payer_id) + sent > cap:
        raise OverAllowanceError("The app's owner has used today's tokens.")
    row.tokens += sent + most_replied
    spending.add(session, payer_id, sent + most_replied)
    return Reservation(project_id, payer_id, row.day, sent + most_replied)


def settle(session: Session, held: Reservation, used: int, cost: Cost | None = None) -> None:
    if cost:
        charges.add_for_app(session, held.project_id, held.payer_id, cost)
    difference = used - (held.tokens if held.day == _today() else 0)
    spending.add(session, held.payer_id, difference)
    if session.get(Project, held.project_id):
        _of_today(session, held.project_id).tokens += difference


def count_mails(session: Session, project_id: str, count: int, *, of_sign_in: bool) -> int:
    """Returns today's total. Those of sign-in are counted apart, as any stranger can cause them."""
    row = _of_today(session, project_id)
    if of_sign_in:
        row.sign_in_mails += count
        return row.sign_in_mails
    row.mails += count
    return row.mails


def _of_today(session: Session, project_id: str) -> AppAllowance:
    row = session.get(AppAllowance, project_id) or AppAllowance(project_id=project_id)
    if row.day != _today():
        row.day, row.tokens, row.mails, row.sign_in_mails = _today(), 0, 0, 0
    session.add(row)
    return row


def _today() -> int:
    return now_ms() // DAY_MS
