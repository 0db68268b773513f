"""A real server and a real browser, and a clock for what that browser paints."""

import asyncio
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Frame, Page
from sqlmodel import Session

from slopweb.preview import starter
from slopweb.settings import Settings
from slopweb.store.apps import projects
from slopweb.store.chat import records
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.trajectory.record import TurnRecord
from tests.support.provider import Provider
from tests.support.server import Server, environment

_PAINT_CLOCK = Path(__file__).with_name("paint.js")


@dataclass(frozen=True)
class Result:
    measure: str
    ours: float
    beside: float
    unit: str
    at_most: float
    """The bar, as a ratio of the two."""

    @property
    def holds(self) -> bool:
        return self.ours <= self.beside * self.at_most


@dataclass(frozen=True)
class Rig:
    folder: Path
    browser: Browser
    provider: Provider

    def project(
        self, app: Mapping[str, bytes] | None = None, turns: Sequence[TurnRecord] = ()
    ) -> str:
        async def make() -> str:
            async with Studio(Settings(home=self.folder / "home")).open(stays=False) as studio:
                return await studio.db.write(store)

        def store(session: Session) -> str:
            project = projects.create(session, OWNER, "Measured", app or starter.files())
            project.preview_revision = 1
            records.append(session, project, [turns])
            return project.id

        # Playwright has this thread's event loop.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, make()).result()

    def server(self) -> Server:
        return Server(environment(self.folder / "home", self.provider))

    @contextmanager
    def page(self, url: str = "about:blank") -> Iterator[Page]:
        """In a new profile, with an empty cache."""
        with self.browser.new_context() as context:
            context.set_default_timeout(120_000)
            context.add_init_script(path=_PAINT_CLOCK)
            page = context.new_page()
            page.goto(url)
            yield page


def now() -> float:
    """In milliseconds, as the browser has it."""
    return time.time() * 1000


def painted(where: Page | Frame, mark: str) -> float:
    """When a text like "mark-1" was first painted there."""
    return float(where.evaluate("mark => paintOf(mark)", mark))


def painted_in_preview(page: Page, mark: str) -> float:
    """When the app had drawn it, and its frame was also the one on show."""
    return float(page.evaluate("mark => paintInPreviewOf(mark)", mark))


def alternating(rounds: int, *sides: Callable[[], float]) -> list[float]:
    """The median of each side. They take turns, so that the machine's moods hit all alike."""
    table = [[side() for side in sides] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*table, strict=True)]


def p95(values: Iterable[float]) -> float:
    return statistics.quantiles(values, n=20)[-1]
