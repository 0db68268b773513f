"""A page of Comms as the screen needs it."""

import time
from dataclasses import dataclass, field

from slopweb.runs.watcher import Snapshot
from slopweb.store.chat.comms import Ending
from slopweb.store.people.access import Reader, Role
from slopweb.store.tables import Comm
from slopweb.studio import Studio
from slopweb.trajectory import wording
from slopweb.ui.texts import Texts
from slopweb.web.api import comm_url

_PURPOSES = {"summary": "Compaction", "image": "Image"}


@dataclass(frozen=True)
class CommView:
    id: str
    at_ms: int
    model: str
    purpose: str
    status: str
    tone: str
    facts: str
    has_thinking: bool
    has_text: bool
    tools: str
    error: str
    url: str
    request_url: str
    response_url: str
    """The response's URL, which is empty until there is a response."""


@dataclass(frozen=True)
class CommsView:
    comms: list[CommView] = field(default_factory=list)
    comms_range: str = ""
    """The label of the page's range, which is empty until the page has been read."""
    comms_newer: bool = False
    comms_older: bool = False


class CommsScreen:
    def __init__(self, studio: Studio, reader: Reader, texts: Texts) -> None:
        self._studio = studio
        self._reader = reader
        self._texts = texts
        self._view = CommsView()
        self._as_of: object = None

    async def draw(self, snapshot: Snapshot, skip: int | None) -> CommsView:
        """Returns the view of one page of Comms. `skip` is None while Comms is closed."""
        project, running = snapshot.project, snapshot.running
        skip = skip if snapshot.project_access.role >= Role.EDITOR else None
        # A request can begin without an event, so a running turn's are read once a second.
        now = (skip, project.last_seq, running and int(time.monotonic()))
        if skip is None:
            self._view = CommsView()
        elif now != self._as_of:
            page = await self._studio.library.comms(self._reader, project.id, skip)
            last = skip + len(page.comms)
            self._view = CommsView(
                [
                    self._comm_view(comm, is_live=running and place == 0)
                    for place, comm in enumerate(page.comms, skip)
                ],
                f"{skip + 1:,} to {last:,} of {page.total:,}" if page.comms else "No calls",
                comms_newer=skip > 0,
                comms_older=last < page.total,
            )
        self._as_of = now
        return self._view

    def _comm_view(self, comm: Comm, *, is_live: bool) -> CommView:
        name = f"comm-{comm.id}"
        ending = Ending(**comm.ending) if comm.ending else None
        status, tone = _status(ending) if ending else ("Waiting" if is_live else "Interrupted", "")
        said = ending or Ending(duration_ms=0)
        self._texts.set(f"{name}/thinking", said.thinking)
        self._texts.set(f"{name}/text", said.text)
        ms = said.duration_ms
        took = "" if ending is None else f"{ms} ms" if ms < 1000 else f"{ms / 1000:.1f}s"
        cost = f"cost {said.cost}" if said.cost else ""
        return CommView(
            id=name,
            at_ms=comm.at_ms,
            model=comm.model or comm.provider,
            purpose=_PURPOSES.get(comm.purpose, ""),
            status=status,
            tone=tone,
            facts=" · ".join(filter(None, [comm.provider, took, wording.tokens(said.usage), cost])),
            has_thinking=bool(said.thinking),
            has_text=bool(said.text),
            tools=wording.gist(", ".join(said.tools), 300),
            error=said.error or "",
            url=comm.url,
            request_url=comm_url(comm.project_id, comm.id, "request"),
            response_url=comm_url(comm.project_id, comm.id, "response") if said.has_body else "",
        )


def _status(ending: Ending) -> tuple[str, str]:
    code = str(ending.status or "")
    if ending.stopped:
        return "Stopped", ""
    if ending.error:
        return (f"{code}, then failed" if code.startswith("2") else code or "No reply"), "bad"
    return (f"{code}, cut off", "bad") if ending.cut_off else (code, "good")
