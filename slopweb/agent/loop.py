"""The agent."""

import asyncio

from slopweb.agent import tools
from slopweb.agent.call import ask
from slopweb.agent.journal import Journal, note
from slopweb.errors import SlopwebError
from slopweb.preview.bundler import Bundler
from slopweb.providers.items import Reply
from slopweb.providers.model import Model
from slopweb.trajectory.events import BuildFinished, BuildStarted, Problem, ToolFinished
from slopweb.trajectory.transcript import Entry, ToolCall


async def work(journal: Journal, model: Model, bundler: Bundler, max_steps: int) -> None:
    """Take a turn from wherever it stands to its answer. Any other ending is an exception."""
    if (await journal.transcript())[-1].origin:
        problems = (await journal.turn()).problems
        await journal.note(_report(problems) if problems else "Carry on, and finish the request.")

    was_cut_off = False
    for _ in range(max_steps):
        reply = await ask(journal, model)
        for call in reply.calls:
            await _run_tool(journal, call)
        await build(journal, bundler)

        if reply.cut_off:
            await journal.note(
                f"Your reply was cut off ({reply.cut_off}), and any unfinished call was not run. "
                "Carry on in smaller steps, with shorter files."
            )
            if was_cut_off or not reply.tools:
                raise SlopwebError(
                    f"The model's reply was cut off ({reply.cut_off}).\n\nRetry to let it go on."
                )
        elif not reply.calls:
            return await _require_success(journal, reply)
        was_cut_off = bool(reply.cut_off)
    raise SlopwebError(
        f"The turn reached its limit of {max_steps} steps.\n\nIts work is kept. Retry to go on."
    )


async def build(journal: Journal, bundler: Bundler) -> None:
    """Build the app if its files have changed, and tell the model what is wrong with it."""
    if not await journal.needs_build():
        return
    await journal.record(BuildStarted())
    built = await bundler.build(await journal.files())
    problems = tuple(Problem(**vars(error)) for error in built) if isinstance(built, list) else ()
    entries = [note(_report(problems))] if problems else []
    await journal.record(BuildFinished(problems=problems), entries=entries)


async def _run_tool(journal: Journal, call: ToolCall) -> None:
    arguments, outcome = await asyncio.to_thread(tools.run, call, await journal.files())
    step = ToolFinished(
        name=call.name,
        arguments=arguments,
        ok=outcome.ok,
        result=outcome.result,
        change=outcome.change,
    )
    result = Entry(type="tool_result", text=outcome.result, call_id=call.id)
    await journal.record(step, entries=[result], writes=outcome.writes)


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


def _report(problems: tuple[Problem, ...]) -> str:
    return "\n".join(["The build failed. Fix these errors:", *map(str, problems)])
