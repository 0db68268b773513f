"""Turns and parts as the screen needs them.

Reflex resends a changed var whole. So a view holds only short labels, and each long text travels
apart from it, under a name, as `Texts` sends it.
"""

import json
from dataclasses import dataclass, field, replace
from typing import assert_never

from slopweb.inspection import scenarios
from slopweb.trajectory import titles, wording
from slopweb.trajectory.cost import UNKNOWN
from slopweb.trajectory.events import Image, TurnStarted
from slopweb.trajectory.parts import (
    BuildPart,
    CallPart,
    CheckPart,
    CompactionPart,
    MessagePart,
    NoticePart,
    Part,
    TextPart,
    ToolPart,
)
from slopweb.trajectory.turn import Turn
from slopweb.ui.texts import Texts
from slopweb.web.api import image_url

LONGEST_BODY = 20_000


@dataclass(frozen=True)
class ImageView:
    path: str
    url: str


@dataclass(frozen=True)
class FileView:
    name: str
    hash: str
    """Empty if the reader cannot download it."""
    kind: str
    label: str


@dataclass(frozen=True)
class BubbleView:
    """Something that the user sent."""

    name: str
    has_text: bool
    images: list[ImageView]
    pointers: list[str]
    author: str
    """The author's account id, until `chat_extras.with_extras` makes it a name or empty."""
    files: list[FileView] = field(default_factory=list)


@dataclass(frozen=True)
class NoteView:
    """A version that the user made."""

    number: int
    title: str
    can_undo: bool


@dataclass(frozen=True)
class TurnView:
    id: str
    status: str
    is_demo: bool
    is_plan: bool
    prompt: BubbleView
    added: list[BubbleView]
    warning: str
    marker: str
    """The label of the chat's one thought marker, or empty for none."""
    marker_expands: bool
    has_card: bool
    title: str
    step: str
    """The quiet line of a running turn: the card's narration, or a status before there is one."""
    summary: str
    started_at_ms: int
    has_answer: bool
    error: str
    advice: str
    trouble: str = ""

    # These depend on the rest of the project. `chat_extras.with_extras` fills them in.
    can_edit: bool = False
    undoes: int = 0
    """The version that its Undo takes back, or 0 if it has none."""
    notes: list[NoteView] = field(default_factory=list)
    branch: str = ""
    earlier_branch: str = ""
    later_branch: str = ""

    waiting_for: str = ""
    waiting_secret: str = ""
    waiting_form: str = ""
    """As JSON, the questions or the approval that it waits for."""
    retry_at_ms: int = 0
    """When a failed call is tried again. It is set only during that wait."""
    verdict: str = ""
    """Whether the app was checked as the turn left it. Empty if the turn changed nothing."""
    cautions: list[str] = field(default_factory=list)
    """What else the card says: why it was not checked, warnings, and scenarios that changed."""
    cost: str = ""
    refusal_stops: bool = False
    """Whether a no to what it waits for stops it, so that it needs no Stop besides."""


@dataclass(frozen=True)
class RowView:
    id: str
    kind: str
    icon: str
    label: str
    subject: str
    gist: str
    tone: str = ""
    added: int = 0
    removed: int = 0
    form: str = ""
    """How the row's body is shown. Empty if it has none, and so does not expand."""
    footer: str = ""
    image_url: str = ""
    path: str = ""
    can_share: bool = False
    made_in: str = ""
    """The turn's id, on the row of a call whose steps changed files."""
    images: list[ImageView] = field(default_factory=list)


def bubble_view(
    name: str, text: str, sent: Turn | MessagePart | TurnStarted, texts: Texts, root: str = ""
) -> BubbleView:
    """Returns a message's view.

    `root` starts this reader's URLs: a guest's lie under their link.
    """
    texts.set(name, text)
    thumbnails = [ImageView(image.path, root + image_url(image.hash)) for image in sent.images]
    pointers = [pointer.text or pointer.tag for pointer in sent.pointers]
    files = [FileView(one.name, one.hash, one.kind, one.label) for one in sent.files]
    return BubbleView(name, bool(text), thumbnails, pointers, sent.author, files)


