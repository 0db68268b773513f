"""Many turns and many watchers at once, on one process. One watcher is a browser that paints.

The others are bare sockets. They, the model, the browser and the server all share the machine.
"""

import asyncio
import itertools
import json
import random
import re
import socket
import threading
import uuid
from collections import defaultdict
from collections.abc import Coroutine, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, TypeVar

from websockets.asyncio.client import ClientConnection, connect

from benchmarks import histories
from benchmarks.rig import Result, Rig, now, p95, painted
from tests.support.server import Server, environment
from tests.support.tabs import ACTIONS, LOAD
from tests.ui.workspace import Workspace

TOKENS = 600
GAP = 0.03
OTHERS_TOKENS = (500, 1500)
"""The others' answers take 15 to 45 seconds, and each is followed at once by the next prompt."""

T = TypeVar("T")


def crowd(rig: Rig) -> Iterator[Result]:
    ids = [rig.project(turns=[histories.turn() for _ in range(10)]) for _ in range(100)]
    with _Crowd() as others:
        variables = {"SLOPWEB_BASE_URL": others.model_url, "SLOPWEB_PROTOCOL": "chat"}
        env = environment(rig.folder / "home", rig.provider) | variables
        with Server(env | {"SLOPWEB_MAX_TURNS": "100"}) as server:
            alone, _ = _measure(rig, server, others, ids[:1], 1)
            for turns, watchers in ((25, 100), (100, 500)):
                crowded, short = _measure(rig, server, others, ids[:turns], watchers)
                measure = f"p95 token to paint, {turns} turns and {watchers} watchers beside 1"
                yield Result(measure, crowded, alone, "ms", 3)
                yield Result("Watchers of those that missed any text", short, 0, "", 1)


def _measure(
    rig: Rig, server: Server, others: "_Crowd", ids: list[str], watchers: int
) -> tuple[float, int]:
    """The p95 in the browser, and how many of the sockets did not get exactly every answer."""
    with rig.page(server.link) as page:
        ui = Workspace(page, f"{server.origin}/projects/{ids[0]}")
        ui.turns.first.wait_for()
        with others.busy(server, ids, watchers - 1) as missed:
            ui.send(f"{ids[0]} {TOKENS}", until="running")
            page.wait_for_timeout(TOKENS * GAP * 1000)
            ui.expect_status("completed")
            sent = others.answers[ids[0]][-1]
            delays = [painted(page, mark) - at for mark, at in sent.items()]
    return p95(delays), len(missed)


