"""Keeps one tab's workspace in step with its project, sending as little as it can."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from slopweb.runs.feed import Snapshot
from slopweb.trajectory import wording
from slopweb.trajectory.events import Problem
from slopweb.trajectory.parts import Part
from slopweb.trajectory.turn import Turn
from slopweb.ui import picker, views
from slopweb.ui.margins import PendingView, in_margins, pending_views
from slopweb.ui.picker import ModelOption
from slopweb.ui.texts import Texts
from slopweb.ui.views import RowView, TurnView
from slopweb.web.addresses import Address
from slopweb.web.api import changes_url

ROWS_SETTLE_BY = 20

S = TypeVar("S", Turn, Part)
V = TypeVar("V")


@dataclass(frozen=True)
class Frame:
    """The values of the workspace's vars. Each long list is split into settled and live."""

    project_id: str
    title: str
    earlier: int
    settled_turns: list[TurnView]
    live_turns: list[TurnView]
    pending: list[PendingView]
    running: bool
    instructions: str
    files_version: str
    preview_origin: str
    preview_revision: int
    build_problems: list[str]
    model_id: str
    models: list[ModelOption]
    details_id: str
    details_title: str
    details_running: bool
    details_tokens: str
    details_changes_url: str
    details_change_count: int
    settled_rows: list[RowView]
    live_rows: list[RowView]


class Screen:
    def __init__(self, address: Address) -> None:
        self.texts = Texts()
        self._address = address
        self._turns = _Memo[Turn, TurnView](lambda turn: views.turn_view(turn, self.texts))
        self._rows = _Memo[Part, RowView](lambda part: views.row_view(part, self.texts))

    def draw(self, snapshot: Snapshot, details_id: str, models: list[ModelOption]) -> Frame:
        project = snapshot.project
        self.texts.set(project.id, "loaded")
        running = any(turn.status == "running" for turn in snapshot.turns[-1:])
        turns = [
            in_margins(turn, snapshot.margins, idle=not running)
            for turn in self._turns.views(snapshot.turns)
        ]
        opened = next((turn for turn in snapshot.turns if turn.id == details_id), None)
        rows = self._rows.views([p for p in opened.parts if p.type != "text"] if opened else [])
        settled = max(0, len(rows) - 3) // ROWS_SETTLE_BY * ROWS_SETTLE_BY
        return Frame(
            project_id=project.id,
            title=project.title,
            earlier=snapshot.earlier,
            settled_turns=turns[:-1],
            live_turns=turns[-1:],
            pending=pending_views(
                snapshot.margins, project.head_turn_id if running else None, self.texts
            ),
            running=running,
            instructions=project.instructions,
            files_version=f"{project.revision}.{len(snapshot.turns[-1].changes)}",
            preview_origin=self._address.preview_origin(project.preview_key),
            preview_revision=project.preview_revision,
            build_problems=[str(Problem(**problem)) for problem in project.build_problems],
            model_id=picker.choice(models, project.model_id),
            models=models,
            details_id=opened.id if opened else "",
            details_title=views.title(opened) if opened else "",
            details_running=opened is not None and opened.status == "running",
            details_tokens=wording.tokens(opened.usage) if opened else "",
            details_changes_url=changes_url(project.id, opened.id) if opened else "",
            details_change_count=len(opened.changes) if opened else 0,
            settled_rows=rows[:settled],
            live_rows=rows[settled:],
        )


class _Memo(Generic[S, V]):
    """The reducer keeps what has not changed as the same object, so its view can be kept too."""

    def __init__(self, view: Callable[[S], V]) -> None:
        self._view: Callable[[S], V] = view
        self._known: dict[str, tuple[S, V]] = {}

    def views(self, sources: Sequence[S]) -> list[V]:
        before, self._known = self._known, {}
        for source in sources:
            known = before.get(source.id)
            fresh = known if known and known[0] is source else (source, self._view(source))
            self._known[source.id] = fresh
        return [view for _, view in self._known.values()]
