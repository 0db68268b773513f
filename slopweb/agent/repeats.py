"""Ends a turn whose model keeps hitting the same failure."""

from collections.abc import Sequence

from slopweb.errors import SlopwebError
from slopweb.trajectory import unstamped
from slopweb.trajectory.events import Problem, ToolFinished

MOST_REPEATS = 3


class RepeatGuard:
    def __init__(self) -> None:
        self._last: set[str] = set()
        self._repeats = 0

    def note(self, steps: Sequence[ToolFinished], problems: Sequence[Problem]) -> None:
        """Counts one reply's failures. A reply that only reads is neither failure nor progress."""
        errors = [s.result.removeprefix("Error: ").partition("\n")[0] for s in steps if not s.ok]
        writes = [step for step in steps if step.ok and _is_activity(step)]
        if not errors and (not writes or _is_catching_up(writes, problems)):
            return
        # An error is the same one on whichever line it has ended up.
        problems = problems if writes else ()
        failures = {*errors, *(f"{problem.file}: {problem.message}" for problem in problems)}
        self._repeats = self._repeats + 1 if failures == self._last else 1
        self._last = failures
        if failures and self._repeats >= MOST_REPEATS:
            raise SlopwebError(
                "The model hit the same failure three times running, so the turn was ended before "
                f"it cost more: {problems[0].headline if problems else errors[0]}\n\n"
                "Undo the turn, ask for it in another way, or retry with another model."
            )


def _is_activity(step: ToolFinished) -> bool:
    return (step.traits or unstamped.traits_of(step.name)).is_activity


def _is_catching_up(writes: Sequence[ToolFinished], problems: Sequence[Problem]) -> bool:
    """Returns whether the steps only created files, and the build only lacks more files.

    A model that writes one file a reply can import a file some steps before it writes it.
    """
    only_new = all(step.change and step.change.action == "created" for step in writes)
    missing = [problem for problem in problems if problem.message.startswith("There is no file")]
    return only_new and 0 < len(missing) == len(problems)
