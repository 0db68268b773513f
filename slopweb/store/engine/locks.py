"""How writes to PostgreSQL take turns. A project's lock is its row's."""

from sqlalchemy import Connection, Select, event
from sqlalchemy.orm import ORMExecuteState
from sqlmodel import Session

from slopweb.store.engine.database import Scope
from slopweb.store.tables import Project

EVERYTHING, MIGRATION, _SERVER = range(0x736C_6F70_0001, 0x736C_6F70_0004)
"""Keys of advisory locks. Every write shares the first, so its sole holder keeps them all out."""

_SHARED = f"pg_advisory_xact_lock_shared({EVERYTHING})"
_TAKEN = {
    # Sign-ins queue up behind this one, so it waits only briefly for a project, and is tried again.
    "server": [
        _SHARED,
        f"pg_advisory_xact_lock({_SERVER})",
        "set_config('lock_timeout', '200ms', true)",
    ],
    "project": [_SHARED],
    # All other writes queue up behind this one while it waits.
    "everything": [
        "set_config('lock_timeout', '300ms', true)",
        f"pg_advisory_xact_lock({EVERYTHING})",
    ],
    "nothing": [],
}


def begin(connection: Connection, scope: Scope, longest_pause: str) -> None:
    patience = f"set_config('idle_in_transaction_session_timeout', '{longest_pause}', true)"
    connection.exec_driver_sql(f"SELECT {', '.join([patience, *_TAKEN[scope.kind]])}")


def lock_projects(session: Session, scope: Scope) -> None:
    """Only a write to the server can hold two projects, and only one runs, so none deadlock.

    A write that locks or changes an account must have locked its projects first.
    """
    if scope.project_id:
        session.get(Project, scope.project_id, with_for_update={"key_share": True})
    elif scope.kind == "server":
        event.listen(session, "do_orm_execute", _lock_what_is_loaded)


def _lock_what_is_loaded(state: ORMExecuteState) -> None:
    query = state.statement
    if isinstance(query, Select) and any(c["type"] is Project for c in query.column_descriptions):
        state.statement = query.with_for_update(key_share=True, of=Project)
