"""Whether anything gets slower as a project, a thought or a turn gets longer."""

import json
import statistics
import time
from collections.abc import Callable, Iterator

from playwright.sync_api import Page

from benchmarks import histories
from benchmarks.rig import Result, Rig, alternating, now, painted
from benchmarks.streams import Stream, count_bytes
from slopweb.trajectory.events import Event
from slopweb.trajectory.reducer import reduce
from slopweb.trajectory.turn import Turn
from tests.support.provider import Nap, Pause, say, thought
from tests.ui.workspace import Workspace

LENGTHS = (1000, 10)


def streaming(rig: Rig) -> Iterator[Result]:
    """An answer of 100 tokens, 30 ms apart."""

    def stream(project: str) -> tuple[float, float]:
        with rig.page(server.link) as page:
            received, tokens = count_bytes(page), Stream(100)
            ui = Workspace(page, f"{server.origin}/projects/{project}")
            ui.turns.first.wait_for()
            rig.provider.reply(held := Pause(), tokens.answer())
            ui.send(until="running")
            held.reached.wait()
            page.wait_for_timeout(1500)
            before = received()
            held.release()
            delays = [painted(page, mark) - tokens.sent[mark] for mark in tokens.marks]
            ui.expect_status("completed")
            return received() - before, statistics.median(delays)

    ids = [rig.project(turns=[histories.turn() for _ in range(n)]) for n in LENGTHS]
    with rig.server() as server:
        rounds = [[stream(project) for project in ids] for _ in range(3)]
    for place, (what, unit) in enumerate([("Socket bytes", "B"), ("Token to paint", "ms")]):
        sides = [statistics.median(one[side][place] for one in rounds) for side in (0, 1)]
        yield Result(f"{what} while streaming, 1,000 turns beside 10", *sides, unit, 1.2)


def opening(rig: Rig) -> Iterator[Result]:
    """From the address to the paint of the last answer, with the pages' scripts cached."""

    def open_it(project: str) -> float:
        page.goto("about:blank")
        started = now()
        page.goto(f"{server.origin}/projects/{project}", wait_until="commit")
        took = painted(page, "mark-1") - started
        page.wait_for_timeout(1000)
        return took

    long, short = (
        rig.project(turns=[*(histories.turn() for _ in range(n - 1)), histories.turn(2, "mark-1.")])
        for n in LENGTHS
    )
    with rig.server() as server, rig.page(server.link) as page:
        open_it(short)
        sides = alternating(7, lambda: open_it(long), lambda: open_it(short))
    yield Result("Opening 1,000 turns beside 10", *sides, "ms", 1.5)


def long_thought(rig: Rig) -> Iterator[Result]:
    """At 2,500 characters a second, with its row of Details open."""

    def stream(characters: int) -> float:
        with rig.page() as page:
            received, ui = count_bytes(page), Workspace(page, server.link)
            pieces = [
                piece for _ in range(characters // 50) for piece in ("think " * 8 + "on", nap)
            ]
            rig.provider.reply(thought("So. ", held := Pause(), *pieces, "mark-1. "), say("Done."))
            ui.send(until="running")
            ui.open_details()
            ui.thought_rows.click()
            ui.thoughts.wait_for()
            before = received()
            held.release()
            painted(page, "mark-1")
            ui.expect_status("completed")
            return received() - before

    nap = Nap(0.02)
    with rig.server() as server:
        sides = stream(50_000), stream(5000)
    yield Result("Socket bytes for a thought of 50,000 characters beside 5,000", *sides, "B", 12)


def reducing(_: Rig) -> Iterator[Result]:
    """All in one turn, which is the hardest case."""

    def log(length: int) -> list[Event]:
        numbered = enumerate(histories.payloads(length // 7, "Done."), 1)
        return [Event(id=str(n), seq=n, turn_id="t", at_ms=n, payload=one) for n, one in numbered]

    def fold(events: list[Event]) -> float:
        started = time.perf_counter()
        reduce(Turn(id="t"), events)
        return (time.perf_counter() - started) * 1000

    long, short = log(100_000), log(10_000)
    sides = alternating(5, lambda: fold(long), lambda: fold(short))
    yield Result("Reducing 100,000 events beside 10,000", *sides, "ms", 12)


def details(rig: Rig) -> Iterator[Result]:
    """The longest task on the page's main thread, from the browser's own trace."""

    def scroll() -> None:
        page.mouse.move(800, 400)  # A locator's own search would be the longest task.
        for delta in [600] * 35 + [-600] * 35:
            page.mouse.wheel(0, delta)
            page.wait_for_timeout(30)

    def expand_rows() -> None:
        for number in range(0, 500, 20):
            head = f"document.querySelectorAll('.row-head')[{number}]"
            page.evaluate(f"{head}.scrollIntoView(), {head}.click()")
            page.wait_for_timeout(100)

    def expand_all() -> None:
        page.evaluate("document.querySelector('[data-testid=details-expand-all]').click()")
        page.wait_for_timeout(5000)
        scroll()

    project = rig.project(turns=[histories.turn(167)])
    with rig.server() as server, rig.page(server.link) as page:
        ui = Workspace(page, f"{server.origin}/projects/{project}")
        ui.open_details()
        ui.rows.nth(499).wait_for()
        assert page.evaluate("!!document.elementFromPoint(800, 400).closest('.timeline')")
        page.wait_for_timeout(2000)
        for what, act in (
            ("scroll", scroll),
            ("expand one", expand_rows),
            ("expand all", expand_all),
        ):
            longest = _longest_task(rig, page, act)
            yield Result(f"Details with 500 rows, longest task to {what}", longest, 50, "ms", 1)
        assert ui.thoughts.count() == 168


def _longest_task(rig: Rig, page: Page, act: Callable[[], None]) -> float:
    rig.browser.start_tracing(page=page, categories=["toplevel", "blink.user_timing"])
    page.evaluate("performance.mark('ours')")
    act()
    events = json.loads(rig.browser.stop_tracing())["traceEvents"]
    thread = next((event["pid"], event["tid"]) for event in events if event["name"] == "ours")
    return max(e.get("dur", 0) for e in events if (e["pid"], e["tid"]) == thread) / 1000
