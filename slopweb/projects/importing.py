"""Imports apps and chats. All is read and checked first, and then stored in one transaction."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, get_args

from sqlmodel import Session

from slopweb.agent.journal import note
from slopweb.agent.steps import find_problems
from slopweb.errors import SlopwebError
from slopweb.exchange.parsed import ParsedImport, UnreadableError
from slopweb.images import MAX_GENERATED_BYTES, ImageError, Picture, read_picture
from slopweb.models.registry import Models
from slopweb.preview import starter
from slopweb.preview.bundler import Bundler
from slopweb.projects.editing import MAX_INSTRUCTIONS
from slopweb.projects.library import MAX_TITLE
from slopweb.runs import briefing
from slopweb.runs.feed import Feed
from slopweb.store.apps import files, images, projects
from slopweb.store.apps.titles import title_of
from slopweb.store.chat import records, turns
from slopweb.store.engine.database import Database, allow_long_transaction
from slopweb.store.people import access
from slopweb.store.people.access import Role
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

    async def store(
        self, account_id: str, parsed: ParsedImport, project_id: str | None = None
    ) -> Summary:
        """Stores an import as a new project, or as further turns of the one that is named."""
        if project_id and parsed.app:
            raise SlopwebError(
                "That is an app. Import it as a new project, and its chat into that."
            )
        redactor = await self._models.current_redactor()
        pictures = await asyncio.to_thread(_pictures, parsed)
        branches = await asyncio.to_thread(_fit_to_store, parsed, pictures, redactor)
        problems = await find_problems(self._bundler, parsed.app) if parsed.app else ()
        problems = tuple(map(redactor.event, problems))

        def store(session: Session) -> str:
            allow_long_transaction(session)
            if project_id:
                project = access.project(session, account_id, project_id, Role.EDITOR)
                turns.require_idle(session, project_id)
            else:
                project = _new_project(session, account_id, parsed, redactor, problems)
            for picture in pictures.values():
                images.keep_for_project(session, project.id, picture)
            if parsed.instructions and project_id:
                parsed.skipped["the history's instructions, as the project keeps its own"] = 0
            elif parsed.instructions:
                project.instructions = parsed.instructions[:MAX_INSTRUCTIONS]
            if not (parsed.is_ours and parsed.app):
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
            *parsed.remarks,
            *(f"The app does not build yet. {p.headline}" for p in problems[:1]),
        ]
        if not (parsed.app or project_id):
            remarks.append("A chat holds no code, so the project has a blank app.")
        skipped = [f"{what}: {many:,}" if many else what for what, many in parsed.skipped.items()]
        return Summary(stored_id, _imported(parsed, branches), skipped, remarks)


def _new_project(
    session: Session,
    account_id: str,
    parsed: ParsedImport,
    redactor: Redactor,
    problems: tuple[e.Problem, ...],
) -> Project:
    prompts = (turn.prompt for branch in parsed.branches[-1:] for turn in branch if turn.prompt)
    name = parsed.title or (
        title_of(parsed.app) if parsed.app else next(prompts, "An imported chat")
    )
    title = gist(" ".join(redactor.text(name[:1000]).split()), MAX_TITLE if parsed.title else 60)
    if not parsed.app:
        return projects.create(session, account_id, title, starter.files())
    project = projects.create(session, account_id, title, parsed.app, "Imported")
    session.get_one(Tree, project.id).previewed = {}
    files.record_build(session, project.id, problems)
    return project


def _pictures(parsed: ParsedImport) -> Pictures:
    pictures = {}
    for number, (names, content) in enumerate(parsed.images.items(), 1):
        try:
            pictures[names] = read_picture(content, MAX_GENERATED_BYTES)
        except ImageError as error:
            raise UnreadableError(f"Image {number} of the history {error}") from None
    return pictures


def _fit_to_store(
    parsed: ParsedImport, pictures: Pictures, redactor: Redactor
) -> list[list[TurnRecord]]:
    """Returns the import's branches, redacted, and naming only images that came with the import."""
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
            case e.ToolFinished() if payload.image or payload.result_images:
                changes["result_images"] = known(*payload.result_images)
                changes["image"] = next(iter(known(payload.image)), None)
            case e.CheckFinished():
                changes["screenshots"] = known(*payload.screenshots)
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

    return [list(map(fitted, branch)) for branch in parsed.branches if branch]


def _unmarked(branches: list[list[TurnRecord]]) -> list[list[TurnRecord]]:
    """Drops the transcript's marks, whose entry counts are wrong after other turns."""
    marks = get_args(MarkType)
    return [
        [
            replace(turn, entries=[one for one in turn.entries if one.type not in marks])
            for turn in branch
        ]
        for branch in branches
    ]


def _imported(parsed: ParsedImport, branches: list[list[TurnRecord]]) -> str:
    events = [event.payload for branch in branches for turn in branch for event in turn.events]
    counts = {
        "file": len(parsed.app),
        "turn": sum(map(len, branches)),
        "thought": sum(isinstance(one, e.ThinkingStarted | e.ThoughtImported) for one in events),
        "step": sum(isinstance(one, e.ToolFinished) for one in events),
        "image": len(parsed.images),
    }
    amounts = ", ".join(count(many, noun) for noun, many in counts.items() if many)
    return f"Imported {' and '.join(parsed.sources)}: {amounts}."