def turn_view(turn: Turn, texts: Texts, root: str = "") -> TurnView:
    running = turn.is_under_way
    thoughts = turn.thoughts if turn.show_chat_thought else []
    joined = "\n\n".join(thought.content for thought in thoughts if thought.content)
    texts.set(f"{turn.id}/thoughts", joined)
    texts.set(f"{turn.id}/answer", turn.answer)

    if not thoughts:
        marker = ""
    elif turn.status == "running" and turn.phase != "answering":
        marker = "Thinking…"
    else:
        marker = wording.thought_for(thoughts)
    error, _, advice = (turn.error or "").partition("\n\n")
    return TurnView(
        id=turn.id,
        status=turn.status,
        is_demo=turn.source == "demo",
        is_plan=turn.mode == "plan",
        prompt=bubble_view(f"{turn.id}/prompt", turn.prompt, turn, texts, root),
        added=[
            bubble_view(part.id, part.content, part, texts, root)
            for part in turn.parts
            if part.type == "message"
        ],
        warning=_warning(turn),
        marker=marker,
        marker_expands=bool(joined),
        has_card=turn.has_activity,
        title=title(turn) if not running or not turn.has_activity else wording.current_step(turn),
        step=_step(turn) if running else "",
        summary="" if running else _summary(turn),
        started_at_ms=turn.started_at_ms,
        has_answer=bool(turn.answer),
        error=error,
        advice=advice,
        waiting_for=turn.waiting_for,
        waiting_secret=turn.waiting_secret,
        waiting_form=_waiting_form(turn),
        verdict=_verdict(turn),
        cost=_cost(turn),
        refusal_stops=bool(turn.wait and turn.wait.approval and not turn.wait.call_id),
        trouble=turn.hold_up,
        cautions=[] if running else _cautions(turn),
        retry_at_ms=turn.retry_at_ms
        if turn.status == "running" and turn.phase == "retrying"
        else 0,
    )


def title(turn: Turn) -> str:
    finished_work = turn.has_activity and not turn.is_under_way
    attached = turn.files[0].name if turn.files else "Images" if turn.images else "No prompt"
    prompt = wording.gist(turn.prompt, 80) or attached
    return titles.of_work(turn) if finished_work else prompt


def _cost(turn: Turn) -> str:
    if turn.cost is None or turn.source == "demo":
        return ""
    return "Cost unknown" if turn.cost == UNKNOWN else str(turn.cost)


def _waiting_form(turn: Turn) -> str:
    if not (turn.wait and (turn.wait.questions or turn.wait.approval)):
        return ""
    asked = turn.wait.model_dump(include={"reason", "questions", "approval"})
    return json.dumps({"turn": turn.id, "seq": turn.seq, **asked})


def _verdict(turn: Turn) -> str:
    if turn.is_under_way or turn.source == "import" or not turn.changes:
        return ""
    if turn.check and turn.check.problems:
        return "Check failed"
    return "Checked" if turn.check and turn.check.ok else "Not checked"


def _cautions(turn: Turn) -> list[str]:
    check, lines = turn.check, turn.cautions
    if check and check.not_checked:
        lines.append(wording.gist(check.not_checked, 300))
    if check and check.open_data:
        lines.append(wording.gist(f"No policy guards {', '.join(check.open_data)}. See Data."))
    if check and check.warnings:
        problems = wording.count(len(check.warnings), "problem")
        lines.append(f"The app came with {problems}: {wording.gist(check.warnings[0].headline)}")
    # By path, the first and the last change of the turn. A scenario that it made is no caution.
    first = {change.old_path or change.path: change for change in reversed(turn.changes)}
    last = {change.old_path or change.path: change for change in turn.changes}
    for path in scenarios.paths_in(last):
        if first[path].action != "created":
            verb = "Changed" if last[path].action in ("edited", "created") else "Dropped"
            name = (scenarios.slug_of(path) or "").replace("-", " ").capitalize()
            lines.append(f"{verb} the scenario “{name}”.")
    return lines


