"""One project's edits, while another project runs the heaviest build that we know of."""

import itertools
import json
import sqlite3
import statistics
from collections.abc import Iterator
from contextlib import closing

from playwright.sync_api import Page

from benchmarks import apps
from benchmarks.rig import Result, Rig, now, painted_in_preview
from slopweb.store.apps.files import blob_hash

ROUNDS = 7

_CONFIG = "tailwind.config.js"
_SAFELIST = '{ safelist: [{ pattern: /./, variants: ["hover", "md"] }], '


def edit_beside_worst_build(rig: Rig) -> Iterator[Result]:
    """The two projects begin in one bundler process, so the heavy build takes the warm one."""
    app, heavy_app = apps.app("First"), apps.on_tailwind_3(apps.app("Heavy", sections=1))
    project, heavy = rig.project(app), rig.project(heavy_app)
    before, numbers = app[apps.EDITED], itertools.count(20)
    config = heavy_app[_CONFIG]
    heavy_config = config.replace(b"{", _SAFELIST.encode(), 1)

    def edit() -> float:
        nonlocal before
        number = next(numbers)
        text = apps.section(0, f"mark-{number}.", number).encode()
        page.wait_for_timeout(1000)
        started = now()
        _save(page, project, apps.EDITED, before, text)
        before = text
        return painted_in_preview(page, f"mark-{number}") - started

    def edits_during_heavy_build() -> list[float]:
        """Leaves out the last edit, during which the build ended."""
        nonlocal config
        changed = heavy_config + f"// {next(numbers)}\n".encode()
        _save(page, heavy, _CONFIG, config, changed)
        config, times = changed, []
        page.wait_for_timeout(3000)
        while _is_unbuilt(rig, heavy):
            times.append(edit())
        assert len(times) > 1, "The heavy build ended before the first edit."
        return times[:-1]

    with rig.server() as server, rig.page(server.link) as page:
        for opened, text in ((heavy, "Heavy"), (project, "First")):
            page.goto(f"{server.origin}/projects/{opened}")
            page.get_by_test_id("preview-frame").content_frame.get_by_text(text).wait_for()
        quiet = [edit() for _ in range(3 + ROUNDS)][3:]
        crowded: list[float] = []
        while len(crowded) < ROUNDS:
            crowded += edits_during_heavy_build()
    measure = "An edit to paint, during another project's worst build"
    yield Result(measure, statistics.median(crowded), statistics.median(quiet), "ms", 2)


def _save(page: Page, project: str, path: str, before: bytes, after: bytes) -> None:
    body = json.dumps({"text": after.decode(), "base": blob_hash(before)})
    save = "([url, body]) => void fetch(url, { method: 'PUT', body })"
    page.evaluate(save, [f"/api/projects/{project}/file?path={path}", body])


def _is_unbuilt(rig: Rig, project: str) -> bool:
    with closing(sqlite3.connect(rig.folder / "home" / "slopweb.db")) as db:
        unbuilt = "SELECT current != built FROM tree WHERE project_id = ?"
        return bool(db.execute(unbuilt, [project]).fetchone()[0])
