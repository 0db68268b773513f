"""The events of a project's log. They are for people: all their text is already redacted.

Stored logs must open in every later release, so a field is only ever added, with a default.
"""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

Source = Literal["model", "demo", "import"]
Ending = Literal["completed", "stopped", "failed"]
Mode = Literal["build", "plan"]
Purpose = Literal["turn", "summary"]
"""What a model call is for: the turn's own work, or compacting the conversation."""


class Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class Usage(Value):
    """Token counts. `input` includes the cache's two, and `output` includes `reasoning`."""

    input: int = 0
    cached: int = 0
    output: int = 0
    reasoning: int = 0
    cache_written: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})


class Image(Value):
    path: str
    hash: str


class AttachedFile(Value):
    """An attachment that is not a picture."""

    name: str
    path: str
    """Where it goes if the app uses it. The model knows it by this."""
    hash: str = ""
    """Empty if its content is not to be had: for a guest, or after an import without it."""
    kind: str
    label: str = ""
    """A few words on what it holds, such as its number of rows."""


class Pointer(Value):
    """An element that the user picked in the preview."""

    tag: str = Field(max_length=40)
    text: str = Field("", max_length=200)
    file: str = Field("", max_length=200)
    line: int = 0
    blob: str = Field("", max_length=64)
    """The hash of the file as the preview had it, which is what `line` counts in."""


class Diagnostics(Value):
    call_index: int
    duration_ms: int
    model: str
    provider: str
    thinking_text: str | None = None


class FileChange(Value):
    path: str
    action: Literal["created", "edited", "renamed", "deleted"]
    added: int = 0
    removed: int = 0
    before: str | None = None
    after: str | None = None
    """The hashes of the file's blobs, where it had and has one."""
    old_path: str | None = None
    diff: str = ""


