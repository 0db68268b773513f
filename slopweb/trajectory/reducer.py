"""Folds a turn's events into its ordered parts."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, assert_never

from slopweb.trajectory import events as e
from slopweb.trajectory import unstamped
from slopweb.trajectory.parts import (
    BuildPart,
    CallPart,
    CheckPart,
    CompactionPart,
    MessagePart,
    NoticePart,
    Part,
    TextEnding,
    TextPart,
    ToolPart,
)
from slopweb.trajectory.turn import Turn


def reduce(turn: Turn, news: Iterable[e.Event | e.Draft]) -> Turn:
    """Returns `turn` with `news` folded in.

    Events that it already holds are skipped, and so is a draft of any call but the open one. The
    result is therefore the same however the log is batched, and however often it is fed.
    """
    fold = _Fold(turn)
    for item in news:
        if isinstance(item, e.Draft):
            fold.show(item)
        elif item.seq > fold.turn.seq:
            fold.apply(item)
    return fold.result()


def _fields(payload: e.Value) -> dict[str, Any]:
    return {name: value for name, value in payload if name != "kind"}


def _imported_thought(event: e.Event, thought: e.ThoughtImported) -> CallPart:
    return CallPart(
        type="thinking",
        id=event.id,
        call_index=0,
        model=thought.model,
        started_at_ms=event.at_ms,
        duration_ms=thought.duration_ms or 0,
        is_timed=thought.duration_ms is not None,
        content=thought.thinking,
        thinking_event=thought.source_event or event.id,
    )


class _Fold:
    """A turn's working copy for one batch.

    Parts are copied once, not once an event, to stay linear.
    """

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.parts = list(turn.parts)

    def result(self) -> Turn:
        """Returns the turn, its texts typed as chat or narration.

        An unchanged part is the same object.
        """
        narrates = self.turn.has_activity and self.turn.source != "import"
        last_word = None if self.turn.is_under_way else self.last_word()
        answers_message = False
        for at, part in enumerate(self.parts):
            if isinstance(part, TextPart):
                in_chat = part.final or answers_message or part is last_word or not narrates
                if in_chat != (part.type == "text"):
                    self.parts[at] = replace(part, type="text" if in_chat else "narration")
                answers_message = False
            elif isinstance(part, MessagePart):
                answers_message = True
        return replace(self.turn, parts=tuple(self.parts))

    def last_word(self) -> TextPart | None:
        """Returns the turn's last text, unless it is an answer that proved wrong."""
        if self.fails_on_answer():
            return None
        following: Part | None = None
        for part in reversed(self.parts):
            if isinstance(part, TextPart):
                return None if isinstance(following, CheckPart) and following.problems else part
            following = part
        return None

    def fails_on_answer(self) -> bool:
        """Says whether the turn failed because the model answered while the app was broken."""
        last = self.parts[-1] if self.parts else None
        if self.turn.status != "failed" or not isinstance(last, TextPart) or last.ending != "whole":
            return False
        turn = replace(self.turn, parts=tuple(self.parts))
        return bool(turn.problems or (turn.check and turn.check.problems))

    def apply(self, event: e.Event) -> None:
        self.update(seq=event.seq)
        at = event.at_ms
        match payload := event.payload:
            case e.TurnStarted():
                self.update(status="running", started_at_ms=at, **_fields(payload))
            case e.MessageAdded():
                fields = _fields(payload)
                self.parts.append(MessagePart(id=event.id, content=fields.pop("text"), **fields))
            case e.TurnResumed():
                self.drop_interrupted_text()
                error = self.turn.error or ""
                self.parts.append(NoticePart(id=event.id, cause="resumed", content=error))
                self.resume(at)
            case e.TurnQueued():
                self.update(status="queued", ended_at_ms=at)
            case e.TurnWaiting():
                self.update(status="waiting", wait=payload, ended_at_ms=at, phase="waiting")
            case e.TurnDequeued() | e.WaitAnswered():
                self.resume(at)
            case e.CallStarted(call_index=index, model=model, purpose=purpose):
                self.update(open_call=len(self.parts), phase="waiting")
                call = CallPart(id=event.id, call_index=index, model=model, started_at_ms=at)
                self.parts.append(replace(call, purpose=purpose))
            case e.ThinkingStarted():
                self.update(phase="thinking")
                self.update_call(
                    type="thinking", thinking_event=event.id, started_at_ms=at, duration_ms=None
                )
            case e.OutputStarted(tool=tool):
                self.update(phase="calling" if tool else "answering", path="")
                if self.call and self.call.type == "thinking":
                    self.stop_clock(at)
                if tool:
                    traits = payload.traits or unstamped.traits_of(tool)
                    self.update(tool=tool, tool_doing=traits.doing)
                    self.begin_step(traits.is_activity)
            case e.CallCompleted():
                self.complete_call(event, payload)
            case e.CallAbandoned(reason=reason, wait_ms=wait, draft=draft, cause=cause):
                self.show(draft)
                self.say("")
                self.close_call(at)
                self.update(phase="retrying", retry_at_ms=at + wait)
                self.parts.append(
                    NoticePart(id=event.id, cause=cause, content=reason, wait_ms=wait)
                )
            case e.ThoughtImported():
                self.parts.append(_imported_thought(event, payload))
            case e.TextImported(output=output):
                self.parts.append(TextPart(id=event.id, content=output))
            case e.Compacted(summary=summary, turns=turns):
                self.parts.append(CompactionPart(id=event.id, content=summary, turns=turns))
            case e.ToolStarted(name=name, path=path, doing=doing):
                traits = payload.traits or unstamped.traits_of(name)
                self.update(
                    phase="calling", tool=name, tool_doing=traits.doing, path=path, doing=doing
                )
            case e.ToolFinished():
                self.update(phase="waiting", tool="", tool_doing="", path="", doing="")
                step = ToolPart(id=event.id, **_fields(payload))
                self.begin_step(step.shown_as.is_activity)
                self.parts.append(step)
            case e.BuildStarted():
                self.update(phase="building")
            case e.BuildFinished(problems=problems):
                self.update(phase="waiting")
                self.parts.append(BuildPart(id=event.id, ok=not problems, problems=problems))
            case e.CheckStarted():
                self.update(phase="checking")
            case e.CheckFinished():
                self.update(phase="waiting")
                if payload.problems:
                    self.supersede_text()
                self.parts.append(CheckPart(id=event.id, ok=payload.ok, **_fields(payload)))
            case e.TurnEnded(status=status, error=error, draft=draft):
                self.show(draft)
                self.say(self.text.content if self.text else "", "interrupted")
                self.close_call(at)
                if self.turn.status == "waiting":
                    self.resume(at)  # The wait is not working time.
                self.update(status=status, error=error, ended_at_ms=at)
                if self.fails_on_answer():
                    self.supersede_text()
            case _:
                assert_never(payload)

    def show(self, draft: e.Draft | None) -> None:
        if draft is None or self.call is None or self.call.call_index != draft.call_index:
            return
        if self.call.type == "thinking" and self.call.content != (draft.thinking or None):
            self.update_call(content=draft.thinking or None)
        self.say(draft.text)
        if self.turn.path != draft.path:
            self.update(path=draft.path)

    def complete_call(self, event: e.Event, completed: e.CallCompleted) -> None:
        self.update_call(content=completed.diagnostics.thinking_text, usage=completed.usage)
        self.say(
            completed.text, "cut_off" if completed.cut_off and not completed.tools else "whole"
        )
        for tool in completed.tools:
            self.begin_step(completed.begins_activity or unstamped.traits_of(tool).is_activity)
        self.close_call(event.at_ms)
        if completed.cut_off:
            notice = "The reply was cut off before the model had finished it."
            self.parts.append(NoticePart(id=event.id, cause="cut_off", content=notice))

    def drop_interrupted_text(self) -> None:
        """Drops a broken reply's text, as the model is asked again for one to replace it."""
        if self.result().interrupted_text:
            self.parts.pop()
        if self.turn.activity_at is not None:
            self.update(activity_at=min(self.turn.activity_at, len(self.parts)))

    def resume(self, at_ms: int) -> None:
        started_at_ms = self.turn.started_at_ms + at_ms - (self.turn.ended_at_ms or at_ms)
        self.update(
            status="running", error=None, wait=None, started_at_ms=started_at_ms, ended_at_ms=None
        )

    def begin_step(self, is_activity: bool) -> None:
        self.supersede_text()
        if is_activity and self.turn.mode == "build" and not self.turn.has_activity:
            # Within a response, the step follows the thought and the text, however late they come.
            self.update(activity_at=self.text_slot + 1 if self.call else len(self.parts))

    def supersede_text(self) -> None:
        """Marks the text since the last step as not final, because another step follows it."""
        for index in reversed(range(len(self.parts))):
            match part := self.parts[index]:
                case TextPart():
                    self.parts[index] = replace(part, final=False)
                case ToolPart():
                    return

    def say(self, content: str, ending: TextEnding = "whole") -> None:
        """Sets the open call's text, which sits right after its thought."""
        if (call := self.call) and call.purpose == "turn":
            final = not self.turn.tool
            said = TextPart(id=f"{call.id}-text", content=content, final=final, ending=ending)
            self.parts[self.text_slot : self.text_slot + bool(self.text)] = (
                [said] if content else []
            )

    def close_call(self, at_ms: int) -> None:
        self.stop_clock(at_ms)
        self.update(open_call=None, phase="waiting", tool="", tool_doing="", path="", doing="")

    def stop_clock(self, at_ms: int) -> None:
        if self.call and self.call.duration_ms is None:
            self.update_call(duration_ms=max(0, at_ms - self.call.started_at_ms))

    @property
    def call(self) -> CallPart | None:
        part = None if self.turn.open_call is None else self.parts[self.turn.open_call]
        return part if isinstance(part, CallPart) else None

    @property
    def text_slot(self) -> int:
        return (self.turn.open_call or 0) + 1

    @property
    def text(self) -> TextPart | None:
        after: list[Part] = self.parts[self.text_slot : self.text_slot + 1] if self.call else []
        return after[0] if after and isinstance(after[0], TextPart) else None

    def update(self, **changes: Any) -> None:
        self.turn = replace(self.turn, **changes)

    def update_call(self, **changes: Any) -> None:
        if self.call and self.turn.open_call is not None:
            self.parts[self.turn.open_call] = replace(self.call, **changes)
