"""Takes a turn up again at its last committed step, after an interruption or for Retry."""

from slopweb.agent.journal import Journal
from slopweb.agent.steps import StepRunner
from slopweb.trajectory import events as e
from slopweb.trajectory.replay import CARRY_ON
from slopweb.trajectory.transcript import calls_owed


async def catch_up(journal: Journal, step_runner: StepRunner) -> e.CallCompleted | None:
    """Finishes the step that the turn was on, and leaves the model something to answer.

    Returns the model's answer instead, if it had given that and only the turn's end was lost.
    """
    latest = await journal.latest_progress()
    await step_runner.run(calls_owed(await journal.transcript()))
    # What failed a build, such as an install, may have passed by the time of a Retry.
    is_retry = isinstance(latest, e.TurnResumed | e.WaitAnswered)
    if await journal.needs_build() or (is_retry and await journal.problems()):
        await step_runner.build()
    if (await journal.transcript())[-1].origin is None:
        return None
    if isinstance(latest, e.CallCompleted) and not latest.cut_off:
        return latest
    await journal.record(entries=[CARRY_ON])
    return None
