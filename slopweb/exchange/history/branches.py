"""Works out from a history file's numbers which turn follows which."""

from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from slopweb.exchange.history import schema
from slopweb.exchange.parsed import UnreadableError
from slopweb.trajectory.record import Place


class PlacedTurn(NamedTuple):
    name: str
    """What an error calls it, such as "turn 3"."""
    turn: schema.Turn
    place: Place


@dataclass(frozen=True)
class Placed:
    turns: list[PlacedTurn]
    """The turns of all branches, oldest first."""
    shown: list[str]
    ids: dict[int | None, str]
    """Each turn's id, by its number."""


def placed(history: schema.History, *, with_versions: bool) -> Placed:
    """A turn without a number, as in format 1, counts as sent after all that have one."""
    listed = [*history.turns, *history.other_turns]
    unused = count(1 + max((turn.number or 0 for turn in listed), default=0))
    numbers = [next(unused) if turn.number is None else turn.number for turn in listed]
    shown = numbers[: len(history.turns)]
    parents = [*[None, *shown][: len(shown)], *(turn.parent for turn in history.other_turns)]
    names = [f"turn {at}" for at in range(1, len(shown) + 1)]
    names += [f"other turn {at}" for at in range(1, len(history.other_turns) + 1)]

    turns, ids = [], dict[int | None, str]()
    rows = zip(numbers, parents, names, listed, strict=True)
    for number, parent, name, turn in sorted(rows, key=lambda row: row[0]):
        if number in ids:
            raise UnreadableError(f"In {name}, number: another turn has the number {number}.")
        if parent is not None and parent not in ids:
            raise UnreadableError(
                f"In {name}: it follows the turn numbered {parent}, but no earlier turn has "
                "that number."
            )
        left = (turn.first_version, turn.last_version) if with_versions else (None, None)
        for version in left:
            if version is not None and version >= len(history.versions):
                raise UnreadableError(f"In {name}: the file has no version {version}.")
        ids[number] = str(number)
        turns.append(PlacedTurn(name, turn, Place(ids[number], ids.get(parent), *left)))
    return Placed(turns, [ids[number] for number in shown], ids)
