"""Ends a turn whose model goes round in circles."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TypeVar

from slopweb.errors import SlopwebError
from slopweb.trajectory import unstamped
from slopweb.trajectory.events import Problem, ToolFinished

MOST_REPEATS = 3

T = TypeVar("T")

_ENDED = "so the turn was ended before it cost more: "
_SAME_FAILURE = f"The model hit the same failure three times running, {_ENDED}"
_SAME_CHANGE = f"The model made and took back the same change three times, {_ENDED}"


class RepeatGuard:
    """Counts each failure since the model last made progress, so a cycle of any length is seen."""

    def __init__(self) -> None:
        self._failures = Counter[frozenset[str]]()
        self._failed_reads = defaultdict[str, Counter[str]](Counter)
        self._failed_checks = Counter[frozenset[str]]()
        self._changes = Counter[frozenset[tuple[str, str | None, str | None]]]()

    def note(self, steps: Sequence[ToolFinished], problems: Sequence[Problem]) -> None:
        """Counts one reply's failures. A reply that only reads is neither failure nor progress."""
        errors = [_error(step) for step in steps if not step.ok]
        writes = [step for step in steps if step.ok and _is_activity(step)]
        self._note_reads([step for step in steps if not _is_activity(step)])
        if not errors and (not writes or _is_catching_up(writes, problems)):
            return
        problems = problems if writes else ()
        if errors or problems:
            cause = problems[0].headline if problems else errors[0]
            _count(self._failures, _identities(problems).union(errors), _SAME_FAILURE + cause)
        else:
            self._failures.clear()
        if changes := [step.change for step in writes if step.change]:
            made = frozenset((change.path, change.before, change.after) for change in changes)
            _count(self._changes, made, _SAME_CHANGE + changes[0].path)

    def note_check(self, problems: Sequence[Problem]) -> None:
        if problems:
            _count(self._failed_checks, _identities(problems), _SAME_FAILURE + problems[0].headline)

    def _note_reads(self, steps: Sequence[ToolFinished]) -> None:
        """An edit between two tries of the app is no progress, until a try passes."""
        for step in steps:
            if step.ok:
                self._failed_reads[step.name].clear()
        for name, error in {(step.name, _error(step)) for step in steps if not step.ok}:
            _count(self._failed_reads[name], error, _SAME_FAILURE + error)


def _error(step: ToolFinished) -> str:
    return step.result.removeprefix("Error: ").partition("\n")[0]


def _count(counter: Counter[T], what: T, complaint: str) -> None:
    counter[what] += 1
    if counter[what] >= MOST_REPEATS:
        raise SlopwebError(
            f"{complaint}\n\nUndo the turn, ask for it in another way, or retry with another model."
        )


def _identities(problems: Sequence[Problem]) -> frozenset[str]:
    """An error is the same one on whichever line it has ended up."""
    return frozenset(f"{problem.file}: {problem.message}" for problem in problems)


def _is_activity(step: ToolFinished) -> bool:
    return (step.traits or unstamped.traits_of(step.name)).is_activity


def _is_catching_up(writes: Sequence[ToolFinished], problems: Sequence[Problem]) -> bool:
    """Returns whether the steps only created files, and the build only lacks more files.

    A model that writes one file a reply can import a file some steps before it writes it.
    """
    only_new = all(step.change and step.change.action == "created" for step in writes)
    missing = [problem for problem in problems if problem.message.startswith("There is no file")]
    return only_new and 0 < len(missing) == len(problems)
