"""What the chat shows around its turns: the user's own changes, and messages that wait."""

from dataclasses import dataclass, replace

from slopweb.runs.feed import Margins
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


def pending_views(margins: Margins, running_id: str | None, texts: Texts) -> list[PendingView]:
    def view(row: Pending) -> PendingView:
        sent = TurnStarted(**row.shown)
        said = bubble_view(f"pending-{row.id}", sent.prompt, sent.images, sent.pointers, texts)
        return PendingView(row.id or 0, said, is_due=row.turn_id == running_id)

    return list(map(view, margins.pending))


def in_margins(turn: TurnView, margins: Margins, *, idle: bool) -> TurnView:
    """Only the latest version can be undone. Earlier ones are restored from the history."""
    latest = margins.latest_version
    family = ["", *margins.forks.get(turn.id, [turn.id]), ""]
    place = family.index(turn.id)
    return replace(
        turn,
        undoes=latest.number if idle and latest.turn_id == turn.id else 0,
        notes=[
            NoteView(version.number, version.title, idle and version.number == latest.number)
            for version in margins.own_versions
            if version.after_turn_id == turn.id
        ],
        branch=f"{place} of {len(family) - 2}" if turn.id in margins.forks else "",
        earlier_branch=family[place - 1],
        later_branch=family[place + 1],
    )
