"""Decides which of an import's turns a project lacks, and where in its chat each of them goes."""

import json
from collections import defaultdict, deque
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from slopweb.store.tables import new_id
from slopweb.trajectory import events as e
from slopweb.trajectory.record import Place, TurnRecord

_Story = tuple[str, ...]


@dataclass(frozen=True)
class Merge:
    new: list[TurnRecord]
    """The turns to store, oldest first, each with its place in the project."""
    head_id: str | None
    ids: dict[str | None, str]
    """The id in the project of each of the import's turns, new or not."""


def as_tree(branches: Sequence[Sequence[TurnRecord]]) -> list[TurnRecord]:
    """Gives places to the turns of branches that start from the same point."""
    tree = []
    for branch in branches:
        parent_id = None
        for turn in branch:
            tree.append(replace(turn, place=(place := Place(new_id(), parent_id))))
            parent_id = place.id
    return tree


def merge(
    incoming: Sequence[TurnRecord],
    last_id: str | None,
    stored: Sequence[TurnRecord],
    conversation: Sequence[str],
) -> Merge:
    """Places the `incoming` turns, whose shown branch ends with `last_id`, among the `stored`.

    New turns go after the conversation, unless they fork from or go on with another branch.
    """
    head_id, shown = conversation[-1] if conversation else None, set(conversation)
    known = _known(incoming, stored, last_id)
    forks = {place_of(turn).parent_id: known[at] for turn in incoming if (at := _id(turn)) in known}
    unfinished = _unfinished(stored, head_id, {place.id for place in known.values()})

    new, ids = [], dict[str | None, str]()
    # Where the turns that follow each one go, and whether anything up to it is new.
    ends: dict[str | None, tuple[str | None, bool]] = {None: (head_id, False)}
    for turn in incoming:
        place = place_of(turn)
        parent_id, has_news = ends[place.parent_id]
        if twin := known.get(place.id):
            ids[place.id] = twin.id
            ends[place.id] = (parent_id if has_news or twin.id in shown else twin.id, has_news)
            continue
        if sibling := forks.get(place.parent_id):
            parent_id = sibling.parent_id
        elif unfinished and parent_id == head_id and _goes_on(turn, unfinished):
            # The log is only added to, so the whole turn becomes a branch beside its beginning.
            parent_id = place_of(unfinished).parent_id
        ids[place.id] = new_id()
        ends[place.id] = (ids[place.id], True)
        new.append(replace(turn, place=replace(place, id=ids[place.id], parent_id=parent_id)))
    end_id, has_news = ends[last_id]
    return Merge(new, end_id if has_news else head_id, ids)


def place_of(turn: TurnRecord) -> Place:
    assert turn.place is not None
    return turn.place


def _id(turn: TurnRecord) -> str:
    return place_of(turn).id


def _known(
    incoming: Sequence[TurnRecord], stored: Sequence[TurnRecord], last_id: str | None
) -> dict[str, Place]:
    """Finds each turn's stored twin. One stands for only one, as a chat can repeat itself."""
    if not stored:
        return {}
    twins = defaultdict[tuple[int | None, _Story], deque[Place]](deque)
    for turn in stored:
        story = _story(turn)
        for at_ms in (None, turn.events[0].at_ms):
            twins[at_ms, story].append(place_of(turn))
    known, taken = dict[str, Place](), set[str]()
    for turn in incoming:
        waiting = twins[turn.events[0].at_ms if turn.is_timed else None, _story(turn)]
        while waiting and waiting[0].id in taken:
            waiting.popleft()
        twin = waiting[0] if waiting else None
        if twin is None and _id(turn) == last_id and (turn.is_timed or known):
            # An older export can end in the middle of a turn that is here whole.
            free = (one for one in stored if _id(one) not in taken)
            twin = next((one.place for one in free if _goes_on(one, turn, turn.is_timed)), None)
        if twin:
            known[_id(turn)] = twin
            taken.add(twin.id)
    return known


def _unfinished(
    stored: Sequence[TurnRecord], head_id: str | None, matched: Container[str]
) -> TurnRecord | None:
    """Returns the latest turn, unless the import has it just so. It may then have more of it."""
    return next((one for one in stored if _id(one) == head_id and head_id not in matched), None)


def _goes_on(longer: TurnRecord, shorter: TurnRecord, is_timed: bool | None = None) -> bool:
    """Returns whether one turn is the other, with more of its reply."""
    is_timed = longer.is_timed if is_timed is None else is_timed
    if is_timed and longer.events[0].at_ms != shorter.events[0].at_ms:
        return False
    beginning = _story(shorter)
    return _story(longer)[: len(beginning)] == beginning


def _story(turn: TurnRecord) -> _Story:
    """Returns what was asked, said and done in a turn, which any export of it has the same."""
    story = [turn.prompt]
    for _, _, payload in turn.events:
        match payload:
            case e.TextImported(output=text) | e.CallCompleted(text=text) if text:
                story.append(text)
            case e.MessageAdded(text=text):
                story.append(text)
            case e.ToolFinished(name=name, arguments=arguments):
                story.append(name + json.dumps(arguments, sort_keys=True))
    return tuple(story)
