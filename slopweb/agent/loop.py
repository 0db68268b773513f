"""The agent."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from slopweb.agent import tools
from slopweb.agent.conversation import Conversation
from slopweb.agent.journal import Journal, note
from slopweb.agent.painting import paint
from slopweb.errors import SlopwebError
from slopweb.preview.bundler import Bundler
from slopweb.providers.items import Reply
from slopweb.providers.model import Model
from slopweb.providers.painter import Painter
from slopweb.trajectory.events import BuildFinished, BuildStarted, Problem, ToolFinished
from slopweb.trajectory.replay import CARRY_ON
from slopweb.trajectory.transcript import Entry, ToolCall, calls_owed
from slopweb.trajectory.turn import Turn

_DECLINED = ("content_filter", "refusal")


@dataclass(frozen=True)
class Crew:
    """Who works on a turn."""

    model: Model
    painter: Painter | None = None

    @property
    def tools(self) -> tools.Tools:
        return tools.ALL_TOOLS if self.painter else tools.FILE_TOOLS


async def work(journal: Journal, crew: Crew, bundler: Bundler, max_steps: int) -> None:
    """Take a turn from wherever it stands to its answer. Any other ending is an exception."""
    turn = await journal.turn()
    if turn.calls:
        await _catch_up(journal, crew, bundler, turn)
    conversation = Conversation(journal, crew.model, crew.tools, calls_made=len(turn.calls))
    was_cut_off = False
    for _ in range(max_steps):
        reply = await conversation.ask()
        await _run_tools(journal, crew, reply.calls)
        if await journal.needs_build():
            await _build(journal, bundler)

        if reply.cut_off in _DECLINED:
            raise SlopwebError(
                f"The provider declined to finish the reply ({reply.cut_off})."
                "\n\nPut the request another way, or choose another model."
            )
        if reply.cut_off:
            await journal.note(
                f"Your reply was cut off ({reply.cut_off}), and any unfinished call was not run. "
                "Carry on in smaller steps, with shorter files."
            )
            if was_cut_off or not reply.tools:
                raise SlopwebError(
                    "The model's reply was cut off at its length limit.\n\nRetry to let it go on."
                )
        elif not reply.calls:
            return await _require_success(journal, reply)
        was_cut_off = bool(reply.cut_off)
    raise SlopwebError(
        f"The turn reached its limit of {max_steps} steps.\n\nIts work is kept. Retry to go on."
    )


async def _catch_up(journal: Journal, crew: Crew, bundler: Bundler, turn: Turn) -> None:
    """Finish the step that a retried turn was on, and leave the model something to answer."""
    owed = calls_owed(await journal.transcript())
    await _run_tools(journal, crew, owed)
    if owed or turn.problems:
        await _build(journal, bundler)
    if (await journal.transcript())[-1].origin:
        await journal.record(entries=[CARRY_ON])


async def _run_tools(journal: Journal, crew: Crew, calls: Sequence[ToolCall]) -> None:
    files = await journal.files() if calls else {}
    for call in calls:
        arguments, outcome = await asyncio.to_thread(tools.run, call, files, crew.tools)
        if isinstance(outcome, tools.Commission):
            assert crew.painter is not None
            outcome = await paint(journal, crew.painter, outcome, files)
        step = ToolFinished(
            call_id=call.id,
            name=call.name,
            arguments=arguments,
            ok=outcome.ok,
            result=outcome.result,
            change=outcome.change,
            image=outcome.image,
        )
        result = Entry(type="tool_result", text=outcome.result, call_id=call.id)
        await journal.record(step, entries=[result], writes=outcome.writes)
        written = {**files, **outcome.writes}
        files = {path: content for path, content in written.items() if content is not None}


async def _build(journal: Journal, bundler: Bundler) -> None:
    await journal.record(BuildStarted())
    problems = await find_problems(bundler, await journal.files())
    report = "\n".join(["The build failed. Fix these errors:", *map(str, problems)])
    entries = [note(report)] if problems else []
    await journal.record(BuildFinished(problems=problems), entries=entries)


async def find_problems(bundler: Bundler, files: tools.Files) -> tuple[Problem, ...]:
    built = await bundler.build(files)
    return tuple(Problem(**vars(error)) for error in built) if isinstance(built, list) else ()


async def _require_success(journal: Journal, answer: Reply) -> None:
    turn = await journal.turn()
    if turn.problems:
        raise SlopwebError(
            f"The model finished, but the app does not build: {turn.problems[0].headline}"
            "\n\nRetry to have it fix that."
        )
    if not answer.text and not turn.changes:
        raise SlopwebError(
            "The model's reply had neither text nor a tool call.\n\nRetry to ask again."
        )
