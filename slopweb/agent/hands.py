"""Carries out what the model asks for, and builds the result. Each step commits on its own."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from slopweb.agent import tools
from slopweb.agent.installing import install
from slopweb.agent.journal import Journal, note
from slopweb.agent.outcomes import Files, ImageOrder, PackageOrder
from slopweb.agent.painting import paint
from slopweb.preview.bundler import Bundler
from slopweb.providers.painter import Painter
from slopweb.trajectory.events import BuildFinished, BuildStarted, Mode, Problem, ToolFinished
from slopweb.trajectory.transcript import Entry, ToolCall


@dataclass(frozen=True)
class Hands:
    journal: Journal
    offered: tools.Tools
    mode: Mode
    bundler: Bundler
    painter: Painter | None

    async def run(self, calls: Sequence[ToolCall]) -> list[ToolFinished]:
        files, steps = await self.journal.files() if calls else {}, []
        for call in calls:
            arguments, outcome = await asyncio.to_thread(
                tools.run, call, files, self.offered, self.mode
            )
            if isinstance(outcome, PackageOrder):
                outcome = await install(self.journal, self.bundler, outcome, files)
            elif isinstance(outcome, ImageOrder):
                assert self.painter is not None
                outcome = await paint(self.journal, self.painter, outcome, files)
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
            await self.journal.record(step, entries=[result], writes=outcome.writes)
            steps.append(step)
            written = {**files, **outcome.writes}
            files = {path: content for path, content in written.items() if content is not None}
        return steps

    async def build(self) -> tuple[Problem, ...]:
        await self.journal.record(BuildStarted())
        problems = await find_problems(self.bundler, await self.journal.files())
        await self.journal.record(BuildFinished(problems=problems), entries=build_report(problems))
        return problems


async def find_problems(bundler: Bundler, files: Files) -> tuple[Problem, ...]:
    built = await bundler.build(files)
    return tuple(Problem(**vars(error)) for error in built) if isinstance(built, list) else ()


def build_report(problems: Sequence[Problem]) -> list[Entry]:
    """What the model is told of a build: nothing, if it passed."""
    report = "\n".join(["The build failed. Fix these errors:", *map(str, problems)])
    return [note(report)] if problems else []
