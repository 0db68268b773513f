"""The vault of a server on PostgreSQL, whose processes share no folder.

Its rows are encrypted with the key in one more row, which SLOPWEB_SECRET_KEY encrypts if it is set.
"""

from collections.abc import Callable

from sqlalchemy import func
from sqlmodel import Session, select

from slopweb.errors import SlopwebError
from slopweb.store.engine import sealing
from slopweb.store.engine.database import Database
from slopweb.store.tables import Secret

_KEY = "vault.key"


class TableVault:
    def __init__(self, db: Database, outer_key: str | None) -> None:
        self._db = db
        self._outer_key = outer_key.encode() if outer_key else None

    def where(self, name: str) -> str:
        return f"{name} in the table `secret`"

    def read(self, name: str) -> bytes | None:
        def read(session: Session) -> bytes | None:
            is_there = session.scalar(select(func.to_regclass(Secret.__tablename__)))
            return self._content(session, name) if is_there else None

        return self._db.run(self._db.engine, read)

    def update(self, name: str, change: Callable[[bytes | None], bytes]) -> bytes:
        def update(session: Session) -> bytes:
            content = change(self._content(session, name))
            self._store(session, name, content)
            return content

        return self._db.run(self._db.writing, update)

    def seal_all(self) -> None:
        """Encrypts the rows that are not yet, as after an upgrade or a new SLOPWEB_SECRET_KEY."""

        def seal(session: Session) -> None:
            if self._content(session, _KEY) is None:
                self._store(session, _KEY, sealing.new_key())
            for row in session.exec(select(Secret)).all():
                if not sealing.is_sealed(row.content):
                    self._store(session, row.name, row.content)

        self._db.run(self._db.writing, seal)

    def _key_of(self, session: Session, name: str) -> bytes | None:
        return self._outer_key if name == _KEY else self._content(session, _KEY)

    def _store(self, session: Session, name: str, content: bytes) -> None:
        key = self._key_of(session, name)
        session.merge(
            Secret(name=name, content=sealing.seal(content, key, name) if key else content)
        )

    def _content(self, session: Session, name: str) -> bytes | None:
        row = session.get(Secret, name)
        if row is None or not sealing.is_sealed(row.content):
            return row.content if row else None
        content = sealing.unseal(row.content, self._key_of(session, name) or b"", name)
        if content is None:
            raise SlopwebError(
                "The saved keys cannot be decrypted. Set SLOPWEB_SECRET_KEY as it was, or restore "
                "a backup into an empty database."
            )
        return content
