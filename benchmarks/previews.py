"""The preview beside Vite's development server, on the same app."""

import itertools
import json
from collections.abc import Iterator

import psutil

from benchmarks import apps
from benchmarks.rig import Result, Rig, alternating, now, painted, painted_in_preview
from slopweb.preview import starter
from slopweb.store.apps.files import blob_hash
from tests.support.provider import call, say

PROJECTS = 20
_marks = (f"mark-{number}" for number in itertools.count())


def first_paint(rig: Rig) -> Iterator[Result]:
    """From Send on the home page, with a model that writes a page at once."""

    def ours() -> float:
        mark = next(_marks)
        rig.provider.reply(*_writes(apps.app(f"{mark}.", sections=1)), stream=False)
        rig.provider.reply(say("Done."))
        page.goto(server.origin)
        page.get_by_test_id("prompt-input").fill("Build it")
        page.wait_for_timeout(1000)
        started = now()
        page.keyboard.press("Enter")
        return painted_in_preview(page, mark) - started

    def vite() -> float:
        mark = next(_marks)
        with rig.page() as plain:
            started = now()
            with apps.vite(rig.folder / mark, apps.app(f"{mark}.", sections=1)) as (url, _):
                plain.goto(url)
                plain.get_by_text(mark).wait_for()
                return painted(plain, mark) - started

    with rig.server() as server, rig.page(server.link) as page:
        alternating(1, ours, vite)  # Warms both caches.
        yield Result("New project to first paint", *alternating(5, ours, vite), "ms", 1 / 20)


def saved_edit(rig: Rig) -> Iterator[Result]:
    """Each edit changes a text and uses a Tailwind class that is new to the app."""
    app, paddings = apps.app("First"), itertools.count(20)
    project, base = rig.project(app), blob_hash(app[apps.EDITED])

    def ours() -> float:
        nonlocal base
        text = apps.section(0, f"{(mark := next(_marks))}.", next(paddings))
        url = f"/api/projects/{project}/file?path={apps.EDITED}"
        page.wait_for_timeout(1500)
        started = now()
        save = "([url, body]) => void fetch(url, { method: 'PUT', body })"
        page.evaluate(save, [url, json.dumps({"text": text, "base": base})])
        base = blob_hash(text.encode())
        return painted_in_preview(page, mark) - started

    def vite() -> float:
        text = apps.section(0, f"{(mark := next(_marks))}.", next(paddings))
        plain.wait_for_timeout(1500)
        started = now()
        (rig.folder / "vite" / apps.EDITED).write_text(text)
        return painted(plain, mark) - started

    with (
        apps.vite(rig.folder / "vite", app) as (vite_url, _),
        rig.page(vite_url) as plain,
        rig.server() as server,
        rig.page(server.link) as page,
    ):
        plain.get_by_text("First").wait_for()
        page.goto(f"{server.origin}/projects/{project}")
        page.get_by_test_id("preview-frame").content_frame.get_by_text("First").wait_for()
        alternating(3, ours, vite)
        yield Result("Saved edit to paint", *alternating(15, ours, vite), "ms", 2)


def memory(rig: Rig) -> Iterator[Result]:
    """Resident memory of a process and all under it, once each app has been painted."""
    with (
        apps.vite(rig.folder / "vite", apps.app("App 0.")) as (url, process),
        rig.page(url) as page,
    ):
        page.get_by_text("App 0.").wait_for()
        one_vite = _megabytes(process)
    ids = [rig.project(apps.app(f"App {number}.")) for number in range(PROJECTS)]
    with rig.server() as server, rig.page(server.link) as first:
        for number, project in enumerate(ids):
            page = first.context.new_page()
            page.goto(f"{server.origin}/projects/{project}")
            frame = page.get_by_test_id("preview-frame").content_frame
            frame.get_by_text(f"App {number}.").wait_for()
        ours = _megabytes(psutil.Process(server.process.pid))
    yield Result("Memory with 20 projects previewed", ours, one_vite * PROJECTS, "MB", 1 / 10)


def _writes(app: dict[str, bytes]) -> list[object]:
    own = {path: data for path, data in app.items() if starter.files().get(path) != data}
    return [call("write_file", path=path, content=data.decode()) for path, data in own.items()]


def _megabytes(root: psutil.Process) -> float:
    return sum(one.memory_info().rss for one in [root, *root.children(recursive=True)]) / 1e6