def _warning(turn: Turn) -> str:
    notices = (part for part in turn.parts if part.type == "notice" and part.cause == "text_only")
    # A scanned PDF goes as pictures too.
    has_images = any(isinstance(one, Image) or one.kind == "pdf" for one in turn.attachments)
    unseen = next(notices, None) if has_images else None
    advice = "It can still use them as files. To have them seen, choose another model."
    return f"{wording.gist(unseen.content)} {advice}" if unseen else ""


def _step(turn: Turn) -> str:
    if turn.has_activity and turn.phase == "retrying":
        return wording.headline(turn.parts[-1]).gist
    if turn.has_activity:
        return wording.prose_gist(turn.narration[-1].content) if turn.narration else ""
    shows_itself = turn.phase in ("thinking", "answering") and not turn.is_compacting
    return "" if shows_itself else wording.current_step(turn)


def _summary(turn: Turn) -> str:
    files, took = len(wording.changed_paths(turn)), (turn.ended_at_ms or 0) - turn.started_at_ms
    pieces = [
        turn.status.capitalize() if turn.status != "completed" else "",
        wording.count(files, "file") if files else "",
        "Imported" if turn.source == "import" else wording.duration(took),
    ]
    return " · ".join(filter(None, pieces))


def row_view(part: Part, texts: Texts, root: str = "") -> RowView:
    line = wording.headline(part)
    row = RowView(part.id, part.type, part.type, line.label, line.subject, line.gist)
    match part:
        case CallPart():
            body = part.content or ""
            tone = "thought" if body else "quiet"
            row = replace(row, tone=tone, form="thought", footer=_call_footer(part))
        case TextPart() | CompactionPart():
            body, row = part.content, replace(row, form="markdown")
        case ToolPart():
            form, body = _tool_body(part)
            added, removed = (part.change.added, part.change.removed) if part.change else (0, 0)
            row = replace(row, icon=part.shown_as.icon, form=form, added=added, removed=removed)
            row = replace(row, path=part.change.path) if part.change else row
            shown = [one for one in (part.image, *part.result_images) if one]
            images = [ImageView(one.path, root + image_url(one.hash)) for one in shown]
            row = replace(row, images=images, image_url=images[0].url if images else "")
        case BuildPart():
            body, row = "\n".join(map(str, part.problems)), replace(row, form="plain")
        case CheckPart():
            body = wording.check_report(part)
            images = [ImageView(one.path, root + image_url(one.hash)) for one in part.screenshots]
            row = replace(row, form="plain", images=images)
        case NoticePart() | MessagePart():
            body, row = part.content, replace(row, form="plain")
        case _:
            assert_never(part)

    if isinstance(part, ToolPart | BuildPart | CheckPart) and not part.ok:
        row = replace(row, icon="problem", tone="problem")
    if part.type != "message" and row.form == "plain" and len(body) > LONGEST_BODY:
        body = f"{body[:LONGEST_BODY]}\n[{len(body) - LONGEST_BODY:,} more characters]"
    texts.set(part.id, body)
    return row if body else replace(row, form="")


def _call_footer(call: CallPart) -> str:
    tokens = call.usage.reasoning if call.usage else 0
    number = f"Call {call.call_index}{', for a summary' * (call.purpose == 'summary')}"
    pieces = [
        call.call_index and number,
        call.model,
        tokens and wording.count(tokens, "reasoning token"),
    ]
    return " · ".join(piece for piece in pieces if piece)


def _tool_body(step: ToolPart) -> tuple[str, str]:
    if not step.ok or step.shown_as.shows_arguments:
        arguments = json.dumps(step.arguments, indent=2, ensure_ascii=False)
        return "plain", f"{step.result}\n\n{arguments}" if step.arguments else step.result
    if step.change and step.change.diff:
        return "diff", step.change.diff
    if step.image:
        return "plain", f"{step.arguments.get(step.shown_as.gist, '')}\n\n{step.result}".strip()
    # A step that was logged without a diff has at least what the model wrote.
    written = step.arguments.get("content") or step.arguments.get("new_text")
    return "plain", written if step.change and isinstance(written, str) else step.result
