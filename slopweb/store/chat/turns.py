"""Begins, records and ends turns. Only a lease's holder can write, and each write checks that."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, select

from slopweb.app_files import AppFiles
from slopweb.errors import SlopwebError
from slopweb.store.apps import files, versions
from slopweb.store.chat import log
from slopweb.store.tables import EventRow, Project, TurnRow, now_ms
from slopweb.trajectory.events import (
    BuildFinished,
    Draft,
    Payload,
    Problem,
    TurnEnded,
    TurnResumed,
    TurnStarted,
)
from slopweb.trajectory.transcript import Entry
from slopweb.trajectory.wording import gist

LEASED = col(TurnRow.lease_token).is_not(None)
"""Selects the turns that are running or queued. An index covers them."""


@dataclass(frozen=True)
class Lease:
    project_id: str
    turn_id: str
    token: str


class LeaseLostError(Exception):
    """Another process has taken the turn over. The old holder must write nothing more."""


def require_idle(session: Session, project_id: str) -> None:
    if running(session, project_id):
        raise SlopwebError("This project is still working on a prompt. Wait for it, or stop it.")


def begin(session: Session, project_id: str, started: TurnStarted, *entries: Entry) -> Lease:
    require_idle(session, project_id)
    project = session.get_one(Project, project_id)
    version = versions.latest(session, project_id).number
    turn = TurnRow(
        project_id=project_id,
        payer_id=started.author or project.owner_id,
        parent_id=project.head_turn_id,
        seq=project.last_seq + 1,
        first_version=version,
        last_version=version,
    )
    lease = grant(turn)
    session.add(turn)
    session.flush()
    project.head_turn_id = turn.id
    record(session, lease, [started], entries)
    return lease


def resume(
    session: Session, project_id: str, turn_id: str, payer_id: str, *entries: Entry
) -> Lease:
    is_latest = session.get_one(Project, project_id).head_turn_id == turn_id
    if not is_latest or (turn := session.get_one(TurnRow, turn_id)).status != "failed":
        raise SlopwebError("Only the latest turn can be retried, and only after it has failed.")
    turn.status, turn.stop_requested, turn.payer_id = "running", False, payer_id
    turn.failed_tries = 0
    lease = grant(turn)
    record(session, lease, [TurnResumed()], entries)
    return lease


def record(
    session: Session,
    lease: Lease,
    events: Sequence[Payload] = (),
    entries: Sequence[Entry] = (),
    changes: files.Changes | None = None,
    at_ms: int | None = None,
) -> None:
    """Commits one step whole: what people see, what the model gets back, and its effect."""
    turn = held(session, lease)
    if changes:
        files.change(session, lease.project_id, changes)
    for entry in entries:
        log.append_entry(session, turn, entry)
    for event in events:
        log.append_event(session, turn, event, at_ms)
        if isinstance(event, BuildFinished):
            files.record_build(session, lease.project_id, event.problems)


def heartbeat(session: Session, drafts: Mapping[Lease, Draft | None]) -> set[Lease]:
    """Renews these leases. Returns those whose turns are to stop, or that have been lost.

    It waits for no row. A turn that is being written is renewed by that write.
    """
    by_token = {lease.token: lease for lease in drafts}
    ours = (
        col(TurnRow.id).in_([one.turn_id for one in drafts]),
        col(TurnRow.lease_token).in_(by_token),
    )
    wanted = session.exec(select(TurnRow.lease_token).where(*ours, ~col(TurnRow.stop_requested)))
    unwanted = by_token.keys() - set(wanted)
    free = select(TurnRow).where(*ours).with_for_update(key_share=True, skip_locked=True)
    for turn in session.exec(free):
        draft = drafts[by_token[turn.lease_token or ""]]
        turn.heartbeat_at_ms, turn.draft = now_ms(), draft.model_dump() if draft else None
    return {by_token[token] for token in unwanted}


def end(session: Session, lease: Lease, ended: TurnEnded, at_ms: int | None = None) -> None:
    turn = held(session, lease)
    log.append_event(session, turn, ended, at_ms)
    release(session, turn, ended.status)


def release(session: Session, turn: TurnRow, status: str) -> None:
    """Gives up the turn's lease, and keeps its files as a version."""
    prompt = session.get_one(EventRow, (turn.project_id, turn.seq)).payload["prompt"]
    title = gist(" ".join(prompt.split()), 100) or "An attachment"
    turn.last_version = versions.save(session, turn.project_id, "turn", title, turn.id).number
    turn.status, turn.lease_token, turn.draft = status, None, None


