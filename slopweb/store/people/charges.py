"""The ledger of what calls cost, and its sums by turn, project and day."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, exists, func, select, update

from slopweb.store.tables import DAY_MS, Account, Charge, EventRow, Project, TurnRow
from slopweb.trajectory import events as e
from slopweb.trajectory.cost import NO_LIMIT, UNKNOWN, Cost

_HAS_ENDED = col(Charge.lease_token).is_(None)
_IS_UNDER_WAY = exists().where(
    col(TurnRow.id) == Charge.turn_id, col(TurnRow.lease_token) == Charge.lease_token
)
_MODELS_WORK = (e.CallCompleted, e.ThoughtImported, e.TextImported, e.ToolFinished)


def begin(session: Session, turn: TurnRow) -> None:
    """Enters a call before it is made, so that one that a crash cuts short counts as unknown."""
    about: dict[str, Any] = {"payer_id": turn.payer_id, "project_id": turn.project_id}
    if _unrecorded(session, TurnRow.id, col(TurnRow.id) == turn.id):
        # An imported or copied turn is resumed. Its earlier calls belong to no day of ours.
        session.add(Charge(turn_id=turn.id, at_ms=0, **about))
    seq = session.get_one(Project, turn.project_id).last_seq
    session.add(Charge(turn_id=turn.id, seq=seq, lease_token=turn.lease_token, **about))


def end(session: Session, turn: TurnRow, cost: Cost) -> None:
    open_ones = select(Charge).where(
        Charge.turn_id == turn.id, Charge.lease_token == turn.lease_token
    )
    session.exec(open_ones.limit(1)).one().sqlmodel_update({"lease_token": None, **_columns(cost)})


def add_for_app(session: Session, project_id: str, payer_id: str, cost: Cost) -> None:
    session.add(Charge(payer_id=payer_id, project_id=project_id, **_columns(cost)))


def forget_project(session: Session, project_id: str) -> None:
    ours = update(Charge).where(col(Charge.project_id) == project_id)
    session.exec(ours.values(project_id=None, turn_id=None))


def by_turn(session: Session, project_id: str) -> dict[str | None, Cost]:
    """Returns the cost of each turn that called a model, and under None that of the app's calls."""
    found = _sums(session, Charge.turn_id, col(Charge.project_id) == project_id)
    elsewhere = _unrecorded(session, TurnRow.id, col(TurnRow.project_id) == project_id)
    return found | dict.fromkeys(elsewhere, UNKNOWN)


def by_project(session: Session, project_ids: Collection[str]) -> dict[str, Cost]:
    found = _sums(session, Charge.project_id, col(Charge.project_id).in_(project_ids))
    for project_id in _unrecorded(
        session, TurnRow.project_id, col(TurnRow.project_id).in_(project_ids)
    ):
        found[project_id] = found.get(project_id, Cost()) + UNKNOWN
    return found


def by_day(session: Session, first_day: int, payer_id: str | None) -> dict[int, Cost]:
    """Returns what one account, or everyone, spent on each day since 1970, in UTC."""
    theirs = [col(Charge.payer_id) == payer_id] if payer_id else []
    day = (col(Charge.at_ms) // DAY_MS).label("day")
    return _sums(session, day, col(Charge.at_ms) >= first_day * DAY_MS, *theirs)


def since(session: Session, turn_id: str, seq: int = 1) -> Cost:
    """Returns the cost of the calls that a turn began after an event, and saw to their end."""
    later = (col(Charge.turn_id) == turn_id, col(Charge.seq) >= seq, _HAS_ENDED)
    return _sums(session, Charge.turn_id, *later).get(turn_id, Cost())


def limit_of(session: Session, turn_id: str) -> int | None:
    turn = session.get_one(TurnRow, turn_id)
    if turn.cost_limit is None:
        return session.get_one(Account, turn.payer_id).cost_limit
    return None if turn.cost_limit == NO_LIMIT else turn.cost_limit


def _columns(cost: Cost) -> dict[str, Any]:
    return {"nanos": None if cost.has_unknown else cost.nanos, "is_estimate": cost.is_estimate}


def _sums(session: Session, key: Any, *which: ColumnElement[bool]) -> dict[Any, Cost]:
    unknown = func.count().filter(col(Charge.nanos).is_(None))
    estimated = func.count().filter(col(Charge.is_estimate))
    query = select(key, func.sum(Charge.nanos), unknown, estimated)
    return {
        name: Cost(nanos=nanos or 0, has_unknown=unknown > 0, is_estimate=estimated > 0)
        for name, nanos, unknown, estimated in session.exec(
            query.where(*which, _HAS_ENDED | ~_IS_UNDER_WAY).group_by(key)
        )
    }


def _unrecorded(session: Session, key: Any, which: ColumnElement[bool]) -> set[str]:
    """Finds the turns whose calls were made elsewhere: those that were imported or copied."""
    is_recorded = exists().where(col(Charge.turn_id) == TurnRow.id)
    titles = [event.title for event in _MODELS_WORK]
    had_calls = exists().where(col(EventRow.turn_id) == TurnRow.id, col(EventRow.title).in_(titles))
    return set(session.exec(select(key).where(which, ~is_recorded, had_calls)))
