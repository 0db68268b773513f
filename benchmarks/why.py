"""Asks why a line is there, in a long project, beside a short one."""

import asyncio
import time
from collections.abc import Iterator
from statistics import median

from sqlmodel import Session

from benchmarks import histories, timing
from benchmarks.rig import Result, Rig
from slopweb.agent.outcomes import written
from slopweb.preview import starter
from slopweb.settings import Settings
from slopweb.store.apps import files, projects
from slopweb.store.chat import origins, turns
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.trajectory import events as e

PATH = "src/Header.tsx"
QUESTIONS = {"a line from the first turn": 1, "a line that every turn changed": 2}


def why(rig: Rig) -> Iterator[Result]:
    """Every turn changes the file that is asked about."""

    async def measure() -> list[Result]:
        async with Studio(Settings(home=rig.folder / "home")).open(stays=False) as studio:
            ids = [await studio.db.write(_project, length) for length in (1000, 10)]
            await asyncio.gather(*(origins.catch_up(studio.db, one) for one in ids))

            async def timed(project_id: str, line: int) -> float:
                began = time.perf_counter()
                await studio.why.of_line(OWNER, project_id, PATH, line)
                return (time.perf_counter() - began) * 10**6

            results = []
            for name, line in QUESTIONS.items():
                table = [[await timed(one, line) for one in ids] for _ in range(60)]
                long, short = map(median, zip(*table, strict=True))
                results.append(
                    Result(f"Why, at 1,000 turns beside 10: {name}", long, short, "µs", 2)
                )
            return results

    yield from timing.run(measure())


def _project(session: Session, length: int) -> str:
    project_id = projects.create(session, OWNER, "Measured", starter.files()).id
    for number in range(length):
        before = {PATH: content} if (content := files.read(session, project_id, PATH)) else {}
        lines = ["// The header.", f"const turn = {number};", *(f"// {n}" for n in range(100))]
        outcome = written(before, PATH, "\n".join(lines).encode())
        started, *middle, ended = (
            one.model_copy(update={"change": outcome.change})
            if isinstance(one, e.ToolFinished)
            else one
            for one in histories.payloads(1, "Done.")
        )
        assert isinstance(started, e.TurnStarted)
        assert isinstance(ended, e.TurnEnded)
        lease = turns.begin(session, project_id, started)
        turns.record(session, lease, middle, changes=outcome.writes)
        turns.end(session, lease, ended)
    return project_id
