"""Turns that wait for a process: new ones, and those that were interrupted.

A queued turn holds its project with a lease that nobody has. Whoever claims it gets a new one.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from slopweb.errors import SlopwebError
from slopweb.store.chat import log, turns
from slopweb.store.chat.turns import LEASED, Lease
from slopweb.store.tables import TurnRow, now_ms
from slopweb.trajectory.events import CallAbandoned, Draft, TurnDequeued, TurnEnded, TurnQueued

TRIES = 3
MAX_UNFINISHED = 100
"""The most turns that one account may have running or queued."""

CRASHED = "slopweb's process ended unexpectedly during this turn."
SHUT_DOWN = "slopweb was shut down during this turn."
GO_ON = "Its finished work is kept. Retry to go on."


@dataclass(frozen=True)
class Claim:
    lease: Lease
    model_id: str | None


def require_room(session: Session, account_id: str) -> None:
    """Raises if the account has too many running or queued turns, counting the new one."""
    if len(turns.paid_for_by(session, account_id)) > MAX_UNFINISHED:
        raise SlopwebError(
            f"You have {MAX_UNFINISHED} turns running or queued. Wait for one, or stop one."
        )


def add(session: Session, turn: TurnRow, at_ms: int | None = None) -> None:
    log.append_event(session, turn, TurnQueued(), at_ms)
    turns.grant(turn)
    turn.status, turn.draft = "queued", None


def waiting(session: Session) -> Sequence[str]:
    """Returns the ids of the queued turns, the longest waiting first."""
    queued = select(TurnRow.id).where(LEASED, TurnRow.status == "queued")
    return session.exec(queued.order_by(col(TurnRow.heartbeat_at_ms))).all()


def running_count(session: Session) -> int:
    running = select(func.count()).where(LEASED, TurnRow.status == "running")
    return session.exec(running).one()


def claim(session: Session, turn_id: str) -> Claim | None:
    """Claims a queued turn. Returns None if another process was first, or the turn was stopped."""
    turn = session.get(TurnRow, turn_id)
    if turn is None or turn.status != "queued":
        return None
    log.append_event(session, turn, TurnDequeued())
    turn.status = "running"
    return Claim(turns.grant(turn), turn.model_id)


def interrupt(
    session: Session, lease: Lease, reason: str, draft: Draft | None, at_ms: int | None = None
) -> None:
    """Requeues a turn, to go on from its last committed step. Only a shutdown costs it no try.

    A command's turn fails instead, as there may be no server to take it up.
    """
    turn = turns.held(session, lease)
    turn.failed_tries += reason != SHUT_DOWN
    if turn.stop_requested:
        ended = TurnEnded(status="stopped", draft=draft)
    elif turn.by_command:
        ended = TurnEnded(status="failed", error=f"{reason}\n\n{GO_ON}", draft=draft)
    elif turn.failed_tries >= TRIES:
        error = f"{reason} The turn was interrupted {TRIES} times, so slopweb gave up."
        ended = TurnEnded(status="failed", error=f"{error}\n\n{GO_ON}", draft=draft)
    else:
        noticed = CallAbandoned(reason=reason, wait_ms=0, draft=draft, cause="interrupted")
        log.append_event(session, turn, noticed, at_ms)
        return add(session, turn, at_ms)
    return turns.end(session, lease, ended, at_ms)


def orphans(session: Session, lease_ms: int, except_turns: Collection[str]) -> list[TurnRow]:
    """Returns the running turns whose holders have been silent long enough to count as dead."""
    return list(session.exec(_silent(lease_ms, except_turns)))


def adopt_orphans(
    session: Session,
    lease_ms: int,
    except_turns: Collection[str],
    *,
    serves: bool,
    project_id: str | None = None,
) -> list[str]:
    """Interrupts the turns whose process has died, and returns their projects' ids.

    A process that `serves` the queue also takes on a command's turn.
    """
    silent = _silent(lease_ms, except_turns).with_for_update(key_share=True)
    found = session.exec(
        silent.where(TurnRow.project_id == project_id) if project_id else silent
    ).all()
    for turn in found:
        turn.by_command, last_seen_ms = turn.by_command and not serves, turn.heartbeat_at_ms
        interrupt(session, turns.grant(turn), CRASHED, turns.draft_of(turn), last_seen_ms)
    return [turn.project_id for turn in found]


def give_way(session: Session, project_id: str) -> None:
    """Fails an interrupted, queued turn, so that a command need not wait for a server."""
    turn = turns.running(session, project_id)
    if turn and turn.status == "queued":
        before = log.events_of(session, [turn.id])[-2].payload
        if isinstance(before, CallAbandoned):
            turns.abandon(session, turn, f"{before.reason}\n\n{GO_ON}")


def _silent(lease_ms: int, except_turns: Collection[str]) -> SelectOfScalar[TurnRow]:
    is_silent = col(TurnRow.heartbeat_at_ms) < now_ms() - lease_ms
    is_wanted = col(TurnRow.id).not_in(except_turns)
    return select(TurnRow).where(LEASED, TurnRow.status == "running", is_silent, is_wanted)
