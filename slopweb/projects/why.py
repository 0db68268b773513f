"""Answers "Why is this here?" for a line or an element, and finds what a thought has made."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.models.registry import Models
from slopweb.preview.direct_edits import Place, SourceEditor
from slopweb.projects.reasons import Reason, Reasons
from slopweb.store.apps import files
from slopweb.store.chat import origins
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Reader, Role
from slopweb.store.tables import FileOrigin
from slopweb.trajectory.diffs import bare_lines
from slopweb.trajectory.redaction import Redactor

EARLIER = 3
MOST_EARLIER = 100


@dataclass(frozen=True)
class Answer:
    path: str
    line: int
    reasons: list[Reason]
    """The change that wrote the line, and then the earlier changes to it."""
    has_more: bool


class Why:
    def __init__(self, db: Database, models: Models, source_editor: SourceEditor) -> None:
        self._db = db
        self._models = models
        self._source_editor = source_editor

    async def of_line(
        self,
        reader: Reader,
        project_id: str,
        path: str,
        line: int,
        blob: str = "",
        earlier: int = EARLIER,
    ) -> Answer:
        """`line` counts in the content `blob`, or else in the file as it is now."""
        redactor, most = await self._models.current_redactor(), 1 + min(earlier, MOST_EARLIER)

        def answer(session: Session) -> tuple[list[Reason], list[FileOrigin]]:
            reasons = _reasons(session, reader, project_id, redactor)
            file, content = _file(session, reasons, path, blob)
            length = len(bare_lines(content))
            if not 0 < line <= length:
                raise SlopwebError(f"{path} has no line {line}. It has {length:,}.")
            return list(islice(reasons.of_line(file, line - 1), most + 1)), reasons.origins.unsaved

        found, unsaved = await self._db.read(answer)
        await origins.save(self._db, unsaved)
        return Answer(path, line, found[:most], len(found) > most)

    async def of_element(
        self, reader: Reader, project_id: str, place: Place, earlier: int = EARLIER
    ) -> Answer:
        """Answers for the line of the element's own text, or else for that of its tag."""
        _, content = await self._db.read(
            lambda session: _file(
                session, _reasons(session, reader, project_id), place.file, place.blob
            )
        )
        line = await self._source_editor.main_line(place, content)
        return await self.of_line(reader, project_id, place.file, line, place.blob, earlier)

    async def made_by(
        self, reader: Reader, project_id: str, turn_id: str, call_id: str
    ) -> dict[str, Any]:
        """Returns the files that still have lines from a model call, and the elements on them."""

        def written(session: Session) -> dict[str, tuple[bytes, list[int]]]:
            made = _reasons(session, reader, project_id).made_by(turn_id, call_id)
            return {
                path: (files.read(session, project_id, path) or b"", made[path]) for path in made
            }

        found = await self._db.read(written)
        return {"files": list(found), "elements": await self._source_editor.elements_on(found)}


def _reasons(
    session: Session, reader: Reader, project_id: str, redactor: Redactor | None = None
) -> Reasons:
    allowed = access.require(session, reader, project_id, Role.CHAT_GUEST)
    return Reasons(session, allowed, redactor or Redactor())


def _file(session: Session, reasons: Reasons, path: str, blob: str) -> tuple[FileOrigin, bytes]:
    origins, file = reasons.origins, None
    if (path + blob).isprintable():
        file = origins.of_content(path, blob) if blob else origins.of_file(path)
    if file is None or file.blob is None:
        raise SlopwebError(f"The app has no file {path!r}.")
    return file, files.blob(session, file.blob)
