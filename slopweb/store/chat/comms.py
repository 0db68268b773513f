"""Every request to a provider, and its response.

A request repeats the conversation so far. Its messages are stored as links of a chain, each named
by a hash of itself and all before it, so a call adds only the messages that are new.
"""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import literal
from sqlalchemy.orm import defer
from sqlmodel import Session, col, func, select

from slopweb.store.chat import turns
from slopweb.store.people import access, charges, spending
from slopweb.store.people.access import Reader, Role
from slopweb.store.tables import Comm, Piece
from slopweb.trajectory.cost import UNKNOWN, Cost
from slopweb.trajectory.events import Usage, Value

PAGE = 20
_MESSAGE_FIELDS = ("input", "messages")

Json = dict[str, Any]


class Ending(Value):
    duration_ms: int
    status: int | None = None
    """The HTTP status, if the request got that far."""
    error: str | None = None
    stopped: bool = False
    cut_off: str | None = None
    usage: Usage = Usage()
    thinking: str = ""
    text: str = ""
    tools: tuple[str, ...] = ()
    has_body: bool = False
    cost: Cost | None = None


@dataclass(frozen=True)
class Chain:
    """A request's pieces, each with its hash."""

    rest: tuple[str, Json]
    messages: Sequence[tuple[str, Any]]

    @classmethod
    def of(cls, project_id: str, body: Json) -> "Chain":
        def link(previous: str, piece: Any) -> str:
            return hashlib.sha256(f"{previous}{json.dumps(piece)}".encode()).hexdigest()

        rest: Json = {
            name: [] if name in _MESSAGE_FIELDS else value for name, value in body.items()
        }
        messages, digest = [], project_id
        for message in next((body[name] for name in _MESSAGE_FIELDS if name in body), []):
            digest = link(digest, message)
            messages.append((digest, message))
        return cls((link(project_id, rest), rest), messages)


@dataclass(frozen=True)
class Page:
    comms: Sequence[Comm]
    """The page's requests, newest first, and without their responses."""
    skipped: int
    total: int


def begin(
    session: Session, lease: turns.Lease, chain: Chain, about: Json, shown: Callable[[Any], Any]
) -> int:
    """Records a request, and returns its id. `shown` makes each new piece fit to show."""

    def add(digest: str, content: Any, previous: str | None = None) -> bool:
        if is_new := session.exec(select(Piece.hash).where(Piece.hash == digest)).first() is None:
            piece = Piece(hash=digest, project_id=lease.project_id, content=shown(content))
            piece.previous = previous
            session.add(piece)
        return is_new

    turn = turns.held(session, lease)
    spending.require_allowance(session, turn.payer_id)
    charges.begin(session, turn)
    hashes = [None, *(digest for digest, _ in chain.messages)]
    with session.no_autoflush:  # No two have the same hash, so one statement can insert them all.
        add(*chain.rest)
        for place in reversed(range(len(chain.messages))):
            if not add(*chain.messages[place], previous=hashes[place]):
                break
    comm = Comm(
        project_id=lease.project_id,
        turn_id=lease.turn_id,
        request=chain.rest[0],
        last_message=hashes[-1],
        **about,
    )
    session.add(comm)
    session.flush()
    assert comm.id is not None
    return comm.id


def end(
    session: Session, lease: turns.Lease, comm_id: int, ending: Ending, response: Any, tokens: int
) -> None:
    turn = turns.held(session, lease)
    charges.end(session, turn, ending.cost or UNKNOWN)
    comm = session.get_one(Comm, comm_id)
    comm.ending, comm.response = ending.model_dump(mode="json"), response
    spending.add(session, turn.payer_id, tokens)


def page(session: Session, reader: Reader, project_id: str, skip: int = 0) -> Page:
    ours = Comm.project_id == access.project(session, reader, project_id, Role.EDITOR).id
    total = session.exec(select(func.count()).select_from(Comm).where(ours)).one()
    newest = select(Comm).where(ours).order_by(col(Comm.id).desc()).options(defer(Comm.response))
    return Page(session.exec(newest.offset(skip).limit(PAGE)).all(), skip, total)


def find(session: Session, reader: Reader, project_id: str, comm_id: int) -> Comm | None:
    access.project(session, reader, project_id, Role.EDITOR)
    comm = session.get(Comm, comm_id) if comm_id < 2**31 else None
    return comm if comm and comm.project_id == project_id else None


def request(session: Session, comm: Comm) -> Json:
    last = select(Piece.previous, Piece.content, literal(0).label("age"))
    chain = last.where(Piece.hash == comm.last_message).cte(recursive=True)
    chain = chain.union_all(
        select(Piece.previous, Piece.content, chain.c.age + 1).where(Piece.hash == chain.c.previous)
    )
    messages = list(session.exec(select(chain.c.content).order_by(chain.c.age.desc())))
    rest: Json = session.get_one(Piece, comm.request).content
    return {name: messages if name in _MESSAGE_FIELDS else value for name, value in rest.items()}
