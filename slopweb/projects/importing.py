"""Imports apps and chats. All is read and checked first, and then stored in one transaction."""

import asyncio
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from sqlmodel import Session

from slopweb.agent.journal import note
from slopweb.agent.steps import find_problems
from slopweb.errors import SlopwebError
from slopweb.exchange import merging
from slopweb.exchange.parsed import ParsedImport
from slopweb.models.registry import Models
from slopweb.moving import outside
from slopweb.preview import environment, starter
from slopweb.preview.bundle import Bundle
from slopweb.preview.bundler import Bundler
from slopweb.projects import imported_turns
from slopweb.projects.editing import MAX_INSTRUCTIONS
from slopweb.projects.imported_chat import ImportedChat
from slopweb.projects.imported_turns import Documents, Pictures
from slopweb.projects.library import MAX_TITLE
from slopweb.projects.moving_in import MovingIn, kept_remarks
from slopweb.runs import briefing
from slopweb.runs.feed import Feed
from slopweb.store.apps import documents, files, images, projects, version_records
from slopweb.store.apps.titles import title_of
from slopweb.store.chat import turns
from slopweb.store.engine.database import Database, allow_long_transaction
from slopweb.store.people import access
from slopweb.store.people.access import Role
from slopweb.store.tables import Project, Tree
from slopweb.supabase_layout import has_backend
from slopweb.trajectory import events as e
from slopweb.trajectory.record import TurnRecord
from slopweb.trajectory.redaction import Redactor
from slopweb.trajectory.wording import count, gist

_IMPORTED = note(
    "The conversation so far was imported. The app's files may differ from what it says of them, "
    "so list them, and read what you will change before you change it."
)


@dataclass(frozen=True)
class Summary:
    project: str
    imported: str
    skipped: list[str]
    remarks: list[str]
    can_move_in: bool = False
    """Whether the app still has its Supabase backend elsewhere."""


class Importing:
    def __init__(
        self,
        db: Database,
        feed: Feed,
        bundler: Bundler,
        models: Models,
        moving_in: MovingIn | None = None,
    ) -> None:
        self._db = db
        self._feed = feed
        self._bundler = bundler
        self._models = models
        self._moving_in = moving_in

    async def store(
        self,
        account_id: str,
        parsed: ParsedImport,
        project_id: str | None = None,
        *,
        moves_in: bool = False,
    ) -> Summary:
        """Stores an import as a new project, or as further turns of the one that is named."""
        if project_id and parsed.app:
            raise SlopwebError(
                "That is an app. Import it as a new project, and its chat into that."
            )
        redactor = await self._models.current_redactor()
        if parsed.contents and not (parsed.app or project_id):
            parsed = await asyncio.to_thread(_with_app_of_history, parsed)
        pictures = await asyncio.to_thread(imported_turns.pictures_of, parsed)
        attached = await imported_turns.documents_of(parsed)
        chat = await asyncio.to_thread(
            _chat, parsed, pictures, attached, redactor, is_new=not project_id
        )
        is_elsewhere = outside.can_move_in(parsed.app)
        mover = self._moving_in if moves_in and is_elsewhere else None
        move = await mover.prepare(parsed.app) if mover else None
        app = move.changes.applied_to(parsed.app) if move else parsed.app
        problems = await find_problems(self._bundler, app) if app and not move else ()
        problems = move.problems if move else tuple(map(redactor.event, problems))

        def store(session: Session) -> tuple[str, list[TurnRecord]]:
            allow_long_transaction(session)
            if project_id:
                project = access.project(session, account_id, project_id, Role.EDITOR)
                turns.require_idle(session, project_id)
            else:
                project = _new_project(session, account_id, parsed, redactor, problems)
                if move and not chat.contents:
                    move.store(session, project.id)
            for picture in pictures.values():
                images.keep_for_project(session, project.id, picture)
            for one in attached.values():
                documents.keep_for_project(session, project, one.name, one.content, one.description)
            if parsed.instructions and project_id:
                parsed.skipped["the history's instructions, as the project keeps its own"] = 0
            elif parsed.instructions:
                project.instructions = parsed.instructions[:MAX_INSTRUCTIONS]
            notes = []
            # Without the versions' files, nothing else tells the model that a turn was undone.
            lacks_versions = chat.versions and not chat.contents
            if chat.turns and (lacks_versions or not (parsed.is_ours and parsed.app)):
                notes = [_IMPORTED, *briefing.about_the_app(session, project.id)]
            added = chat.store(session, project, notes)
            if move and chat.contents:
                move.store(session, project.id)
            return project.id, added

        stored_id, added = await self._db.write_to(project_id, store)
        self._feed.logged(stored_id)
        remarks = [
            *parsed.remarks,
            *(f"The app does not build yet. {p.headline}" for p in problems[:1]),
            *(await self._how_it_runs(app, builds=not problems) if app else ()),
            *_remarks(parsed, chat, is_new=not project_id),
        ]
        if known := len(chat.turns) - len(added):
            parsed.skipped["turns that the project already has"] = known
        skipped = [f"{what}: {many:,}" if many else what for what, many in parsed.skipped.items()]
        if move:
            remarks += ["Its backend has moved in.", *move.changes.remarks]
            skipped += move.changes.skipped
        elif is_elsewhere:
            remarks += await asyncio.to_thread(kept_remarks, parsed.app)
        imported = _imported(parsed, chat, added)
        return Summary(stored_id, imported, skipped, remarks, is_elsewhere and not move)

    async def _how_it_runs(self, app: Mapping[str, bytes], *, builds: bool) -> list[str]:
        built = await self._bundler.built(app) if builds else None
        remarks = list(built.remarks) if isinstance(built, Bundle) else []
        if unset := await asyncio.to_thread(environment.unset, app):
            remarks.append(
                f"The app reads {', '.join(unset)}, which nothing sets. "
                "Set that over the preview, or with `slopweb variables`."
            )
        return remarks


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


