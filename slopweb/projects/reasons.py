"""Says why a line is in an app: who wrote it, for which prompt, and after which thought."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from sqlmodel import Session

from slopweb.projects import moving_in
from slopweb.store.apps import files, projects, versions
from slopweb.store.chat import attachments, log
from slopweb.store.chat.origins import Origins
from slopweb.store.people.access import ProjectAccess, Role
from slopweb.store.tables import EventRow, FileOrigin, Version
from slopweb.trajectory import lines
from slopweb.trajectory.diffs import bare_lines, diff
from slopweb.trajectory.guests import for_guests
from slopweb.trajectory.parts import CallPart, MessagePart, ToolPart
from slopweb.trajectory.redaction import Redactor
from slopweb.trajectory.reducer import reduce
from slopweb.trajectory.turn import Turn

Source = Literal["model", "user", "starter", "import"]


@dataclass(frozen=True)
class Reason:
    source: Source
    summary: str
    """One sentence of slopweb's own, on where the line is from."""
    prompt: str | None = None
    message: str | None = None
    """The last message that the user added to the turn before the step."""
    thought: str | None = None
    """The reasoning of the call that made the step, as Details shows it."""
    turn: str | None = None
    row: str | None = None
    """The id of the step's row in Details, if that turn is in the chat that is shown."""
    path: str | None = None
    diff: str | None = None
    line: int | None = None
    """The number that the line had after the change."""
    version: int | None = None
    at_ms: int | None = None


class Reasons:
    """Answers for one reader, within one transaction."""

    def __init__(self, session: Session, reader: ProjectAccess, redactor: Redactor) -> None:
        self._session = session
        self._project_id = reader.project.id
        self._is_member = reader.role >= Role.VIEWER
        self._redactor = redactor
        self.origins = Origins(session, self._project_id)

    def of_line(self, file: FileOrigin, index: int) -> Iterator[Reason]:
        """Yields the change that wrote a line, and then those that wrote the lines it replaced."""
        line = lines.line_at(file.runs, index)
        while line.change:
            change = self.origins.get(line.change)
            yield replace(self._of_change(change), line=line.at + 1)
            old, new = map(bare_lines, map(self._content, (change.previous_blob, change.blob)))
            if (before := lines.replaced(old, new, line.at)) is None:
                return
            runs = self.origins.get(change.previous).runs if change.previous else None
            line = lines.line_at(runs, before)
        yield self._of_beginning()

    def made_by(self, turn_id: str, call_id: str) -> dict[str, list[int]]:
        """Returns the numbers of the lines that a call wrote and that are still there, by path."""
        if turn_id not in self._conversation:
            return {}
        events = log.events_of(self._session, [turn_id])
        turn = reduce(Turn(id=turn_id), events)
        steps = {step.id for call, step in turn.steps_by_call if call == call_id}
        written = self.origins.of_steps([event.seq for event in events if event.id in steps])
        numbers, made = {change.number for change in written}, {}
        first = min((change.version for change in written), default=None)
        for path in () if first is None else sorted(self.origins.paths_changed_after(first - 1)):
            found = enumerate(lines.unpacked(self.origins.of_file(path).runs or []), 1)
            if ours := [number for number, line in found if line.change in numbers]:
                made[path] = ours
        return made

    def _of_beginning(self) -> Reason:
        first = self._version(0)
        assert first is not None
        if first.title == projects.NEW_APP:
            return Reason("starter", "It is from the starter that every new app begins as.")
        how = "remixed" if first.title == projects.REMIXED else "imported"
        return Reason("import", f"It was already there when the app was {how}.")

    def _of_change(self, change: FileOrigin) -> Reason:
        version = self._version(change.version)
        turn_id = version.turn_id if version else self.origins.running_turn_id
        if turn_id:
            number = version.number if version else None
            return replace(self._of_turn(turn_id, change), version=number)
        assert version is not None
        if version.title == moving_in.TITLE:
            reason = Reason("import", "slopweb wrote it when it moved the app's backend in.")
        elif version.kind == "git":
            reason = Reason("import", f"It came in a commit made elsewhere. {version.title}.")
        else:
            reason = Reason("user", f"A person wrote it, with no model: {version.title}.")
        reason = replace(reason, version=version.number, at_ms=version.created_at_ms)
        if not self._is_member:
            return reason
        before, after = self._content(change.previous_blob), self._content(change.blob)
        return replace(reason, path=change.path, diff=diff(before, after, self._redactor).text)

    def _of_turn(self, turn_id: str, change: FileOrigin) -> Reason:
        is_shown = turn_id in self._conversation
        if not (is_shown or self._is_member):
            return Reason("model", "The model wrote it in a branch of the chat that is not shared.")
        events = log.events_of(self._session, [turn_id])
        turn = reduce(Turn(id=turn_id), events if self._is_member else map(for_guests, events))
        told = Reason("model", "", turn.prompt, turn=turn_id, at_ms=events[0].at_ms)
        if change.step is None:
            earlier = attachments.in_conversation(self._session, self._project_id)
            if change.path in (*earlier, *(one.path for one in turn.attachments)):
                return replace(told, source="user", summary="It was attached to a prompt.")
            return replace(told, summary="slopweb generated it for one of this turn's steps.")

        event = self._session.get_one(EventRow, (self._project_id, change.step))
        before = turn.parts[: [part.id for part in turn.parts].index(event.id) + 1]
        *_, step = before
        assert isinstance(step, ToolPart)
        assert step.change is not None
        call = next((part for part in reversed(before) if isinstance(part, CallPart)), None)
        message = next((part for part in reversed(before) if isinstance(part, MessagePart)), None)
        thought = call.content if call else None
        where = "" if is_shown else ", in another branch of the chat"
        lacks = "" if thought else " That call had no readable thought."
        return replace(
            told,
            summary=f"The model wrote it{where}.{lacks}",
            message=message.content if message else None,
            thought=thought,
            row=step.id if is_shown else None,
            path=step.change.path,
            diff=step.change.diff,
            at_ms=event.at_ms,
        )

    @cached_property
    def _conversation(self) -> set[str]:
        return set(log.conversation(self._session, self._project_id))

    def _version(self, number: int) -> Version | None:
        return versions.find(self._session, self._project_id, number)

    def _content(self, blob: str | None) -> bytes:
        return files.blob(self._session, blob) if blob else b""
