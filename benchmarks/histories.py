"""Made-up turns of the usual shape: a thought, an edit and a build for each step."""

from collections.abc import Iterator

from slopweb.store.tables import new_id
from slopweb.trajectory import events as e
from slopweb.trajectory.record import Stamped, TurnRecord
from slopweb.trajectory.transcript import Entry

THOUGHT = "The header wraps on a phone, so the links belong in a menu. " * 10
DIFF = "@@ -1,20 +1,20 @@\n" + '-  <nav className="flex">\n+  <Menu items={links} />\n' * 10


def payloads(steps: int, answer: str) -> Iterator[e.Payload]:
    """Seven events for each step, which make three rows of Details."""
    yield e.TurnStarted(prompt="Tidy the header")
    for index in range(1, steps + 1):
        yield from _call(index, tools=("edit_file",))
        change = e.FileChange(
            path="src/Header.tsx", action="edited", added=10, removed=10, diff=DIFF
        )
        yield e.ToolFinished(
            call_id=str(index), name="edit_file", arguments={}, ok=True, result="Ok", change=change
        )
        yield e.BuildStarted()
        yield e.BuildFinished(problems=())
    yield from _call(steps + 1, text=answer)
    yield e.TurnEnded(status="completed")


def turn(steps: int = 2, answer: str = "It has a menu now.") -> TurnRecord:
    events = [Stamped(new_id(), at, one) for at, one in enumerate(payloads(steps, answer))]
    said = [Entry(type="prompt", text="Tidy the header"), Entry(type="message", text=answer)]
    return TurnRecord(events, said)


def _call(index: int, text: str = "", tools: tuple[str, ...] = ()) -> Iterator[e.Payload]:
    about = e.Diagnostics(
        call_index=index, duration_ms=1, model="m", provider="p", thinking_text=THOUGHT
    )
    yield e.CallStarted(call_index=index, model="m")
    yield e.ThinkingStarted()
    yield e.OutputStarted(tool="".join(tools))
    yield e.CallCompleted(diagnostics=about, text=text, tools=tools)
