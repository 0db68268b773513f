"""Runs the model's tool calls, and builds the result. Each step commits on its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from slopweb.agent import tool_calls
from slopweb.agent.attachments import assets
from slopweb.agent.journal import Journal, note
from slopweb.agent.outcomes import Files, Outcome, ToolError, Wait
from slopweb.agent.tool import Effect, Tool, ToolContext
from slopweb.backend.backends import Backends
from slopweb.fetching.fetcher import Fetcher
from slopweb.inspection.inspector import Inspector
from slopweb.preview.bundler import Bundler
from slopweb.providers.image_model import ImageModel
from slopweb.store.apps.files import blob_hash
from slopweb.store.apps.paths import PathError
from slopweb.trajectory.events import (
    BuildFinished,
    BuildStarted,
    Image,
    Mode,
    Problem,
    ToolFinished,
    TurnWaiting,
    WaitAnswered,
)
from slopweb.trajectory.replay import OUTCOME_UNKNOWN
from slopweb.trajectory.transcript import (
    Attachment,
    Entry,
    ToolCall,
    has_open_intent,
    has_refused_images,
)


class WaitingError(Exception):
    """The turn is to wait for the user, so this process stops working on it."""

    def __init__(self, event: TurnWaiting) -> None:
        self.event = event


@dataclass(frozen=True)
class StepRunner:
    journal: Journal
    offered: tool_calls.Tools
    mode: Mode
    bundler: Bundler
    image_model: ImageModel | None
    inspector: Inspector | None = None
    backends: Backends | None = None
    fetcher: Fetcher | None = None

    async def run(self, calls: Sequence[ToolCall]) -> list[ToolFinished]:
        if not calls:
            return []
        files, steps = await self.journal.files(), []
        for call in calls:
            arguments: dict[str, Any] = {}
            try:
                arguments = tool_calls.arguments_of(call)
                outcome = await self._perform(call, arguments, files)
            except (ToolError, PathError) as error:
                outcome = Outcome(f"Error: {error}", ok=False)
            steps.append(await self._commit(call, arguments, await self._masked(outcome)))
            files |= outcome.writes
        return steps

    async def _perform(self, call: ToolCall, arguments: dict[str, Any], files: Files) -> Outcome:
        tool = tool_calls.tool_for(call.name, arguments, self.offered, self.mode)
        if not tool.may_run_again and has_open_intent(await self.journal.transcript()):
            return Outcome(OUTCOME_UNKNOWN, ok=False)
        if (wait := tool.asks_first()) and not await self._was_just_approved(wait):
            raise _waiting(call, tool, arguments, wait)
        if not tool.may_run_again:
            await self.journal.record(entries=[Entry(type="intent", call_id=call.id)])
        services = (self.bundler, self.image_model, self.inspector, self.backends)
        outcome = await tool.perform(
            ToolContext(files, self.journal, *services, self.mode, self.fetcher)
        )
        if isinstance(outcome, Wait):
            raise _waiting(call, tool, arguments, outcome)
        if outcome.writes and Effect.CHANGES_PROJECT not in tool.effect_of_call():
            raise ToolError(f"{call.name} does not declare that it changes the project.")
        journal = self.journal
        used = await assets.newly_used(journal.db, journal.lease.project_id, files, outcome.writes)
        result = outcome.result + "".join(
            f"\nThe app now has the attached {path}." for path in used
        )
        return replace(outcome, result=result, writes={**outcome.writes, **used})

    async def _was_just_approved(self, wait: Wait) -> bool:
        """A yes counts only for the step that follows it."""
        latest = await self.journal.latest_progress()
        approved = latest.approved if isinstance(latest, WaitAnswered) else None
        return wait.approval is not None and wait.approval.topic == approved

    async def _masked(self, outcome: Outcome) -> Outcome:
        """A function can have put one of the app's secrets in a row, or on a page."""
        if self.backends is None:
            return outcome
        mask = await self.backends.secrets.mask(self.journal.lease.project_id)
        return replace(outcome, result=mask(outcome.result))

    async def _commit(
        self, call: ToolCall, arguments: dict[str, Any], outcome: Outcome
    ) -> ToolFinished:
        traits = next((tool.traits() for tool in self.offered if tool.name == call.name), None)
        if traits and outcome.label:
            traits = traits.model_copy(update={"done": outcome.label})
        if traits and (outcome.writes or outcome.is_activity):
            traits = traits.model_copy(update={"is_activity": True})
        pictures = outcome.pictures.items()
        step = ToolFinished(
            call_id=call.id,
            name=call.name,
            arguments=arguments,
            ok=outcome.ok,
            result=outcome.result,
            change=outcome.change,
            image=outcome.image,
            result_images=[Image(path=at, hash=await self.journal.keep(p)) for at, p in pictures],
            caution=outcome.caution,
            traits=traits,
        )
        copies = tuple(Attachment(at, blob_hash(p.view), p.view_type) for at, p in pictures)
        if copies and has_refused_images(await self.journal.transcript()):
            copies = ()
        result = Entry(
            type="tool_result",
            text=outcome.result,
            call_id=call.id,
            attachments=copies,
            paths=outcome.shows,
        )
        await self.journal.record(step, entries=[result], writes=outcome.writes)
        return step

    async def build(self) -> tuple[Problem, ...]:
        await self.journal.record(BuildStarted())
        problems = await find_problems(self.bundler, await self.journal.files())
        await self.journal.record(BuildFinished(problems=problems), entries=build_report(problems))
        return problems


def _waiting(call: ToolCall, tool: Tool, arguments: dict[str, Any], wait: Wait) -> WaitingError:
    about = {"call_id": call.id, "name": call.name, "traits": tool.traits()}
    return WaitingError(TurnWaiting(arguments=arguments, **vars(wait), **about))


async def find_problems(bundler: Bundler, files: Files) -> tuple[Problem, ...]:
    built = await bundler.build(files)
    return tuple(Problem(**vars(error)) for error in built) if isinstance(built, list) else ()


def build_report(problems: Sequence[Problem]) -> list[Entry]:
    """Returns the note that tells the model of a build's errors, or nothing if it passed."""
    report = "\n".join(["The build failed. Fix these errors:", *map(str, problems)])
    return [note(report)] if problems else []
