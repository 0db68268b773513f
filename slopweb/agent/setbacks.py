"""Notices when a turn goes round in circles."""

from collections.abc import Sequence

from slopweb.errors import SlopwebError
from slopweb.trajectory.events import Problem, ToolFinished

MOST_REPEATS = 3


class Setbacks:
    def __init__(self) -> None:
        self._last: set[str] = set()
        self._repeats = 0

    def note(self, steps: Sequence[ToolFinished], problems: Sequence[Problem]) -> None:
        """Take in what came of one reply. Reading in between is neither failure nor progress."""
        errors = [
            step.result.removeprefix("Error: ").partition("\n")[0] for step in steps if not step.ok
        ]
        # An error is the same one on whichever line it has ended up.
        failures = {*errors, *(f"{problem.file}: {problem.message}" for problem in problems)}
        if not failures and not any(step.change for step in steps):
            return
        self._repeats = self._repeats + 1 if failures == self._last else 1
        self._last = failures
        if failures and self._repeats >= MOST_REPEATS:
            raise SlopwebError(
                "The model hit the same failure three times running, so the turn was ended before "
                f"it cost more: {problems[0].headline if problems else errors[0]}\n\n"
                "Undo the turn, ask for it in another way, or retry with another model."
            )
