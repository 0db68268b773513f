"""Decides what comes of the model's answer: the turn completes, fails or goes on."""

from itertools import takewhile

from slopweb.agent import nudges
from slopweb.agent.checking import check_turn
from slopweb.agent.journal import Journal, note
from slopweb.agent.repeats import RepeatGuard
from slopweb.errors import SlopwebError
from slopweb.inspection.inspector import Inspector
from slopweb.trajectory.turn import Turn

_NUDGES = {note(nudges.PASTED).text, note(nudges.PROMISED).text}


async def is_done(
    journal: Journal, answer: str, inspector: Inspector | None, repeat_guard: RepeatGuard
) -> bool:
    """Returns whether the turn completes. If not, the model has been told what is left to do."""
    turn = await journal.turn()
    if turn.mode == "build" and await _nudge(journal, turn, answer):
        return False
    if turn.has_activity and (problems := await journal.problems()):
        raise SlopwebError(
            f"The model finished, but the app does not build: {problems[0].headline}"
            "\n\nRetry to have it fix that."
        )
    if not answer and not turn.changes:
        raise SlopwebError(
            "The model's reply had neither text nor a tool call.\n\nRetry to ask again."
        )
    if inspector is None or not turn.changes:
        return True
    if turn.check and not _was_retried_since_check(turn):
        if turn.check.problems:
            raise SlopwebError(
                "The model finished, but the app fails its check: "
                f"{turn.check.problems[0].headline}\n\nRetry to have it fix that."
            )
        return True
    check = await check_turn(journal, inspector)
    repeat_guard.note_check(check.problems)
    return not check.problems


async def _nudge(journal: Journal, turn: Turn, answer: str) -> bool:
    """Tells a model that only talked to do the work, once in a turn."""
    nudge = nudges.nudge_for(turn.prompt, answer, has_built=bool(turn.changes))
    if nudge is None:
        return False
    since_prompt = takewhile(lambda e: e.type != "prompt", reversed(await journal.transcript()))
    if any(entry.type == "note" and entry.text in _NUDGES for entry in since_prompt):
        return False
    await journal.note(nudge)
    return True


def _was_retried_since_check(turn: Turn) -> bool:
    later = takewhile(lambda part: part.type != "check", reversed(turn.parts))
    return any(part.type == "notice" and part.cause == "resumed" for part in later)