def left_unbuilt(session: Session, project_id: str) -> AppFiles | None:
    """Returns the project's files, if they need a build and no turn is there to make it."""
    is_due = files.need_build(session, project_id) and not running(session, project_id)
    return files.current(session, project_id) if is_due else None


def record_late_build(
    session: Session, project_id: str, built: Mapping[str, bytes], problems: Sequence[Problem]
) -> None:
    """Records a build made between turns, unless the files have moved on meanwhile.

    A turn that has begun since makes its own, so that its model hears the result.
    """
    manifest = AppFiles.of(built).manifest()
    if manifest == files.listing(session, project_id) and not running(session, project_id):
        files.record_build(session, project_id, problems)


def abandon(session: Session, turn: TurnRow, error: str | None = None) -> None:
    """Ends a turn that no process is working on, with what it had shown by then."""
    stopped = turn.stop_requested
    ended = TurnEnded(
        status="stopped" if stopped else "failed",
        error=None if stopped else error,
        draft=draft_of(turn),
    )
    last_seen_ms = turn.heartbeat_at_ms
    end(session, grant(turn), ended, last_seen_ms)


def request_stop(session: Session, project_id: str) -> str | None:
    """Asks the project's turn to stop, and returns its id, if any. A queued one stops at once."""
    if (turn := running(session, project_id)) is None:
        return None
    turn.stop_requested = True
    if turn.status == "queued":
        abandon(session, turn)
    return turn.id


def paid_for_by(session: Session, account_id: str) -> Sequence[TurnRow]:
    """Returns the running and queued turns that the account pays for."""
    return session.exec(select(TurnRow).where(LEASED, TurnRow.payer_id == account_id)).all()


def had_others(session: Session, project: Project) -> bool:
    """Returns whether anyone but the project's owner has worked on it."""
    ours = select(TurnRow.id).where(TurnRow.project_id == project.id)
    return session.exec(ours.where(TurnRow.payer_id != project.owner_id)).first() is not None


def running(session: Session, project_id: str) -> TurnRow | None:
    """Returns the project's running or queued turn, if it has one."""
    return session.exec(select(TurnRow).where(LEASED, TurnRow.project_id == project_id)).first()


def saved_drafts(session: Session, project_ids: Collection[str]) -> dict[str, Draft]:
    ours = select(TurnRow).where(LEASED, col(TurnRow.project_id).in_(project_ids))
    return {turn.project_id: draft for turn in session.exec(ours) if (draft := draft_of(turn))}


def draft_of(turn: TurnRow) -> Draft | None:
    return Draft.model_validate(turn.draft) if turn.draft else None


def grant(turn: TurnRow) -> Lease:
    """Gives the turn a new lease, so that its previous holder can no longer write."""
    turn.lease_token, turn.heartbeat_at_ms = secrets.token_hex(16), now_ms()
    return Lease(turn.project_id, turn.id, turn.lease_token)


def held(session: Session, lease: Lease) -> TurnRow:
    turn = session.get(TurnRow, lease.turn_id)
    if turn is None or turn.lease_token != lease.token:
        raise LeaseLostError(lease.turn_id)
    turn.heartbeat_at_ms = now_ms()
    return turn
