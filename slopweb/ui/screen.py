"""Keeps one tab's workspace in step with its project, sending as little as it can."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from slopweb.addresses import Address
from slopweb.runs.watcher import Snapshot
from slopweb.store.people.access import Role
from slopweb.trajectory import wording
from slopweb.trajectory.cost import Cost
from slopweb.trajectory.events import Problem
from slopweb.trajectory.parts import Part
from slopweb.trajectory.turn import Turn
from slopweb.ui import picker, views
from slopweb.ui.chat_extras import PendingView, notes_after, pending_views, with_extras
from slopweb.ui.picker import ModelOption
from slopweb.ui.texts import Texts
from slopweb.ui.views import NoteView, RowView, TurnView
from slopweb.web.api import API_PATH, changes_url
from slopweb.web.credentials import SHARE_PATH

ROWS_SETTLE_BY = 20

S = TypeVar("S", Turn, Part, TurnView)
V = TypeVar("V")


@dataclass(frozen=True)
class Frame:
    """The values of the workspace's vars. Each long list is split into settled and live."""

    page_key: str
    role: int
    title: str
    may_remix: bool
    preview_origin: str
    preview_revision: int

    earlier: int
    settled_turns: list[TurnView]
    live_turns: list[TurnView]
    pending: list[PendingView]
    running: bool

    details_id: str = ""
    details_title: str = ""
    details_running: bool = False
    details_tokens: str = ""
    details_changes_url: str = ""
    details_change_count: int = 0
    settled_rows: list[RowView] = field(default_factory=list)
    live_rows: list[RowView] = field(default_factory=list)

    # For members alone.
    project_id: str = ""
    instructions: str = ""
    files_version: str = ""
    latest_version: int = 0
    build_problems: list[str] = field(default_factory=list)
    model_id: str = ""
    models: list[ModelOption] = field(default_factory=list)

    first_notes: list[NoteView] = field(default_factory=list)
    """The user's own versions, while there is no turn for them to follow."""
    api_url: str = ""
    """Where those who may read the chat ask why an element is there."""
    details_cost: str = ""


class Screen:
    """Turns a project's snapshots into one tab's frames.

    `page_key` ends the page's address: a project's id, or the token of a guest's link.
    """

    def __init__(self, address: Address, page_key: str, *, is_guest: bool) -> None:
        self.texts = texts = Texts()
        self._address = address
        self._page_key = page_key
        self._root = root = f"{SHARE_PATH}{page_key}" if is_guest else ""
        self._turns = _Memo[Turn, TurnView](lambda turn: views.turn_view(turn, texts, root))
        self._rows = _Memo[Part, RowView](lambda part: views.row_view(part, texts, root))
        self._around: object = None

    def draw(self, snapshot: Snapshot, details_id: str, models: list[ModelOption]) -> Frame:
        frame = self._with_details(self._chat(snapshot), snapshot, details_id)
        if snapshot.project_access.role < Role.VIEWER:
            return frame
        project, changes = snapshot.project, sum(len(t.changes) for t in snapshot.turns[-1:])
        return replace(
            frame,
            project_id=project.id,
            instructions=project.instructions,
            files_version=f"{project.revision}.{changes}",
            latest_version=snapshot.extras.latest_version,
            build_problems=[str(Problem(**problem)) for problem in project.build_problems],
            model_id=picker.choice(models, project.model_id),
            models=models,
        )

    def _chat(self, snapshot: Snapshot) -> Frame:
        project_access, extras, running = snapshot.project_access, snapshot.extras, snapshot.running
        self.texts.set(self._page_key, "loaded")
        turns = self._with_extras(self._turns.views(snapshot.turns), snapshot)
        if snapshot.trouble and running:
            turns[-1] = replace(turns[-1], trouble=f"{snapshot.trouble} The turn then goes on.")
        api_url = f"{self._root}{API_PATH}projects/{snapshot.project.id}"
        return Frame(
            page_key=self._page_key,
            role=int(project_access.role),
            title=snapshot.title,
            may_remix=project_access.may_remix,
            api_url=api_url if project_access.role >= Role.CHAT_GUEST else "",
            preview_origin=self._address.app_origin(project_access.preview_key),
            preview_revision=snapshot.project.preview_revision,
            earlier=snapshot.earlier,
            settled_turns=turns[:-1],
            live_turns=turns[-1:],
            pending=pending_views(extras, turns[-1].id if running else None, self.texts),
            running=running,
            first_notes=notes_after(None, extras, may_undo=project_access.role >= Role.EDITOR),
        )

    def _with_extras(self, turns: list[TurnView], snapshot: Snapshot) -> list[TurnView]:
        extras, can_edit = snapshot.extras, snapshot.project_access.role >= Role.EDITOR
        if (around := (extras, can_edit, not snapshot.running)) != self._around:
            self._around = around
            self._placed = _Memo[TurnView, TurnView](
                lambda turn: with_extras(turn, extras, can_edit=can_edit, idle=around[2])
            )
        return self._placed.views(turns)

    def _with_details(self, frame: Frame, snapshot: Snapshot, details_id: str) -> Frame:
        opened = next((turn for turn in snapshot.turns if turn.id == details_id), None)
        rows = self._rows.views([p for p in opened.parts if p.type != "text"] if opened else [])
        if opened is None:
            return frame
        if snapshot.project_access.role == Role.OWNER:
            rows = [replace(row, can_share=True) if row.form == "thought" else row for row in rows]
        makers = {call for call, step in opened.steps_by_call if step.change}
        rows = [replace(row, made_in=opened.id) if row.id in makers else row for row in rows]
        settled = max(0, len(rows) - 3) // ROWS_SETTLE_BY * ROWS_SETTLE_BY
        return replace(
            frame,
            details_id=opened.id,
            details_title=views.title(opened),
            details_running=opened.is_under_way,
            details_tokens=wording.tokens(opened.usage),
            details_cost=_cost(opened, snapshot),
            details_changes_url=self._root + changes_url(snapshot.project.id, opened.id),
            details_change_count=len(opened.changes),
            settled_rows=rows[:settled],
            live_rows=rows[settled:],
        )


def _cost(turn: Turn, snapshot: Snapshot) -> str:
    if turn.cost is None:
        return ""
    return f"Cost: {turn.cost} · Whole project: {sum(snapshot.costs.values(), Cost())}"


class _Memo(Generic[S, V]):
    """Caches views by their source's identity, which the reducer keeps until it changes."""

    def __init__(self, view: Callable[[S], V]) -> None:
        self._view: Callable[[S], V] = view
        self._known: dict[str, tuple[S, V]] = {}

    def views(self, sources: Sequence[S]) -> list[V]:
        before, self._known = self._known, {}
        for source in sources:
            known = before.get(source.id)
            if known is None or known[0] is not source:
                view = self._view(source)
                # While text streams, the view of its turn or row is mostly the same.
                known = source, known[1] if known and known[1] == view else view
            self._known[source.id] = known
        return [view for _, view in self._known.values()]
