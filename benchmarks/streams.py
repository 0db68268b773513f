"""Answers whose tokens can be told apart on the screen, each with the time that it was sent."""

import itertools
from collections.abc import Callable

from playwright.sync_api import Page

from benchmarks.rig import now
from tests.support.provider import Item, Nap, say

_numbers = itertools.count(1000)


class Stream:
    def __init__(self, tokens: int, gap: float = 0.03) -> None:
        self.marks = [f"mark-{next(_numbers)}" for _ in range(tokens)]
        self.sent: dict[str, float] = {}
        self._gap = gap

    @property
    def text(self) -> str:
        return " ".join(f"{mark}." for mark in self.marks)

    def answer(self) -> Item:
        stream = self

        class Stamp(Nap):
            def hold(self) -> None:
                super().hold()
                stream.sent[stream.marks[len(stream.sent)]] = now()

        return say(*(piece for mark in self.marks for piece in (Stamp(self._gap), f"{mark}. ")))


def count_bytes(page: Page) -> Callable[[], int]:
    """Of all that the page's sockets receive from now on, before compression."""
    sizes: list[int] = []
    page.on("websocket", lambda ws: ws.on("framereceived", lambda f: sizes.append(len(f.encode()))))
    return lambda: sum(sizes)