class Problem(Value):
    """One error of a build or a check."""

    message: str
    file: str | None = None
    line: int | None = None
    source: str | None = None

    @property
    def place(self) -> str:
        return ":".join(str(piece) for piece in (self.file, self.line) if piece)

    @property
    def headline(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message

    def __str__(self) -> str:
        return f"{self.headline}\n    {self.source}" if self.source else self.headline


class Display(Value):
    """How the steps of one tool are shown."""

    doing: str = "Calling a tool"
    done: str = "Called"
    failed: str = "Could not call"
    icon: str = "wrench"
    """The name of a Lucide icon."""
    subject: tuple[str, ...] = ()
    """The arguments that follow the label."""
    gist: str = ""
    """The argument whose first line ends the row."""
    shows_arguments: bool = False
    """Whether the open row has the call's arguments after its result."""
    guests_see: Literal["label", "successes", "everything"] = "label"
    """What guests see of a step. With "successes", they get all but the wording of an error."""


class ToolTraits(Display):
    """What a tool declared when it was called. Events keep it, so a log always reads the same."""

    is_activity: bool = False


class Draft(Value):
    """What a model call has shown so far. Watchers get it live, without an event per token."""

    turn_id: str
    call_index: int
    thinking: str = ""
    text: str = ""
    path: str = ""
    """The file named by the tool call that is being written."""


class TurnStarted(Value):
    title: ClassVar[str] = "Turn started"
    kind: Literal["turn_started"] = "turn_started"
    prompt: str
    source: Source = "model"
    mode: Mode = "build"
    images: tuple[Image, ...] = ()
    files: tuple[AttachedFile, ...] = ()
    pointers: tuple[Pointer, ...] = ()
    author: str = ""
    """The id of the account that sent it, where that is known."""


class MessageAdded(Value):
    """A message that was sent during the turn has reached the model."""

    title: ClassVar[str] = "Message added"
    kind: Literal["message_added"] = "message_added"
    text: str
    images: tuple[Image, ...] = ()
    files: tuple[AttachedFile, ...] = ()
    pointers: tuple[Pointer, ...] = ()
    author: str = ""


class TurnResumed(Value):
    title: ClassVar[str] = "Turn resumed"
    kind: Literal["turn_resumed"] = "turn_resumed"


class TurnQueued(Value):
    """The turn waits for a process with room for it."""

    title: ClassVar[str] = "Turn queued"
    kind: Literal["turn_queued"] = "turn_queued"


class TurnDequeued(Value):
    title: ClassVar[str] = "Turn taken from the queue"
    kind: Literal["turn_dequeued"] = "turn_dequeued"


class CallStarted(Value):
    title: ClassVar[str] = "Model call started"
    kind: Literal["call_started"] = "call_started"
    call_index: int
    model: str
    purpose: Purpose = "turn"


class ThinkingStarted(Value):
    """The source event of a thinking part: its id names the thought from the first token."""

    title: ClassVar[str] = "Thinking started"
    kind: Literal["thinking_started"] = "thinking_started"


class OutputStarted(Value):
    """The model began its text or, when `tool` is set, a tool call. This ends its thought."""

    title: ClassVar[str] = "Output started"
    kind: Literal["output_started"] = "output_started"
    tool: str | None = None
    traits: ToolTraits | None = None


class CallCompleted(Value):
    title: ClassVar[str] = "Model call completed"
    kind: Literal["call_completed"] = "call_completed"
    diagnostics: Diagnostics
    text: str = ""
    tools: tuple[str, ...] = ()
    """The tools that the reply called or began to call."""
    begins_activity: bool = False
    """Whether any of those tools declared that it changes the project."""
    cut_off: bool = False
    usage: Usage = Usage()


class CallAbandoned(Value):
    """A call failed, and is to be made again: later, in another form, or by another process."""

    title: ClassVar[str] = "Model call abandoned"
    kind: Literal["call_abandoned"] = "call_abandoned"
    reason: str
    wait_ms: int
    draft: Draft | None = None
    cause: Literal["retry", "text_only", "interrupted"] = "retry"


class ThoughtImported(Value):
    """Another product's thought, with no call on record around it."""

    title: ClassVar[str] = "Thought imported"
    kind: Literal["thought_imported"] = "thought_imported"
    thinking: str | None = None
    duration_ms: int | None = Field(None, ge=0, le=10**12)
    model: str = ""
    source_event: str | None = None


class TextImported(Value):
    title: ClassVar[str] = "Text imported"
    kind: Literal["text_imported"] = "text_imported"
    output: str


class Compacted(Value):
    title: ClassVar[str] = "Conversation compacted"
    kind: Literal["compacted"] = "compacted"
    summary: str
    turns: int
    """How many turns the summary stands for, in whole or in part."""


class ToolStarted(Value):
    """A tool call has begun. Only a step that takes a while logs this."""

    title: ClassVar[str] = "Tool started"
    kind: Literal["tool_started"] = "tool_started"
    name: str
    path: str = ""
    doing: str = ""
    traits: ToolTraits | None = None


class ToolFinished(Value):
    title: ClassVar[str] = "Tool finished"
    kind: Literal["tool_finished"] = "tool_finished"
    call_id: str = ""
    name: str
    arguments: dict[str, Any]
    ok: bool
    result: str
    change: FileChange | None = None
    image: Image | None = None
    """An image that the tool saved in the app."""
    result_images: tuple[Image, ...] = ()
    """The images that the tool showed the model."""
    caution: str = ""
    """What the user should know of the step, whatever the model tells them."""
    traits: ToolTraits | None = None


class Question(Value):
    question: str
    options: tuple[str, ...] = ()
    multiple: bool = False
    """Whether several of the options can be chosen."""


class Approval(Value):
    """A yes or no that a turn needs before it goes on."""

    topic: str
    """What a yes is for. `WaitAnswered` repeats it."""
    detail: str = ""
    """The exact text that is being approved, such as a call's arguments."""
    yes: str = "Allow"
    no: str = "Don’t allow"


class TurnWaiting(Value):
    """The turn needs something of the user. No process holds it meanwhile."""

    title: ClassVar[str] = "Turn waiting"
    kind: Literal["turn_waiting"] = "turn_waiting"
    reason: str
    call_id: str = ""
    """The call that waits. It is empty if the turn waits between two steps."""
    name: str = ""
    arguments: dict[str, Any] = {}
    traits: ToolTraits | None = None
    secret: str = ""
    """The name of the secret that is asked for, if that is what it waits for."""
    questions: tuple[Question, ...] = ()
    approval: Approval | None = None


class WaitAnswered(Value):
    title: ClassVar[str] = "Wait answered"
    kind: Literal["wait_answered"] = "wait_answered"
    approved: str = ""
    """The topic of the approval, if one was given."""


class BuildStarted(Value):
    title: ClassVar[str] = "Build started"
    kind: Literal["build_started"] = "build_started"


class BuildFinished(Value):
    title: ClassVar[str] = "Build finished"
    kind: Literal["build_finished"] = "build_finished"
    problems: tuple[Problem, ...] = ()


class CheckStarted(Value):
    title: ClassVar[str] = "Check started"
    kind: Literal["check_started"] = "check_started"


class CheckFinished(Value):
    title: ClassVar[str] = "Check finished"
    kind: Literal["check_finished"] = "check_finished"
    problems: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    """Problems that the app already had when it was imported or remixed."""
    not_checked: str = ""
    """Why the check, or a part of it, could not be made."""
    pages: tuple[str, ...] = ()
    pages_left: int = 0
    """How many more pages were found than could be opened."""
    scenarios: tuple[str, ...] = ()
    blocked: tuple[str, ...] = ()
    """The outside hosts that the app was kept from."""
    screenshots: tuple[Image, ...] = ()
    access: tuple[str, ...] = ()
    """Who can read and change what in the app's database, a line for each thing in it."""
    open_data: tuple[str, ...] = ()
    """The tables and views that no policy guards."""

    @property
    def ok(self) -> bool:
        return not (self.problems or self.not_checked)


class TurnEnded(Value):
    title: ClassVar[str] = "Turn ended"
    kind: Literal["turn_ended"] = "turn_ended"
    status: Ending
    error: str | None = None
    draft: Draft | None = None
    """What an interrupted call had shown. Its thought is for display only."""


Payload = Annotated[
    TurnStarted
    | MessageAdded
    | TurnResumed
    | TurnQueued
    | TurnDequeued
    | CallStarted
    | ThinkingStarted
    | OutputStarted
    | CallCompleted
    | CallAbandoned
    | ThoughtImported
    | TextImported
    | Compacted
    | ToolStarted
    | ToolFinished
    | TurnWaiting
    | WaitAnswered
    | BuildStarted
    | BuildFinished
    | CheckStarted
    | CheckFinished
    | TurnEnded,
    Field(discriminator="kind"),
]


class Event(Value):
    id: str
    seq: int
    """The event's place in its project's log, from 1."""
    turn_id: str
    at_ms: int
    payload: Payload

    @property
    def title(self) -> str:
        return self.payload.title
