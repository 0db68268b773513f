"""What the chat shows around its turns: the user's own changes, and messages that wait."""

from dataclasses import dataclass, replace

from slopweb.runs.watcher import ChatExtras
from slopweb.store.tables import Pending
from slopweb.trajectory.events import TurnStarted
from slopweb.ui.texts import Texts
from slopweb.ui.views import BubbleView, NoteView, TurnView, bubble_view


@dataclass(frozen=True)
class PendingView:
    id: int
    said: BubbleView
    is_due: bool
    """Whether a running turn will take it up."""
    refusal: str = ""


def pending_views(extras: ChatExtras, running_id: str | None, texts: Texts) -> list[PendingView]:
    def view(row: Pending) -> PendingView:
        sent = TurnStarted(**row.shown)
        said = _signed(bubble_view(f"pending-{row.id}", sent.prompt, sent, texts), extras)
        refusal = "" if running_id else row.refusal.replace("\n\n", " ")
        return PendingView(row.id or 0, said, row.turn_id == running_id, refusal)

    return list(map(view, extras.pending))


def with_extras(turn: TurnView, extras: ChatExtras, *, can_edit: bool, idle: bool) -> TurnView:
    """Adds authors, Undo, version notes and branches to a turn's view.

    Only the latest version can be undone. Earlier ones are restored from the history.
    """
    undoable = extras.latest_version if can_edit and idle else 0
    family = ["", *extras.forks.get(turn.id, [turn.id]), ""]
    place = family.index(turn.id)
    return replace(
        turn,
        prompt=_signed(turn.prompt, extras),
        added=[_signed(said, extras) for said in turn.added],
        can_edit=can_edit,
        undoes=undoable if extras.latest_versions_turn == turn.id else 0,
        notes=notes_after(turn.id, extras, may_undo=can_edit and idle),
        branch=f"{place} of {len(family) - 2}" if turn.id in extras.forks else "",
        earlier_branch=family[place - 1],
        later_branch=family[place + 1],
    )


def notes_after(turn_id: str | None, extras: ChatExtras, *, may_undo: bool) -> list[NoteView]:
    return [
        NoteView(one.number, one.title, may_undo and one.number == extras.latest_version)
        for one in extras.own_versions
        if one.after_turn_id == turn_id
    ]


def _signed(said: BubbleView, extras: ChatExtras) -> BubbleView:
    return replace(said, author=extras.names.get(said.author, ""))
