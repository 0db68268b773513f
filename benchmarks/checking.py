"""What a check adds to a turn, beside painting the same pages once in an open browser."""

import asyncio
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from itertools import count
from typing import Any, TypeVar

import psutil

from benchmarks import apps
from benchmarks.rig import Result, Rig, alternating, now, painted
from slopweb.inspection.inspector import Inspector
from slopweb.preview import starter
from slopweb.settings import Settings
from slopweb.studio import Studio
from tests.ui.workspace import Workspace

T = TypeVar("T")

PAGES = range(5)


def _app(edit: int) -> dict[str, bytes]:
    imports = "".join(f'import Page{n} from "@/pages/Page{n}";\n' for n in PAGES)
    routes = "".join(f'<Route path="/{n or ""}" element={{<Page{n} />}} />' for n in PAGES)
    router = (
        f'import {{ BrowserRouter, Route, Routes }} from "react-router";\n{imports}'
        f"export default () => <BrowserRouter><Routes>{routes}</Routes></BrowserRouter>; // {edit}"
    )
    pages = {f"src/pages/Page{n}.tsx": apps.section(n, f"mark-{n}.").encode() for n in PAGES}
    return {**starter.files(), **pages, "src/App.tsx": router.encode()}


def checking(rig: Rig) -> Iterator[Result]:
    project, edits = rig.project(_app(0)), count(1)
    studio, stack = Studio(Settings(home=rig.folder / "checks")), AsyncExitStack()
    inspector = studio.inspector
    assert inspector is not None
    # Playwright has this thread's event loop.
    with ThreadPoolExecutor(1) as pool, rig.server() as server, rig.page() as page:
        runner = asyncio.Runner()

        def run(work: Coroutine[Any, Any, T]) -> T:
            return pool.submit(runner.run, work).result()

        def check() -> float:
            run(studio.bundler.build(files := _app(next(edits))))
            began = now()
            report = run(inspector.check(files, files))
            assert (report.findings, len(report.pages)) == ((), len(PAGES)), report
            return now() - began

        def paint() -> float:
            began = now()
            for number in PAGES:
                page.goto(f"{origin}/{number or ''}", wait_until="commit")
                ended = painted(page, f"mark-{number}")
            return ended - began

        Workspace(page, server.link)
        page.goto(f"{server.origin}/projects/{project}")
        source = page.locator("iframe[src]").first.get_attribute("src") or ""
        origin = "/".join(source.split("/")[:3])
        run(stack.enter_async_context(studio.open()))
        try:
            alternating(2, check, paint)
            times = alternating(7, check, paint)
            yield Result("A check of five routes, beside painting them once", *times, "ms", 3)
            peaks = [run(_peak_memory(inspector, checks)) for checks in (25, 1)]
            yield Result("Peak memory of 25 checks at once, beside one", *peaks, "MB", 1.5)
        finally:
            run(stack.aclose())
            pool.submit(runner.close).result()


async def _peak_memory(inspector: Inspector, checks: int) -> float:
    def megabytes() -> float:
        children = (inspector.browser.child.process, inspector.type_checker.child.process)
        roots = [psutil.Process(child.pid) for child in children if child]
        every = [psutil.Process(), *roots, *roots[0].children(recursive=True)]
        return sum(one.memory_info().rss for one in every) / 10**6

    work = asyncio.gather(*(inspector.check(_app(-n)) for n in range(checks)))
    peak = 0.0
    while not work.done():
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, megabytes())
        await asyncio.sleep(0.1)
    return peak
