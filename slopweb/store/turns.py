"""A turn's life under its lease. Only the lease's holder can write, and each write checks."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, select

from slopweb.errors import SlopwebError
from slopweb.store import files, log, versions
from slopweb.store.tables import EventRow, Project, TurnRow, now_ms
from slopweb.trajectory.events import (
    BuildFinished,
    Draft,
    MessageAdded,
    Payload,
    Problem,
    TurnEnded,
    TurnResumed,
    TurnStarted,
)
from slopweb.trajectory.transcript import Entry
from slopweb.trajectory.wording import gist

LEASE_MS = 10_000
"""A holder that has been silent for this long is taken for dead."""

_LEASED = select(TurnRow).where(col(TurnRow.lease_token).is_not(None))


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
    lease = _grant(turn)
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
    lease = _grant(turn)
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
    """Commit one step whole: what people see, what the model gets back, and its effect."""
    turn = held(session, lease)
    if changes:
        files.change(session, lease.project_id, changes)
    for entry in entries:
        log.append_entry(session, turn, entry)
    for event in events:
        log.append_event(session, turn, event, at_ms)
        if isinstance(event, TurnStarted | MessageAdded) and event.images:
            files.add_unused(session, lease.project_id, {i.path: i.hash for i in event.images})
        if isinstance(event, BuildFinished):
            files.record_build(session, lease.project_id, event.problems)


def heartbeat(session: Session, lease: Lease, draft: Draft | None) -> bool:
    """Renew the lease, and return whether anyone has asked the turn to stop."""
    turn = held(session, lease)
    turn.draft = draft.model_dump() if draft else None
    return turn.stop_requested


def end(session: Session, lease: Lease, ended: TurnEnded, at_ms: int | None = None) -> None:
    turn = held(session, lease)
    log.append_event(session, turn, ended, at_ms)
    prompt = session.get_one(EventRow, (turn.project_id, turn.seq)).payload["prompt"]
    title = gist(" ".join(prompt.split()), 100) or "An image"
    turn.last_version = versions.save(session, turn.project_id, "turn", title, turn.id).number
    turn.status, turn.lease_token, turn.draft = ended.status, None, None


def record_late_build(
    session: Session, project_id: str, built: Mapping[str, bytes], problems: Sequence[Problem]
) -> None:
    """Record a build made between turns, unless the files have moved on meanwhile.

    A turn that has begun since makes its own, so that its model hears the result.
    """
    manifest = {path: files.blob_hash(content) for path, content in built.items()}
    if manifest == files.listing(session, project_id) and not running(session, project_id):
        files.record_build(session, project_id, problems)


def request_stop(session: Session, project_id: str) -> str | None:
    """Return the id of the turn that is to stop, if one is running."""
    if turn := running(session, project_id):
        turn.stop_requested = True
    return turn.id if turn else None


def paid_for_by(session: Session, account_id: str) -> Sequence[TurnRow]:
    """Of those that are running."""
    return session.exec(_LEASED.where(TurnRow.payer_id == account_id)).all()


def had_others(session: Session, project: Project) -> bool:
    """Whether anyone but its owner has worked on it."""
    ours = select(TurnRow.id).where(TurnRow.project_id == project.id)
    return session.exec(ours.where(TurnRow.payer_id != project.owner_id)).first() is not None


def running(session: Session, project_id: str) -> TurnRow | None:
    return session.exec(_LEASED.where(TurnRow.project_id == project_id)).first()


def saved_draft(session: Session, project_id: str) -> Draft | None:
    turn = running(session, project_id)
    return Draft.model_validate(turn.draft) if turn and turn.draft else None


@dataclass(frozen=True)
class Orphan:
    """A turn whose process died, as it was at its last heartbeat."""

    lease: Lease
    draft: Draft | None
    stop_requested: bool
    last_seen_ms: int


def adopt_orphans(session: Session, except_turns: Collection[str]) -> list[Orphan]:
    """Take over the turns whose leases have run out."""
    expired = _LEASED.where(
        col(TurnRow.heartbeat_at_ms) < now_ms() - LEASE_MS,
        col(TurnRow.id).not_in(except_turns),
    )
    return [
        Orphan(
            last_seen_ms=turn.heartbeat_at_ms,
            draft=saved_draft(session, turn.project_id),
            stop_requested=turn.stop_requested,
            lease=_grant(turn),
        )
        for turn in session.exec(expired).all()
    ]


def _grant(turn: TurnRow) -> Lease:
    turn.lease_token, turn.heartbeat_at_ms = secrets.token_hex(16), now_ms()
    return Lease(turn.project_id, turn.id, turn.lease_token)


def held(session: Session, lease: Lease) -> TurnRow:
    turn = session.get_one(TurnRow, lease.turn_id, with_for_update=True)
    if turn.lease_token != lease.token:
        raise LeaseLostError(lease.turn_id)
    turn.heartbeat_at_ms = now_ms()
    return turn