def _with_app_of_history(parsed: ParsedImport) -> ParsedImport:
    """Takes the app from the last version, for a history that was taken out of its ZIP."""
    [last] = deque(version_records.manifests(parsed.versions), maxlen=1)
    return replace(parsed, app={path: parsed.contents[digest] for path, digest in last.items()})


def _chat(
    parsed: ParsedImport,
    pictures: Pictures,
    attached: Documents,
    redactor: Redactor,
    *,
    is_new: bool,
) -> ImportedChat:
    tree = parsed.tree or merging.as_tree(parsed.branches)
    shown = parsed.branches[-1] if parsed.tree and parsed.branches[-1] else tree
    contents = parsed.contents if is_new else {}
    return ImportedChat(
        imported_turns.fit_to_store(tree, pictures, attached, contents, redactor),
        merging.place_of(shown[-1]).id if shown else None,
        [replace(version, title=redactor.text(version.title)) for version in parsed.versions],
        contents,
    )


def _remarks(parsed: ParsedImport, chat: ImportedChat, *, is_new: bool) -> Iterator[str]:
    if is_new and not parsed.app:
        yield "A chat holds no code, so the project has a blank app."
    if not chat.contents and any(version.after_turn_id for version in chat.versions):
        yield (
            "Its undos, restores and edits are noted in the chat and in History, but have no "
            "files of their own. A ZIP with its history has those, as a new project."
        )
    if chat.contents and has_backend(parsed.app):
        yield "A history has migrations but no rows, so the app's data starts afresh."


def _imported(parsed: ParsedImport, chat: ImportedChat, added: list[TurnRecord]) -> str:
    sources = " and ".join(parsed.sources)
    if chat.turns and not added:
        return f"Read {sources}: the project has all of its turns already."
    events = [event.payload for turn in added for event in turn.events]
    shown = {image.hash for turn in added for image in turn.images}
    counts = {
        "file": len(parsed.app),
        "version": len(chat.versions) if chat.contents else 0,
        "turn": len(added),
        "thought": sum(isinstance(one, e.ThinkingStarted | e.ThoughtImported) for one in events),
        "step": sum(isinstance(one, e.ToolFinished) for one in events),
        "image": len(shown),
        "attachment": len({one.hash for turn in added for one in turn.files if one.hash}),
    }
    amounts = ", ".join(count(many, noun) for noun, many in counts.items() if many)
    return f"Imported {sources}: {amounts}."
