"""Builds slopweb's turns and events from another product's conversation."""

from collections.abc import Iterator
from typing import Any

from slopweb.exchange.parsed import ParsedImport
from slopweb.store.tables import new_id, now_ms
from slopweb.trajectory import events as e
from slopweb.trajectory.inline import split_thinking
from slopweb.trajectory.record import Stamped, TurnRecord
from slopweb.trajectory.transcript import Entry, Origin

_FOREIGN = Origin("import", "", "")


class TurnBuilder:
    def __init__(self, parsed: ParsedImport) -> None:
        self.parsed = parsed
        self.model = ""
        self.status: e.Ending = "completed"
        """The status that the open turn will end with."""
        self._at_ms = now_ms()
        self._turns: list[TurnRecord] = []

    def at(self, moment: int | None) -> None:
        self._at_ms = self._at_ms if moment is None else moment

    def prompt(self, text: str, at: int | None = None) -> None:
        self.parsed.count(turns=1)
        self._end_turn()
        self.at(at)
        self._turns.append(TurnRecord([], is_timed=at is not None))
        self.add(e.TurnStarted(prompt=text.strip(), source="import"))

    def think(self, text: str, duration_ms: int | None = None, source_event: str = "") -> None:
        self.add(
            e.ThoughtImported(
                thinking=text.strip() or None,
                duration_ms=duration_ms,
                model=self.model,
                source_event=source_event[:100] or None,
            )
        )
        self._at_ms += duration_ms or 0

    def say(self, text: str, *, known_thoughts: frozenset[str] = frozenset()) -> None:
        """Adds a reply's text. Inline thinking is taken out of it, as for a live reply."""
        thoughts, answer = split_thinking(text, reasoned=bool(known_thoughts))
        for thought in thoughts:
            if thought.strip() not in known_thoughts:
                self.think(thought)
        if answer.strip():
            self.add(e.TextImported(output=answer.strip()))

    def step(self, name: str, arguments: dict[str, Any], **outcome: Any) -> None:
        outcome = {"ok": True, "result": "", **outcome}
        self.add(e.ToolFinished(name=name, arguments=arguments, **outcome))

    def add(self, payload: e.Payload) -> None:
        if not self._turns:
            self.prompt("")
        self.parsed.count(parts=1)
        self._turns[-1].events.append(Stamped(new_id(), self._at_ms, payload))

    def finish(self) -> list[TurnRecord]:
        self._end_turn()
        return self._turns

    def _end_turn(self) -> None:
        if self._turns:
            self.add(e.TurnEnded(status=self.status))
            self._turns[-1].entries = list(retold(self._turns[-1].events))
        self.status = "completed"


def retold(events: list[Stamped]) -> Iterator[Entry]:
    """Yields a transcript for a turn that came without one: text only, as from another model."""
    said, changed = [], {}
    for _, _, payload in events:
        match payload:
            case e.TurnStarted(prompt=text):
                yield Entry(type="prompt", text=text or "[slopweb] This prompt was not recorded.")
            case e.MessageAdded(text=text) if text:
                yield Entry(type="interjection", text=text)
            case e.TextImported(output=text) | e.CallCompleted(text=text) if text:
                said.append(text)
            case e.ToolFinished(ok=True, change=e.FileChange(path=path)):
                changed[path] = True
    if said:
        yield Entry(type="message", text="\n\n".join(said), origin=_FOREIGN, call_index=1)
    if changed:
        yield Entry(type="note", text=f"[slopweb] That turn changed {', '.join(changed)}."[:2000])
