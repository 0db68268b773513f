"""The agent."""

from dataclasses import dataclass

from slopweb.agent import tools
from slopweb.agent.conversation import Conversation
from slopweb.agent.hands import Hands
from slopweb.agent.journal import Journal
from slopweb.agent.resuming import catch_up
from slopweb.agent.setbacks import Setbacks
from slopweb.errors import SlopwebError
from slopweb.preview.bundler import Bundler
from slopweb.preview.dependencies import MANIFEST
from slopweb.providers import finish_reasons
from slopweb.providers.items import Reply
from slopweb.providers.model import Model
from slopweb.providers.painter import Painter
from slopweb.trajectory.continuation import last_words


@dataclass(frozen=True)
class Crew:
    """Who works on a turn."""

    model: Model
    painter: Painter | None = None

    @property
    def tools(self) -> tools.Tools:
        return tools.ALL_TOOLS if self.painter else tools.BASIC_TOOLS


async def work(journal: Journal, crew: Crew, bundler: Bundler, max_steps: int) -> None:
    """Take a turn from wherever it stands to its answer. Any other ending is an exception."""
    turn = await journal.turn()
    hands = Hands(journal, crew.tools, turn.mode, bundler, crew.painter)
    if turn.calls:
        if answer := await catch_up(journal, hands):
            return await _require_success(journal, answer.text)
    elif await journal.needs_build() or any(p.file == MANIFEST for p in await journal.problems()):
        # The errors of a save that is not built yet are news, and a failed install may pass now.
        await hands.build()
    conversation = Conversation(journal, crew.model, crew.tools, calls_made=len(turn.calls))
    setbacks, was_cut_off = Setbacks(), False
    for _ in range(max_steps):
        await journal.take_pending(turn.mode)
        reply = await conversation.ask()
        steps = await hands.run(reply.calls)
        if await journal.needs_build():
            await hands.build()
        setbacks.note(steps, await journal.problems())

        if finish_reasons.meaning(reply.cut_off) == "declined":
            raise SlopwebError(
                f"The provider declined to finish the reply ({reply.cut_off})."
                "\n\nPut the request another way, or choose another model."
            )
        if reply.cut_off:
            await journal.note(_about_cut_off(reply))
            if was_cut_off or not reply.tools:
                raise SlopwebError(
                    "The model's reply was cut off at its length limit.\n\nRetry to let it go on. "
                    "If it keeps happening, raise the model's output limit in Settings."
                )
        elif not reply.calls:
            return await _require_success(journal, reply.text)
        was_cut_off = bool(reply.cut_off)
    raise SlopwebError(
        f"The turn reached its limit of {max_steps} steps.\n\nIts work is kept. Retry to go on."
    )


def _about_cut_off(reply: Reply) -> str:
    if reply.tools or not reply.text:
        advice = "Any unfinished call was not run. Carry on in smaller steps, with shorter files."
    else:
        advice = f"To go on with it, begin with its last words again: {last_words(reply.text)}"
    return f"Your reply was cut off ({reply.cut_off}). {advice}"


async def _require_success(journal: Journal, answer: str) -> None:
    turn = await journal.turn()
    if turn.mode == "build" and (problems := await journal.problems()):
        raise SlopwebError(
            f"The model finished, but the app does not build: {problems[0].headline}"
            "\n\nRetry to have it fix that."
        )
    if not answer and not turn.changes:
        raise SlopwebError(
            "The model's reply had neither text nor a tool call.\n\nRetry to ask again."
        )
