"""`slopweb build`, `slopweb answer` and `slopweb show`."""

import asyncio
import json
import signal
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from slopweb.cli import asking, terminal
from slopweb.errors import SlopwebError
from slopweb.providers.catalog import ENVIRONMENT
from slopweb.runs.attachments import MAX_ATTACHMENT_BYTES, upload, upload_file
from slopweb.runs.messages import Message
from slopweb.settings import load_settings
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.trajectory import wording
from slopweb.trajectory.cost import Cost, read_limit
from slopweb.trajectory.events import TurnWaiting
from slopweb.trajectory.parts import Part, TextPart
from slopweb.trajectory.redaction import has_key_shape
from slopweb.trajectory.turn import Turn

_ABOUT_KEY = (
    "The prompt seems to have a key in it, which the model gets. To keep a key from it, use "
    "`slopweb secret set {} NAME`, and put only the name in prompts."
)


async def build(
    prompt: str,
    project_id: str | None,
    model: str | None,
    images: list[Path],
    *,
    plan: bool,
    as_json: bool,
    max_cost: str = "",
    files: Sequence[Path] = (),
) -> bool:
    limit = read_limit(max_cost)
    async with Studio(load_settings(), terminal.progress).open(stays=False) as studio:
        # The variables win over the model that the project last used.
        catalog = await studio.models.catalog()
        model_id = ENVIRONMENT if ENVIRONMENT in catalog.endpoints() else None
        model_id = catalog.named(model) if model else model_id
        uploads = [await upload(studio.db, OWNER, path.name, _read(path)) for path in images]
        uploads += [await upload_file(studio.db, OWNER, path.name, _read(path)) for path in files]
        message = Message(text=prompt, mode="plan" if plan else "build", uploads=uploads)
        lease = await studio.prompts.send(
            OWNER, message, project_id, model_id=model_id, cost_limit=limit
        )
        terminal.say(f"Project {lease.project_id}", "bold")
        if has_key_shape(prompt):
            terminal.say(_ABOUT_KEY.format(lease.project_id), "yellow")
        turn = await follow(studio, lease.project_id, lease.turn_id)
    report(lease.project_id, turn, as_json=as_json)
    return turn.status == "completed"


async def answer(
    project_id: str, answers: list[str], allows: bool | None, *, as_json: bool
) -> bool:
    """Answers a waiting turn, at the terminal if nothing is given, and follows it."""
    async with Studio(load_settings(), terminal.progress).open(stays=False) as studio:
        wait = await studio.answers.open_wait(OWNER, project_id)
        if allows is not None:
            await studio.answers.decide(OWNER, project_id, wait, allows)
        elif answers:
            await studio.answers.reply(OWNER, project_id, wait, answers)
        turn = await follow(studio, project_id, wait.turn_id)
    report(project_id, turn, as_json=as_json)
    return turn.status == "completed"


def report(project_id: str, turn: Turn, *, as_json: bool = False) -> None:
    """Prints how a turn has ended, and what can be done next."""
    if turn.wait:
        _report_wait(project_id, turn.wait)
    elif turn.status != "completed":
        terminal.say(turn.error or "Stopped. Finished work is kept.", "red")
        terminal.say(f"To go on: slopweb build 'Carry on' --project {project_id}", "dim")
    elif turn.changes:
        terminal.say(f"To see it: slopweb serve, then /projects/{project_id}", "dim")
    for caution in turn.cautions:
        terminal.say(caution, "yellow")
    if as_json:
        print(as_document(project_id, [turn]))
    elif turn.answer:
        print(terminal.inert(turn.answer))


def _report_wait(project_id: str, wait: TurnWaiting) -> None:
    terminal.say(f"The turn waits for you: {wait.reason}", "bold")
    if wait.secret:
        command = f"secret set {project_id} {wait.secret}"
    elif wait.approval:
        command = f"answer {project_id} --yes, or --no"
        if wait.approval.detail:
            terminal.say(wait.approval.detail)
    elif wait.questions:
        command = f"answer {project_id}"
    else:
        command = f"build 'Your answer' --project {project_id}"
    terminal.say(f"To go on: slopweb {command}", "dim")


