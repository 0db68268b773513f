"""Bringing work in. All of it is read and checked first, and then stored in one transaction."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, get_args

from sqlmodel import Session

from slopweb.agent.hands import find_problems
from slopweb.agent.journal import note
from slopweb.errors import SlopwebError
from slopweb.exchange.haul import Haul, UnreadableError
from slopweb.images import MAX_GENERATED_BYTES, ImageError, Picture, read_picture
from slopweb.preview import starter
from slopweb.preview.bundler import Bundler
from slopweb.runs import briefing
from slopweb.runs.feed import Feed
from slopweb.runs.models import Models
from slopweb.runs.shelf import MAX_TITLE
from slopweb.runs.titles import title_of
from slopweb.runs.workbench import MAX_INSTRUCTIONS
from slopweb.store import access, files, images, projects, records, turns
from slopweb.store.access import Role
from slopweb.store.database import Database, take_time
from slopweb.store.tables import Project, Tree
from slopweb.trajectory import events as e
from slopweb.trajectory.record import TurnRecord
from slopweb.trajectory.redaction import Redactor
from slopweb.trajectory.transcript import MarkType
from slopweb.trajectory.wording import count, gist

_IMPORTED = note(
    "The conversation so far was imported. The app's files may differ from what it says of them, "
    "so list them, and read what you will change before you change it."
)

Pictures = Mapping[tuple[str, str], Picture]


@dataclass(frozen=True)
class Summary:
    project: str
    imported: str
    skipped: list[str]
    remarks: list[str]


class Importing:
    def __init__(self, db: Database, feed: Feed, bundler: Bundler, models: Models) -> None:
        self._db = db
        self._feed = feed
        self._bundler = bundler
        self._models = models

    async def store(self, account_id: str, haul: Haul, project_id: str | None = None) -> Summary:
        """As a new project, or as further turns of the one that is named."""
        if project_id and haul.app:
            raise SlopwebError(
                "That is an app. Import it as a new project, and its chat into that."
            )
        await self._models.learn_keys()
        redactor = self._models.redactor
        pictures = await asyncio.to_thread(_pictures, haul)
        branches = await asyncio.to_thread(_fit_to_store, haul, pictures, redactor)
        problems = await find_problems(self._bundler, haul.app) if haul.app else ()
        problems = tuple(map(redactor.event, problems))

        def store(session: Session) -> str:
            take_time(session)
            if project_id:
                project = access.project(session, account_id, project_id, Role.EDITOR)
                turns.require_idle(session, project_id)
            else:
                project = _new_project(session, account_id, haul, redactor, problems)
            for picture in pictures.values():
                images.keep_for_project(session, project.id, picture)
            if haul.instructions and project_id:
                haul.skipped["the history's instructions, as the project keeps its own"] = 0
            elif haul.instructions:
                project.instructions = haul.instructions[:MAX_INSTRUCTIONS]
            if not (haul.is_ours and haul.app):
                notes = [_IMPORTED, *briefing.about_the_app(session, project.id)]
                for branch in branches:
                    branch[-1].entries += notes
            records.append(
                session, project, _unmarked(branches) if project.head_turn_id else branches
            )
            return project.id

        stored_id = await self._db.write(store)
        self._feed.logged(stored_id)
        remarks = [
            *haul.remarks,
            *(f"The app does not build yet. {p.headline}" for p in problems[:1]),
        ]
        if not (haul.app or project_id):
            remarks.append("A chat holds no code, so the project has a blank app.")
        skipped = [f"{what}: {many:,}" if many else what for what, many in haul.skipped.items()]
        return Summary(stored_id, _imported(haul, branches), skipped, remarks)


def _new_project(
    session: Session,
    account_id: str,
    haul: Haul,
    redactor: Redactor,
    problems: tuple[e.Problem, ...],
) -> Project:
    prompts = (turn.prompt for branch in haul.branches[-1:] for turn in branch if turn.prompt)
    name = haul.title or (title_of(haul.app) if haul.app else next(prompts, "An imported chat"))
    title = gist(" ".join(redactor.text(name[:1000]).split()), MAX_TITLE if haul.title else 60)
    if not haul.app:
        return projects.create(session, account_id, title, starter.files())
    project = projects.create(session, account_id, title, haul.app, "Imported")
    session.get_one(Tree, project.id).previewed = {}
    files.record_build(session, project.id, problems)
    return project


def _pictures(haul: Haul) -> Pictures:
    pictures = {}
    for number, (names, content) in enumerate(haul.images.items(), 1):
        try:
            pictures[names] = read_picture(content, MAX_GENERATED_BYTES)
        except ImageError as error:
            raise UnreadableError(f"Image {number} of the history {error}") from None
    return pictures


def _fit_to_store(haul: Haul, pictures: Pictures, redactor: Redactor) -> list[list[TurnRecord]]:
    """Redacted, and naming only images that the file itself has brought."""
    hashes = {old: files.blob_hash(picture.content) for (old, _), picture in pictures.items()}
    views = {old: files.blob_hash(picture.view) for (_, old), picture in pictures.items()}

    def known(*shown: e.Image | None) -> tuple[e.Image, ...]:
        return tuple(
            e.Image(path=i.path, hash=hashes[i.hash]) for i in shown if i and i.hash in hashes
        )

    def fit(payload: e.Payload) -> e.Payload:
        changes: dict[str, Any] = {}
        match payload := redactor.event(payload):
            case e.TurnStarted() | e.MessageAdded():
                changes["images"] = known(*payload.images)
            case e.ToolFinished(image=e.Image()):
                changes["image"] = next(iter(known(payload.image)), None)
            case e.ThoughtImported(thinking=str(thinking)):
                changes["thinking"] = redactor.thought(thinking)
        return payload.model_copy(update=changes) if changes else payload

    def fitted(turn: TurnRecord) -> TurnRecord:
        entries = [
            replace(
                entry,
                attachments=tuple(
                    replace(a, blob=views[a.blob]) for a in entry.attachments if a.blob in views
                ),
            )
            for entry in turn.entries
        ]
        return TurnRecord(
            [event._replace(payload=fit(event.payload)) for event in turn.events], entries
        )

    return [list(map(fitted, branch)) for branch in haul.branches if branch]


def _unmarked(branches: list[list[TurnRecord]]) -> list[list[TurnRecord]]:
    """A mark counts entries from the start of its own conversation, which now has another."""
    marks = get_args(MarkType)
    return [
        [
            replace(turn, entries=[one for one in turn.entries if one.type not in marks])
            for turn in branch
        ]
        for branch in branches
    ]


def _imported(haul: Haul, branches: list[list[TurnRecord]]) -> str:
    events = [event.payload for branch in branches for turn in branch for event in turn.events]
    counts = {
        "file": len(haul.app),
        "turn": sum(map(len, branches)),
        "thought": sum(isinstance(one, e.ThinkingStarted | e.ThoughtImported) for one in events),
        "step": sum(isinstance(one, e.ToolFinished) for one in events),
        "image": len(haul.images),
    }
    amounts = ", ".join(count(many, noun) for noun, many in counts.items() if many)
    return f"Imported {' and '.join(haul.sources)}: {amounts}."