class _Crowd:
    """The model and the bare sockets, on one event loop in a thread of their own."""

    def __enter__(self) -> "_Crowd":
        self.answers: dict[str, list[dict[str, float]]] = defaultdict(list)
        """By project, each answer's tokens and when they were sent."""
        self._numbers, self._random = itertools.count(100_000), random.Random(1)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._model = self._run(asyncio.start_server(self._answer, "127.0.0.1", 0))
        self.model_url = f"http://127.0.0.1:{self._model.sockets[0].getsockname()[1]}/v1"
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._model.close)

    @contextmanager
    def busy(self, server: Server, ids: list[str], watchers: int) -> Iterator[list[str]]:
        """Keeps turns going in all projects but the first. Afterwards, names who missed text."""
        self.answers.clear()
        cookie, missed, is_over = server.cookie(), list[str](), threading.Event()
        watched = [ids[number % len(ids)] for number in range(1, watchers + 1)]
        tabs = [self._run(_Tab.open(server, cookie, project)) for project in watched]
        with ExitStack() as stack:
            for tab in tabs:
                stack.callback(lambda tab=tab: self._run(tab.socket.close()))
            prompting = [self._start(self._prompt(tab, is_over)) for tab in tabs[: len(ids) - 1]]
            self._run(asyncio.sleep(10 if tabs else 0))
            yield missed
            is_over.set()
            for one in prompting:
                one.result()
            self._run(asyncio.sleep(3))
            for tab in tabs:
                wanted = {_text(marks) for marks in self.answers[tab.project]}
                missed += [tab.project] * (tab.is_running or not wanted <= tab.texts())

    async def _prompt(self, tab: "_Tab", is_over: threading.Event) -> None:
        await asyncio.sleep(self._random.uniform(0, 8))
        tokens = self._random.randint(100, OTHERS_TOKENS[1])  # So that they end at different times.
        while not is_over.is_set():
            tab.has_ended.clear()
            await tab.call(f"{ACTIONS}.send", message={"text": f"{tab.project} {tokens}"})
            await asyncio.wait_for(tab.has_ended.wait(), 600)
            tokens = self._random.randint(*OTHERS_TOKENS)

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Answers over Chat Completions. The prompt has the project and the number of tokens."""

        def send(delta: dict[str, str], finish: str | None = None) -> None:
            chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
            writer.write(f"data: {json.dumps(chunk)}\n\n".encode())

        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(re.findall(rb"(?i)content-length: (\d+)", head)[0]))
        project, tokens = json.loads(body)["messages"][-1]["content"].split()[:2]
        self.answers[project].append(sent := {})
        with closing(writer):
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
            for _ in range(int(tokens)):
                await asyncio.sleep(GAP)
                sent[mark := f"mark-{next(self._numbers)}"] = now()
                send({"content": f"{mark}. "})
            send({}, "stop")
            writer.write(b"data: [DONE]\n\n")

    def _start(self, work: Coroutine[Any, Any, T]) -> Any:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _run(self, work: Coroutine[Any, Any, T]) -> Any:
        return self._start(work).result()


class _Tab:
    """A socket that only keeps what it hears, to be read afterwards."""

    def __init__(self, connection: ClientConnection, project: str) -> None:
        self.socket = connection
        self.project = project
        self.is_running = False
        self.has_ended = asyncio.Event()
        self._is_loaded = asyncio.Event()
        self._frames: list[str] = []
        self._listening = asyncio.create_task(self._listen())

    @classmethod
    async def open(cls, server: Server, cookie: str, project: str) -> "_Tab":
        url = f"ws://slopweb.localhost:{server.port}/_event/?EIO=4&transport=websocket"
        connection = await connect(
            f"{url}&token={uuid.uuid4()}",
            sock=socket.create_connection(("127.0.0.1", server.port)),
            additional_headers={"origin": server.origin, "cookie": cookie},
            ping_interval=None,
        )
        await connection.recv()
        tab = cls(connection, project)
        await connection.send(f"40/_event,{json.dumps({'event': tab._event(LOAD, {})})}")
        await tab._is_loaded.wait()
        return tab

    async def call(self, name: str, **payload: object) -> None:
        await self.socket.send(f"42/_event,{json.dumps(['event', self._event(name, payload)])}")

    def texts(self) -> set[str]:
        """Returns what the browser's text store would hold."""
        texts: dict[str, str] = {}
        for frame in self._frames:
            script = json.loads(frame.partition(",")[2])[1]["events"][0]["payload"]
            detail = re.findall(r"detail: (.*)\}\)\)", script["javascript_code"])[0]
            for name, appends, text in json.loads(detail):
                texts[name] = texts.get(name, "") * appends + text
        return {text.strip() for text in texts.values()}

    async def _listen(self) -> None:
        async for frame in self.socket:
            assert isinstance(frame, str)
            if frame == "2":
                await self.socket.send("3")
            elif "slopweb:texts" in frame:
                self._frames.append(frame)
                self._is_loaded.set()
            elif state := re.search(r'"running_rx_state_":(true|false)', frame):
                was_running, self.is_running = self.is_running, state[1] == "true"
                if was_running and not self.is_running:
                    self.has_ended.set()

    def _event(self, name: str, payload: dict[str, object]) -> dict[str, object]:
        where = dict.fromkeys(("pathname", "asPath"), f"/projects/{self.project}")
        return {"name": name, "payload": payload, "router_data": where}


def _text(marks: dict[str, float]) -> str:
    return " ".join(f"{mark}." for mark in marks)
