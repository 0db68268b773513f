"""Follows each line of a file from one change to the next."""

from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import count, islice
from typing import NamedTuple

from slopweb.trajectory.diffs import matching_blocks

Runs = list[list[int]]
"""Each is a `Line`, and how many lines follow on from it."""

_ALIKE = 0.6
_MOST_CANDIDATES = 200
_COMPARED = 500


class Line(NamedTuple):
    """The change that wrote a line, and the line's index in the file as that change left it."""

    change: int
    at: int


def unpacked(runs: Runs | None) -> Iterator[Line]:
    """Without runs, the lines are those of change 0, and have no end."""
    if runs is None:
        return (Line(0, at) for at in count())
    return (Line(change, at) for change, first, size in runs for at in range(first, first + size))


def line_at(runs: Runs | None, index: int) -> Line:
    return next(islice(unpacked(runs), index, None))


def after_change(runs: Runs | None, old: list[str], new: list[str], change: int) -> Runs:
    """Returns the runs of `new`. A line that is kept, even if it has moved, keeps its origin."""
    before, kept = list(islice(unpacked(runs), len(old))), _kept(old, new)
    return _packed(before[kept[at]] if at in kept else Line(change, at) for at in range(len(new)))


def replaced(old: list[str], new: list[str], index: int) -> int | None:
    """Returns the index of the line that a new line is a change of, if there is one."""
    start_old = start_new = 0
    for end_old, end_new, size in matching_blocks(old, new):
        if index < end_new:
            break
        start_old, start_new = end_old + size, end_new + size
    still_there = set(_kept(old, new).values())
    gone = [at for at in range(start_old, end_old) if at not in still_there]
    if len(gone) == end_new - start_new == 1:
        return gone[0]
    comparing = SequenceMatcher(None, b=new[index][:_COMPARED], autojunk=False)

    def likeness(at: int) -> float:
        comparing.set_seq1(old[at][:_COMPARED])
        return comparing.ratio() if comparing.quick_ratio() >= _ALIKE else 0

    best = max(gone[:_MOST_CANDIDATES], key=likeness, default=None)
    return best if best is not None and likeness(best) >= _ALIKE else None


def _kept(old: list[str], new: list[str]) -> dict[int, int]:
    """Maps the index of each line that was there before to the index that it had."""
    kept = {b + at: a + at for a, b, size in matching_blocks(old, new) for at in range(size)}
    in_old, in_new = Counter(old), Counter(new)
    unique = {line: at for at, line in enumerate(old) if in_old[line] == in_new[line] == 1}
    return kept | {at: unique[line] for at, line in enumerate(new) if line in unique}


def _packed(lines: Iterable[Line]) -> Runs:
    runs: Runs = []
    for change, at in lines:
        if runs and runs[-1][0] == change and sum(runs[-1][1:]) == at:
            runs[-1][2] += 1
        else:
            runs.append([change, at, 1])
    return runs
