"""Pauses a turn that has reached its limit of cost, or whose cost cannot be told.

The questions name no amount, as they go into the log. The turn's cost is shown beside them.
"""

from sqlmodel import Session

from slopweb.agent.journal import Journal
from slopweb.agent.steps import WaitingError
from slopweb.store.chat import log
from slopweb.store.people import charges
from slopweb.trajectory.events import Approval, TurnWaiting, WaitAnswered

_MORE, _UNKNOWN = "cost_limit", "unknown_price"
_REACHED = TurnWaiting(
    reason="This turn has reached its limit of cost. Its work so far is kept.",
    approval=Approval(topic=_MORE, yes="Go on for as much again", no="Stop here"),
)
_CANNOT_TELL = TurnWaiting(
    reason="This turn has a limit of cost, but has called a model whose price is unknown. "
    "Such calls do not count toward the limit. The server's owner can set prices in Settings.",
    approval=Approval(topic=_UNKNOWN, yes="Go on anyway", no="Stop here"),
)


async def pause_at_limit(journal: Journal) -> None:
    if question := await journal.db.read(_question, journal.lease.turn_id):
        raise WaitingError(question)


def _question(session: Session, turn_id: str) -> TurnWaiting | None:
    if (limit := charges.limit_of(session, turn_id)) is None:
        return None
    approved_at = {
        event.payload.approved: event.seq
        for event in log.events_of(session, [turn_id])
        if isinstance(event.payload, WaitAnswered)
    }
    if charges.since(session, turn_id, approved_at.get(_MORE, 1)).nanos >= limit:
        return _REACHED
    if _UNKNOWN not in approved_at and charges.since(session, turn_id).has_unknown:
        return _CANNOT_TELL
    return None
