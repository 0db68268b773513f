"""Puts a waiting turn's questions to the person at the terminal."""

import re
import signal
import sys

from slopweb.cli import terminal
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.trajectory.events import Approval, Question

MOST_UNATTENDED = 3
"""Each answer renews a turn's steps, so a model that only asks would never be stopped."""


async def settle(studio: Studio, project_id: str, settled: int) -> bool:
    """Answers the project's wait as far as it can be answered here, and returns whether it was.

    Without a terminal the model is left to choose, but nothing is ever approved. `settled` is the
    number of waits that this command has answered before.
    """
    wait = await studio.answers.open_wait(OWNER, project_id)
    asked, is_attended = wait.event, has_terminal()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        if asked.questions and (is_attended or settled < MOST_UNATTENDED):
            answers = [_ask(one) for one in asked.questions] if is_attended else []
            await studio.answers.reply(OWNER, project_id, wait, answers)
        elif asked.approval and is_attended:
            allows = _confirm(asked.reason, asked.approval)
            await studio.answers.decide(OWNER, project_id, wait, allows)
        else:
            return False
    except (EOFError, KeyboardInterrupt):
        return False
    return True


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def _ask(question: Question) -> str:
    options = {str(number): option for number, option in enumerate(question.options, 1)}
    terminal.say(question.question, "bold")
    for number, option in options.items():
        terminal.say(f"  {number}. {option}")
    numbers = "Numbers, or your" if question.multiple else "A number, or your"
    typed = _read(f"{numbers if question.options else 'Your'} own answer. Enter skips:")
    if typed in question.options:
        return typed  # An option can itself be a number.
    chosen = re.split(r"[,\s]+", typed) if question.multiple else [typed]
    return "; ".join(map(options.__getitem__, chosen)) if options.keys() >= set(chosen) else typed


def _confirm(reason: str, approval: Approval) -> bool:
    terminal.say(reason, "bold")
    if approval.detail:
        terminal.say(approval.detail)
    while (typed := _read(f"{approval.yes}? [y/n]").lower()) not in ("y", "yes", "n", "no"):
        pass
    return typed.startswith("y")


def _read(prompt: str) -> str:
    print(terminal.inert(prompt), end=" ", file=sys.stderr, flush=True)
    return input().strip()
