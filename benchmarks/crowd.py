"""Many turns and many watchers at once, on one process. One watcher is a browser that paints.

The others are bare sockets. They, the model, the browser and the server all share the machine.
"""

import json
import re
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from benchmarks import histories
from benchmarks.rig import Result, Rig, p95, painted
from benchmarks.streams import Stream
from tests.support.provider import Nap, Pause, Reply
from tests.support.server import Server
from tests.support.tabs import ACTIONS, Tab
from tests.ui.workspace import Workspace

TOKENS = 300
LEAD = 2
"""Seconds by which the other answers begin before the browser's. They also outlast it."""


def crowd(rig: Rig) -> Iterator[Result]:
    ids = [rig.project(turns=[histories.turn() for _ in range(10)]) for _ in range(25)]
    with rig.server() as server:
        alone, _ = _measure(rig, server, ids[:1], 1)
        crowded, short = _measure(rig, server, ids, 100)
    yield Result("p95 token to paint, 25 turns and 100 watchers beside 1", crowded, alone, "ms", 3)
    yield Result("Watchers of those that missed any text", short, 0, "", 1)


def _measure(rig: Rig, server: Server, ids: list[str], watchers: int) -> tuple[float, int]:
    """The p95 in the browser, and how many of the sockets did not end with exactly the answer."""
    streams, go = {p: Stream(TOKENS if p == ids[0] else TOKENS * 3 // 2) for p in ids}, Pause()
    waiting = threading.Semaphore(0)

    def improvise(request: dict[str, Any]) -> Reply:
        waiting.release()
        project = request["input"][-1]["content"]
        return Reply((go, Nap(LEAD * (project == ids[0])), streams[project].answer()))

    rig.provider.improvise = improvise
    with ExitStack() as stack, ThreadPoolExecutor(watchers) as pool:
        page, cookie = stack.enter_context(rig.page(server.link)), server.cookie()
        ui = Workspace(page, f"{server.origin}/projects/{ids[0]}")
        ui.turns.first.wait_for()
        watched = [ids[number % len(ids)] for number in range(1, watchers)]
        tabs = [stack.enter_context(Tab(server, f"/projects/{p}", cookie=cookie)) for p in watched]
        heard = [
            pool.submit(_last_answer, t, streams[p]) for t, p in zip(tabs, watched, strict=True)
        ]
        ui.send(ids[0], until="running")
        for tab, project in zip(tabs, ids[1:], strict=False):
            tab.call(f"{ACTIONS}.send", message={"text": project})
        for _ in ids:
            waiting.acquire()
        page.wait_for_timeout(2000)
        go.release()

        own = streams[ids[0]]
        painted(page, own.marks[-1])
        delays = [painted(page, mark) - own.sent[mark] for mark in own.marks]
        ui.expect_status("completed")
        texts = zip(heard, watched, strict=True)
        return p95(delays), sum(text.result() != streams[p].text for text, p in texts)


def _last_answer(tab: Tab, stream: Stream) -> str:
    """What the browser's text store would hold, once the turn has completed."""
    frames = [tab.socket.recv(120)]
    while stream.marks[-1] not in frames[-1]:
        frames.append(tab.socket.recv(120))
        if frames[-1] == "2":
            tab.socket.send("3")
    while '"completed"' not in frames[-1]:
        frames.append(tab.socket.recv(120))
    texts: dict[str, str] = {}
    for frame in (frame for frame in frames if "slopweb:texts" in frame):
        script = json.loads(frame.partition(",")[2])[1]["events"][0]["payload"]["javascript_code"]
        for name, appends, text in json.loads(re.findall(r"detail: (.*)\}\)\)", script)[0]):
            texts[name] = texts.get(name, "") * appends + text
    return next((text for text in texts.values() if stream.marks[0] in text), "").strip()
