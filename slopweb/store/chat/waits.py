"""Turns that wait for the user. Such a turn is its project's latest, and has no lease."""

from dataclasses import dataclass

from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.store.chat import log, turns
from slopweb.store.chat.turns import Lease
from slopweb.store.tables import Project, TurnRow
from slopweb.trajectory.events import (
    MessageAdded,
    ToolFinished,
    TurnEnded,
    TurnWaiting,
    WaitAnswered,
)
from slopweb.trajectory.transcript import Entry

UNANSWERED = "Error: the user did not answer, and the turn was stopped."
UNSEEN = (
    "Error: the user wrote their next message before they saw this. Go on with both requests, and "
    "make this call again if you still need it."
)
OVER = "That turn is no longer waiting for this answer."


@dataclass(frozen=True)
class OpenWait:
    turn_id: str
    seq: int
    """The sequence number of its event, which tells it from the turn's other waits."""
    event: TurnWaiting


@dataclass(frozen=True)
class Answer:
    """Either the waiting call's result, or the topic of an approval."""

    result: str = ""
    shown: str = ""
    """The result as people see it."""
    ok: bool = True
    said: str = ""
    """What the chat shows as the user's words."""
    approved: str = ""


def begin(session: Session, lease: Lease, waiting: TurnWaiting) -> None:
    """Makes a turn wait.

    Its files become a version, so that the user can edit and undo meanwhile.
    """
    turn = turns.held(session, lease)
    if turn.stop_requested:
        return turns.end(session, lease, TurnEnded(status="stopped"))
    log.append_event(session, turn, waiting)
    return turns.release(session, turn, "waiting")


def of(session: Session, project_id: str) -> OpenWait | None:
    turn = _waiting(session, project_id)
    return _wait_of(session, turn) if turn else None


def answer(
    session: Session, project_id: str, wait: OpenWait, payer_id: str, answer: Answer
) -> Lease:
    """Resumes a turn with the answer to its wait. That may have ended since it was read."""
    if of(session, project_id) != wait:
        raise SlopwebError(OVER)
    turn = session.get_one(TurnRow, wait.turn_id)
    turn.status, turn.payer_id, turn.failed_tries = "running", payer_id, 0
    lease = turns.grant(turn)
    if answer.approved:
        turns.record(session, lease, [WaitAnswered(approved=answer.approved)])
    else:
        step, entry = _result(wait.event, answer.result, answer.shown, ok=answer.ok)
        said = [MessageAdded(text=answer.said, author=payer_id)] if answer.said else []
        turns.record(session, lease, [step, *said, WaitAnswered()], [entry])
    return lease


def stop(session: Session, project_id: str, result: str = UNANSWERED) -> bool:
    """Ends the project's wait, and returns whether it had one. A waiting call gets `result`."""
    if (turn := _waiting(session, project_id)) is None:
        return False
    if (waiting := _wait_of(session, turn).event).call_id:
        step, entry = _result(waiting, result, result, ok=False)
        log.append_entry(session, turn, entry)
        log.append_event(session, turn, step)
    log.append_event(session, turn, TurnEnded(status="stopped"))
    turn.status = "stopped"
    session.get_one(Project, project_id).touch()
    return True


def is_paused(session: Session, project_id: str) -> bool:
    """Says whether the turn itself waits for a yes, as at its limit of cost, and not a call."""
    wait = of(session, project_id)
    return wait is not None and wait.event.approval is not None and not wait.event.call_id


def _waiting(session: Session, project_id: str) -> TurnRow | None:
    turn = session.get(TurnRow, session.get_one(Project, project_id).head_turn_id or "")
    return turn if turn and turn.status == "waiting" else None


def _wait_of(session: Session, turn: TurnRow) -> OpenWait:
    last = log.events_of(session, [turn.id])[-1]
    assert isinstance(last.payload, TurnWaiting)
    return OpenWait(turn.id, last.seq, last.payload)


def _result(
    waiting: TurnWaiting, result: str, shown: str, *, ok: bool
) -> tuple[ToolFinished, Entry]:
    call = {name: getattr(waiting, name) for name in ("call_id", "name", "arguments", "traits")}
    entry = Entry(type="tool_result", text=result, call_id=waiting.call_id)
    return ToolFinished(ok=ok, result=shown, **call), entry
