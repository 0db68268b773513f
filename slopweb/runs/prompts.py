"""Starts, resumes and stops turns. The browser and the CLI both come through here."""

from contextlib import nullcontext

from sqlmodel import Session

from slopweb.backend.app_secrets import AppSecrets
from slopweb.demo import scripted
from slopweb.models.registry import Models
from slopweb.preview import starter
from slopweb.runs import briefing
from slopweb.runs.attachments import Upload
from slopweb.runs.dispatch import Dispatcher
from slopweb.runs.feed import Feed
from slopweb.runs.messages import Message, as_typed, compose
from slopweb.runs.runner import Runner
from slopweb.store.apps import projects
from slopweb.store.apps.migration_files import refusing_to_cross
from slopweb.store.chat import branches, pending, queue, turns, waits
from slopweb.store.chat.turns import Lease
from slopweb.store.engine.database import Database
from slopweb.store.people import access, spending
from slopweb.store.people.access import Role
from slopweb.store.people.disk import DiskShares
from slopweb.store.tables import Project
from slopweb.trajectory.events import TurnStarted
from slopweb.trajectory.transcript import Entry
from slopweb.trajectory.wording import gist


class Prompts:
    def __init__(
        self,
        db: Database,
        feed: Feed,
        models: Models,
        runner: Runner,
        dispatcher: Dispatcher,
        disk: DiskShares | None = None,
    ) -> None:
        self._disk = disk
        self._secrets = AppSecrets(db)
        self._db = db
        self._feed = feed
        self._models = models
        self._runner = runner
        self._dispatcher = dispatcher

    async def send(
        self,
        account_id: str,
        prompt: str | Message,
        project_id: str | None = None,
        *,
        model_id: str | None = None,
        instead_of: str | None = None,
        asks: bool = False,
        preview_key: str = "",
        cost_limit: int | None = None,
    ) -> Lease:
        """Starts a turn, in a new project unless one is named. It is stored when this returns.

        Without a `model_id`, a project goes on with the model that it last used. The turn can take
        the place of an earlier one, which stays reachable on a branch of its own. If it `asks`, it
        refuses to take back a migration for that. A new project gets `preview_key`, if it is free.
        A `cost_limit` takes the place of the account's.
        """
        message = prompt if isinstance(prompt, Message) else Message(text=prompt)
        message.check()
        model_id = await self._model(account_id, project_id, model_id)
        message = await self._without_secrets(message, project_id)

        def begin(session: Session) -> Lease:
            if project_id is None:
                spending.require_room_for_turn(session, account_id)
                words = self._models.redactor.text(message.text.strip() or message.uploads[0].name)
                title = gist(" ".join(words.split()), 60) or "An attachment"
                project = projects.create(session, account_id, title, starter.files())
                projects.give_key(session, project, preview_key)
            else:
                project = _to_prompt(session, account_id, project_id)
            if not self._dispatcher.serves:
                queue.give_way(session, project.id)
            turns.require_idle(session, project.id)
            waits.stop(session, project.id)
            if instead_of:
                with refusing_to_cross(session, project.id) if asks else nullcontext():
                    branches.rewind(session, project, instead_of)
            project.model_id = model_id
            news = briefing.for_new_turn(session, project, message.mode)
            shown, entry = compose(session, account_id, project, message)
            started = self._models.redactor.event(shown)
            lease = turns.begin(session, project.id, started, *news, entry)
            turns.held(session, lease).cost_limit = cost_limit
            return lease

        return await self._dispatcher.submit(model_id, begin, project_id)

    async def send_or_queue(
        self, account_id: str, message: Message, project_id: str, model_id: str | None = None
    ) -> Lease | None:
        """Sends a message. While a turn runs, it waits for the next step, and this returns None."""

        def queue(session: Session) -> bool:
            project = _to_prompt(session, account_id, project_id)
            if is_busy := turns.running(session, project_id) is not None:
                shown, entry = compose(session, account_id, project, message)
                pending.add(session, project, redactor.event(shown), entry)
            return is_busy

        message.check()
        message = await self._without_secrets(message, project_id)
        redactor = await self._models.current_redactor()
        if await self._db.write_to(project_id, queue):
            self._feed.logged(project_id)
            return None
        return await self.send(account_id, message, project_id, model_id=model_id)

    async def resend(
        self,
        account_id: str,
        project_id: str,
        turn_id: str,
        text: str,
        uploads: tuple[Upload, ...] | None = None,
        *,
        asks: bool = False,
    ) -> None:
        """Sends an earlier prompt again with new text. Without `uploads`, it keeps its own."""
        await self._db.read(access.project, account_id, project_id, Role.EDITOR)
        message = Message.again(await self._db.read(branches.prompt_of, project_id, turn_id), text)
        if uploads is not None:
            message = message.model_copy(update={"uploads": uploads})
        await self.send(account_id, message, project_id, instead_of=turn_id, asks=asks)

    async def send_pending(self, account_id: str, project_id: str, pending_id: int | None) -> None:
        """Starts a turn with a message that no turn took up."""

        def begin(session: Session) -> Lease:
            project = _to_prompt(session, account_id, project_id)
            shown, entry = pending.take(session, project_id, pending_id)
            waits.stop(session, project_id, waits.UNSEEN)
            news = briefing.for_new_turn(session, project, shown.mode)
            lease = turns.begin(session, project_id, shown, *news, entry)
            turns.held(session, lease).payer_id = account_id
            pending.hand_over(session, lease)
            return lease

        await self._dispatcher.submit(await self._model(account_id, project_id), begin, project_id)

    async def withdraw(self, account_id: str, project_id: str, pending_id: int) -> Message:
        project = await self._db.read(access.project, account_id, project_id, Role.EDITOR)
        shown, entry = await self._db.write_to(project_id, pending.take, project_id, pending_id)
        self._feed.logged(project_id)
        return Message.again(shown, as_typed(shown, entry, account_id, project))

    async def prompt_to_edit(self, account_id: str, project_id: str, turn_id: str) -> Message:
        def read(session: Session) -> Message:
            project = access.project(session, account_id, project_id, Role.EDITOR)
            shown = branches.prompt_of(session, project_id, turn_id)
            entry = branches.prompt_entry(session, project_id, turn_id)
            return Message.again(shown, as_typed(shown, entry, account_id, project))

        return await self._db.read(read)

    async def start_demo(self, account_id: str, script: scripted.Script = scripted.HABITS) -> Lease:
        """Starts the demo in a new project, as the scripted model only answers its own prompt."""

        def begin(session: Session) -> Lease:
            spending.require_room_for_turn(session, account_id)
            project = projects.create(session, account_id, script.title, starter.files())
            started = TurnStarted(prompt=script.prompt, source="demo")
            return turns.begin(
                session, project.id, started, Entry(type="prompt", text=started.prompt)
            )

        return await self._dispatcher.submit(None, begin)

    async def retry(self, account_id: str, project_id: str, turn_id: str) -> None:
        """Resumes a failed turn from its last finished step."""

        def resume(session: Session) -> Lease:
            news = briefing.for_retry(session, _to_prompt(session, account_id, project_id))
            return turns.resume(session, project_id, turn_id, account_id, *news)

        latest = (await self._feed.snapshot(account_id, project_id, last=1)).turns[-1:]
        if any(turn.id == turn_id and turn.is_under_way for turn in latest):
            return  # A second click, or a second tab.
        is_demo = any(turn.source == "demo" for turn in latest)
        model_id = None if is_demo else await self._model(account_id, project_id)
        await self._dispatcher.submit(model_id, resume, project_id)

    async def resume(
        self, account_id: str, project_id: str, wait: waits.OpenWait, answer: waits.Answer
    ) -> None:
        """Has a waiting turn go on with an answer. `Answers` words it."""

        def resume(session: Session) -> Lease:
            project = _to_prompt(session, account_id, project_id)
            lease = waits.answer(session, project_id, wait, account_id, answer)
            turns.record(session, lease, entries=briefing.for_retry(session, project))
            return lease

        await self._dispatcher.submit(await self._model(account_id, project_id), resume, project_id)

    async def switch_model(self, account_id: str, project_id: str, model_id: str) -> None:
        """Switches a project's model from the next prompt or Retry.

        A running turn keeps its model.
        """
        await self._db.read(access.project, account_id, project_id, Role.EDITOR)
        (await self._models.catalog()).endpoint(model_id)
        await self._db.write_to(
            project_id, projects.update, account_id, project_id, model_id=model_id
        )
        self._feed.logged(project_id)

    async def stop(self, account_id: str, project_id: str) -> None:
        await self._db.read(access.project, account_id, project_id, Role.EDITOR)
        if turn_id := await self._db.write_to(project_id, turns.request_stop, project_id):
            self._runner.stop(turn_id)
            self._runner.build_later(project_id)
        if await self._db.write_to(project_id, waits.stop, project_id) or turn_id:
            self._feed.logged(project_id)

    async def require_ready(self, account_id: str, project_id: str) -> None:
        """Raises what would keep a prompt from being sent now, such as the lack of a model."""
        await self._model(account_id, project_id)
        await self._db.read(_to_prompt, account_id, project_id)

    async def _without_secrets(self, message: Message, project_id: str | None) -> Message:
        if project_id is None:
            return message
        mask = await self._secrets.mask(project_id)
        errors = tuple(map(mask, message.preview_errors))
        masked = {"text": mask(message.text), "visitor_error": mask(message.visitor_error)}
        return message.model_copy(update={**masked, "preview_errors": errors})

    async def _model(
        self, account_id: str, project_id: str | None, model_id: str | None = None
    ) -> str:
        """Returns the id of the model for the next turn, and raises now if it cannot run."""
        last_used = None
        if project_id:
            project = await self._db.read(access.project, account_id, project_id, Role.EDITOR)
            last_used = project.model_id
        if self._disk:
            await self._disk.require_room(account_id, project_id)
        catalog = await self._models.catalog()
        model_id = model_id or catalog.available(last_used)
        self._models.for_turn(catalog, model_id)
        return model_id


def _to_prompt(session: Session, account_id: str, project_id: str) -> Project:
    project = access.project(session, account_id, project_id, Role.EDITOR)
    spending.require_room_for_turn(session, account_id, project_id)
    return project
