"""The agent's loop: it asks the model, runs its calls, builds the app and asks again."""

from slopweb.agent import mcp_tools, tools
from slopweb.agent.backend_files import give_guide
from slopweb.agent.conversation import Conversation
from slopweb.agent.cost_limit import pause_at_limit
from slopweb.agent.finishing import is_done
from slopweb.agent.journal import Journal
from slopweb.agent.repeats import RepeatGuard
from slopweb.agent.resuming import catch_up
from slopweb.agent.steps import StepRunner
from slopweb.agent.turn_models import TurnModels
from slopweb.backend.backends import Backends
from slopweb.errors import SlopwebError
from slopweb.fetching.fetcher import Fetcher
from slopweb.inspection.inspector import Inspector
from slopweb.mcp.connections import McpConnections
from slopweb.preview.bundler import Bundler
from slopweb.preview.dependencies import MANIFEST
from slopweb.providers import finish_reasons
from slopweb.providers.items import Reply
from slopweb.providers.presets import Rule
from slopweb.trajectory.continuation import last_words


async def work(
    journal: Journal,
    turn_models: TurnModels,
    bundler: Bundler,
    max_steps: int,
    inspector: Inspector | None = None,
    backends: Backends | None = None,
    fetcher: Fetcher | None = None,
    mcp: McpConnections | None = None,
) -> None:
    """Runs a turn from its last committed step to its answer. Any other ending raises.

    Without an inspector, the app is built but not checked.
    """
    turn, offered = await journal.turn(), tools.offered(turn_models)
    if mcp:
        offered += await mcp_tools.chosen(journal.db, mcp, journal.lease.project_id)
    step_runner = StepRunner(
        journal, offered, turn.mode, bundler, turn_models.image_model, inspector, backends, fetcher
    )
    repeat_guard, was_cut_off = RepeatGuard(), False
    if turn.calls:
        answer = await catch_up(journal, step_runner)
        if answer and await is_done(journal, answer.text, inspector, repeat_guard):
            return
    elif await journal.needs_build() or any(p.file == MANIFEST for p in await journal.problems()):
        # The model needs the errors of a save that is not built yet. A failed install may work now.
        await step_runner.build()
    conversation = Conversation(journal, turn_models.model, offered, calls_made=len(turn.calls))
    for _ in range(max_steps):
        await pause_at_limit(journal)
        await give_guide(journal)
        await journal.take_pending(turn.mode)
        reply = await conversation.ask()
        steps = await step_runner.run(reply.calls)
        if await journal.needs_build():
            await step_runner.build()
        repeat_guard.note(steps, await journal.problems())

        if finish_reasons.meaning(reply.cut_off) == "declined":
            raise SlopwebError(
                f"The provider declined to finish the reply ({reply.cut_off})."
                "\n\nPut the request another way, or choose another model."
            )
        if reply.cut_off:
            await journal.note(_about_cut_off(reply))
            if was_cut_off or not reply.tools:
                raise _cut_off_error(turn_models.model.endpoint.dialect)
        elif not reply.calls and await is_done(journal, reply.text, inspector, repeat_guard):
            return
        was_cut_off = bool(reply.cut_off)
    raise SlopwebError(
        f"The turn reached its limit of {max_steps} steps.\n\nIts work is kept. Retry to go on."
    )


def _cut_off_error(dialect: Rule) -> SlopwebError:
    advice = "If it keeps happening, raise the model's output limit in Settings."
    if dialect.limit_cause:
        advice = f"The provider allowed only {dialect.limit:,} tokens: {dialect.limit_cause}"
    return SlopwebError(
        f"The model's reply was cut off at its length limit.\n\nRetry to let it go on. {advice}"
    )


def _about_cut_off(reply: Reply) -> str:
    if reply.tools or not reply.text:
        advice = "Any unfinished call was not run. Carry on in smaller steps, with shorter files."
    else:
        advice = f"To go on with it, begin with its last words again: {last_words(reply.text)}"
    return f"Your reply was cut off ({reply.cut_off}). {advice}"