async def show(project_id: str, *, as_json: bool) -> None:
    async with Studio(load_settings()).open(stays=False) as studio:
        snapshot = await studio.feed.snapshot(OWNER, project_id)
    if as_json:
        print(as_document(project_id, snapshot.turns))
    else:
        print(terminal.inert("\n\n".join([snapshot.project.title, *map(_text, snapshot.turns)])))


def _read(path: Path) -> bytes:
    """Reads a file, or as much of it as shows that it is too large."""
    with path.open("rb") as file:
        return file.read(MAX_ATTACHMENT_BYTES + 1)


async def follow(studio: Studio, project_id: str, turn_id: str) -> Turn:
    """Prints each step of a turn as it finishes, and asks its questions. Ctrl-C stops the turn."""
    reported: set[str] = set()
    settled = 0
    while True:
        turn = await _follow_to_a_halt(studio, project_id, turn_id, reported)
        if turn.cost:
            terminal.say(f"Cost{' so far' if turn.wait else ''}: {turn.cost}", "dim")
        if not (turn.wait and await asking.settle(studio, project_id, settled)):
            return turn
        settled += 1


async def _follow_to_a_halt(
    studio: Studio, project_id: str, turn_id: str, reported: set[str]
) -> Turn:
    interrupted = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: interrupted.set())
    with studio.feed.watch(OWNER, project_id) as watcher:
        while True:
            snapshot = await watcher.look(1)
            if snapshot.trouble:
                raise SlopwebError(snapshot.trouble)
            turn = next((turn for turn in snapshot.turns if turn.id == turn_id), None)
            if turn is None:
                raise SlopwebError("A backup from before this turn has been restored.")
            for part in turn.parts[: turn.open_call]:
                if part.id not in reported and not isinstance(part, TextPart):
                    reported.add(part.id)
                    terminal.say(f"  {_line(part)}")
            if not turn.is_under_way:
                return turn
            if interrupted.is_set():
                await studio.prompts.stop(OWNER, project_id)
            await watcher.wait()


def as_document(project_id: str, turns: Sequence[Turn], **more: object) -> str:
    def describe(turn: Turn) -> dict[str, Any]:
        return {
            "id": turn.id,
            "prompt": turn.prompt,
            "mode": turn.mode,
            "images": turn.images,
            "files": turn.files,
            "source": turn.source,
            "status": turn.status,
            "error": turn.error,
            "waiting_for": turn.waiting_for or None,
            "place_in_line": turn.place,
            "answer": turn.answer,
            "show_chat_thought": turn.show_chat_thought,
            "usage": turn.usage,
            "cost": (turn.cost or Cost()).as_json(),
            "parts": [asdict(part) for part in turn.parts],
        }

    document = {"project": project_id, "turns": [describe(turn) for turn in turns], **more}
    return json.dumps(document, indent=2, default=to_jsonable_python)


def _text(turn: Turn) -> str:
    label = f"{turn.status}, scripted demo" if turn.source == "demo" else turn.status
    lines = [
        textwrap.indent(turn.prompt, "> "),
        *(f"> Attached: {one.name} ({one.label})" for one in turn.files),
        f"[{label}]",
    ]
    for part in turn.parts:
        if part.type == "thinking" and part.content:
            lines += [f"  {wording.headline(part).label}", textwrap.indent(part.content, "    ")]
        elif part.type != "text":
            lines.append(f"  {_line(part)}")
    waiting = turn.waiting_for and f"Waiting for you: {turn.waiting_for}"
    if turn.status == "queued":
        waiting = f"{wording.current_step(turn)}. {turn.hold_up}".strip()
    cost = f"Cost: {turn.cost}" if turn.cost else ""
    return "\n".join(filter(None, [*lines, turn.answer, turn.error, waiting, cost]))


def _line(part: Part) -> str:
    line = wording.headline(part)
    return f"{line.label} {line.subject}".strip() + (f": {line.gist}" if line.gist else "")
