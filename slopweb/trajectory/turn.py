"""A turn as people see it, and the rule for what of it belongs in the chat."""

from dataclasses import dataclass
from typing import Literal

from slopweb.trajectory.continuation import continued
from slopweb.trajectory.cost import Cost
from slopweb.trajectory.events import (
    AttachedFile,
    FileChange,
    Image,
    Mode,
    Pointer,
    Problem,
    Source,
    TurnWaiting,
    Usage,
)
from slopweb.trajectory.parts import CallPart, CheckPart, Part, TextPart, ToolPart

Status = Literal["queued", "running", "waiting", "completed", "stopped", "failed"]
Phase = Literal["waiting", "thinking", "answering", "calling", "retrying", "building", "checking"]


@dataclass(frozen=True, kw_only=True)
class Turn:
    id: str
    prompt: str = ""
    images: tuple[Image, ...] = ()
    files: tuple[AttachedFile, ...] = ()
    pointers: tuple[Pointer, ...] = ()
    author: str = ""
    mode: Mode = "build"
    source: Source = "model"
    status: Status = "queued"
    error: str | None = None
    parts: tuple[Part, ...] = ()
    activity_at: int | None = None
    """How many parts there were when the first step that changes the project began."""
    started_at_ms: int = 0
    """The start, moved forward by time in the queue or before a retry, to show working time."""
    ended_at_ms: int | None = None
    """When the turn ended or, while it is queued or waiting, when that began."""
    seq: int = 0
    """The sequence number of the last event folded in."""

    # These are not of the log. A watcher adds them.
    cost: Cost | None = None
    """What its calls have cost. Only members get it."""
    place: int | None = None
    """Its place in the queue, from 1."""
    hold_up: str = ""
    """Why the queue does not move."""

    # Where a running turn stands.
    phase: Phase = "waiting"
    open_call: int | None = None
    """The index in `parts` of the model call that is under way."""
    tool: str = ""
    """The latest tool that the open call has begun to call."""
    tool_doing: str = ""
    """That tool's label for a call that is under way."""
    path: str = ""
    doing: str = ""
    """A slow step's progress, in its own words."""
    wait: TurnWaiting | None = None
    """What the user is asked for, while the status is `waiting`."""
    retry_at_ms: int = 0
    """When the call that last failed is made again."""

    @property
    def is_under_way(self) -> bool:
        return self.status in ("queued", "running")

    @property
    def waiting_for(self) -> str:
        return self.wait.reason if self.wait else ""

    @property
    def waiting_secret(self) -> str:
        """The name of the secret that it waits for, if it is one."""
        return self.wait.secret if self.wait else ""

    @property
    def calls(self) -> list[CallPart]:
        return [part for part in self.parts if isinstance(part, CallPart)]

    @property
    def thoughts(self) -> list[CallPart]:
        """The thoughts about the prompt. Those of a compaction are only in Details."""
        return [call for call in self.calls if call.type == "thinking" and call.purpose == "turn"]

    @property
    def is_compacting(self) -> bool:
        return self.open_call is not None and self.calls[-1].purpose == "summary"

    @property
    def usage(self) -> Usage:
        return sum((call.usage for call in self.calls if call.usage), Usage())

    @property
    def has_thinking(self) -> bool:
        return bool(self.thoughts)

    @property
    def has_activity(self) -> bool:
        return self.activity_at is not None

    @property
    def initial_assistant_text(self) -> str | None:
        """The chat text that comes before the turn's first activity. A build run here has none."""
        if self.has_activity and self.source != "import":
            return None
        opening = self.parts[: self.activity_at]
        return next((part.content for part in opening if part.type == "text"), None)

    @property
    def show_chat_thought(self) -> bool:
        return self.has_thinking and not (self.has_activity and self.initial_assistant_text is None)

    @property
    def answer(self) -> str:
        """The turn's chat text. A reply that was cut off and its continuation are one."""
        passages: list[str] = []
        is_cut_off = False
        for part in self.parts:
            if part.type == "text" and is_cut_off:
                is_growing = self.open_call is not None and part is self.parts[-1]
                passages[-1] = continued(passages[-1], part.content, is_growing=is_growing)
            elif part.type == "text":
                passages.append(part.content)
            if isinstance(part, TextPart | ToolPart):
                is_cut_off = part.type == "text" and part.ending == "cut_off"
        return "\n\n".join(passages)

    @property
    def interrupted_text(self) -> str:
        """What the last reply had shown when it was stopped or broke off. The model lacks it."""
        last = self.parts[-1] if self.parts else None
        return last.content if isinstance(last, TextPart) and last.ending == "interrupted" else ""

    @property
    def narration(self) -> list[TextPart]:
        return [part for part in self.parts if part.type == "narration"]

    @property
    def attachments(self) -> list[Image | AttachedFile]:
        """Those of its prompt, and of the messages that were added while it ran."""
        found: list[Image | AttachedFile] = [*self.images, *self.files]
        for part in self.parts:
            if part.type == "message":
                found += [*part.images, *part.files]
        return found

    @property
    def cautions(self) -> list[str]:
        return [part.caution for part in self.parts if part.type == "tool" and part.caution]

    @property
    def changes(self) -> list[FileChange]:
        return [part.change for part in self.parts if isinstance(part, ToolPart) and part.change]

    @property
    def steps_by_call(self) -> list[tuple[str, ToolPart]]:
        """Each step, with the id of the model call that asked for it."""
        steps, call_id = [], ""
        for part in self.parts:
            if isinstance(part, CallPart):
                call_id = part.id
            elif isinstance(part, ToolPart):
                steps.append((call_id, part))
        return steps

    @property
    def problems(self) -> tuple[Problem, ...]:
        """What was wrong with the turn's latest build."""
        return next((part.problems for part in reversed(self.parts) if part.type == "build"), ())

    @property
    def check(self) -> CheckPart | None:
        """The turn's latest check, unless the turn has changed the app since."""
        for part in reversed(self.parts):
            if part.type == "check":
                return part
            if part.type == "tool" and part.change:
                break
        return None
