"""The preview beside Vite's development server, on the same app."""

import itertools
import json
from collections.abc import Iterator
from functools import partial

import psutil
from playwright.sync_api import expect

from benchmarks import apps
from benchmarks.rig import Result, Rig, alternating, now, painted, painted_in_preview
from slopweb.preview import starter
from slopweb.store.apps.files import blob_hash
from tests.support.provider import Pause, call, say

PROJECTS = 20
_marks = (f"mark-{number}" for number in itertools.count())


def first_paint(rig: Rig) -> Iterator[Result]:
    """From Send on the home page, with a model that writes a page at once."""

    def ours(*, ends_at_once: bool = False) -> float:
        mark, painting = next(_marks), Pause()
        rig.provider.reply(*_writes(apps.app(f"{mark}.", sections=1)), stream=False)
        rig.provider.reply(say("Done.") if ends_at_once else say("Do", painting, "ne."))
        page.goto(server.origin)
        page.get_by_test_id("prompt-input").fill("Build it")
        page.wait_for_timeout(1000)
        started = now()
        page.keyboard.press("Enter")
        taken = painted_in_preview(page, mark) - started
        painting.release()
        expect(page.get_by_test_id("chat-turn")).to_have_attribute("data-status", "completed")
        return taken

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
        alone, checked, beside = alternating(5, ours, partial(ours, ends_at_once=True), vite)
    yield Result("New project to first paint", alone, beside, "ms", 1 / 25)
    yield Result("The same, while the turn's check runs", checked, beside, "ms", 1 / 25)


def saved_edit(rig: Rig) -> Iterator[Result]:
    yield Result("Saved edit to paint", *_saved_edit(rig, apps.app("First")), "ms", 1)


def saved_edit_on_tailwind_3(rig: Rig) -> Iterator[Result]:
    app = apps.on_tailwind_3(apps.app("First"))
    yield Result("Saved edit to paint, on Tailwind 3", *_saved_edit(rig, app), "ms", 1.2)


def saved_edit_of_800_files(rig: Rig) -> Iterator[Result]:
    app = apps.app("First", files=800)
    yield Result("Saved edit to paint, of 800 files", *_saved_edit(rig, app), "ms", 1.2)


def _saved_edit(rig: Rig, app: dict[str, bytes]) -> list[float]:
    """Each edit changes a text and uses a Tailwind class that is new to the app."""
    paddings = itertools.count(20)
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
        preview = page.get_by_test_id("preview-frame").content_frame
        preview.get_by_role("button", name="Star").first.click()
        alternating(3, ours, vite)
        medians = alternating(15, ours, vite)
        assert preview.get_by_text("mark-").locator("+ *").text_content() == "1", "State was lost."
        return medians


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
