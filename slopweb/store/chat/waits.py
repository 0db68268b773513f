"""Turns that wait for the user. Such a turn is its project's latest, and has no lease."""

from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.store.chat import log, turns
from slopweb.store.chat.turns import Lease
from slopweb.store.tables import Project, TurnRow
from slopweb.trajectory.events import ToolFinished, TurnEnded, TurnWaiting, WaitAnswered
from slopweb.trajectory.transcript import Entry

UNANSWERED = "Error: the user did not answer, and the turn was stopped."


def begin(session: Session, lease: Lease, waiting: TurnWaiting) -> None:
    """Makes a turn wait.

    Its files become a version, so that the user can edit and undo meanwhile.
    """
    turn = turns.held(session, lease)
    if turn.stop_requested:
        return turns.end(session, lease, TurnEnded(status="stopped"))
    log.append_event(session, turn, waiting)
    return turns.release(session, turn, "waiting")


def of(session: Session, project_id: str) -> tuple[str, TurnWaiting] | None:
    """Returns the id of the project's waiting turn, and what it waits for."""
    turn = _waiting(session, project_id)
    return (turn.id, _event_of(session, turn)) if turn else None


def answer(
    session: Session, project_id: str, turn_id: str, payer_id: str, result: str, shown: str
) -> Lease:
    """Gives the waiting call its `result`, and resumes the turn. People see `shown` instead."""
    turn = _waiting(session, project_id)
    if turn is None or turn.id != turn_id:
        raise SlopwebError("That turn is no longer waiting for an answer.")
    turn.status, turn.payer_id, turn.failed_tries = "running", payer_id, 0
    lease = turns.grant(turn)
    step, entry = _result(session, turn, result, shown, ok=True)
    turns.record(session, lease, [step, WaitAnswered()], [entry])
    return lease


def stop(session: Session, project_id: str) -> bool:
    """Ends the project's wait, and returns whether it had one."""
    if turn := _waiting(session, project_id):
        step, entry = _result(session, turn, UNANSWERED, UNANSWERED, ok=False)
        log.append_entry(session, turn, entry)
        for event in (step, TurnEnded(status="stopped")):
            log.append_event(session, turn, event)
        turn.status = "stopped"
        session.get_one(Project, project_id).touch()
    return turn is not None


def _waiting(session: Session, project_id: str) -> TurnRow | None:
    turn = session.get(TurnRow, session.get_one(Project, project_id).head_turn_id or "")
    return turn if turn and turn.status == "waiting" else None


def _event_of(session: Session, turn: TurnRow) -> TurnWaiting:
    waiting = log.events_of(session, [turn.id])[-1].payload
    assert isinstance(waiting, TurnWaiting)
    return waiting


def _result(
    session: Session, turn: TurnRow, result: str, shown: str, *, ok: bool
) -> tuple[ToolFinished, Entry]:
    waiting = _event_of(session, turn)
    call = {name: getattr(waiting, name) for name in ("call_id", "name", "arguments", "traits")}
    entry = Entry(type="tool_result", text=result, call_id=waiting.call_id)
    return ToolFinished(ok=ok, result=shown, **call), entry
