"""The memory that a large app adds as it is imported, previewed, exported and backed up."""

import random
import re
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import psutil
from playwright.sync_api import Page

from benchmarks import apps
from benchmarks.rig import Result, Rig
from slopweb.store.apps.files import MAX_APP_BYTES
from tests.support.server import Server, start

_ASSETS = [
    ("public/videos/clip{}.mp4", 24_000_000),
    *[("public/photos/photo{}.jpg", 1_500_000)] * 6,
    *[("src/assets/picture{}.png", 200_000)] * 30,
    *[("src/assets/font{}.woff2", 50_000)] * 20,
]
"""40 MB, repeated as often as the app has room."""

_FETCHES_ALL = """
const own = Object.values(import.meta.glob("./assets/*", { eager: true, import: "default" }));
const sizeOf = async (url) => (await (await fetch(url)).blob()).size;
Promise.all([...own, ...%s].map(sizeOf)).then((sizes) => {
  document.body.append(`Fetched ${sizes.reduce((sum, size) => sum + size, 0)} bytes.`);
});
"""


def large_app(rig: Rig, size: int = MAX_APP_BYTES) -> Iterator[Result]:
    """A small app goes the same way first, so that starting the bundler is not counted."""
    with rig.server() as server, rig.page(server.link) as page:
        root = psutil.Process(server.process.pid)
        for step in _steps(rig, server, page, 1_000_000).values():
            step()
        steps = _steps(rig, server, page, size)
        before = sum(one.memory_info().rss for one in _with_children(root))
        added = {name: (_peak_during(step, root) - before) / 1e6 for name, step in steps.items()}
    print(", ".join(f"{name}: {peak:.0f} MB" for name, peak in added.items()), file=sys.stderr)
    measure = "Peak memory added by importing, previewing, exporting and backing up an app"
    yield Result(f"{measure}, beside its size", max(added.values()), size / 1e6, "MB", 1.5)


def _steps(rig: Rig, server: Server, page: Page, size: int) -> dict[str, Callable[[], int | None]]:
    """A step that runs a process of its own returns that one's peak."""
    asset_bytes = _write_app(upload := rig.folder / "app.zip", size)
    headers, project = {"cookie": server.cookie(), "origin": server.origin}, ""

    def bring_in() -> None:
        nonlocal project
        with upload.open("rb") as file:
            reply = server.request(f"{server.origin}/api/imports", "POST", file, **headers)
        project = reply.raise_for_status().json()["project"]

    def preview() -> None:
        page.goto(f"{server.origin}/projects/{project}")
        frame = page.get_by_test_id("preview-frame").content_frame
        frame.get_by_text(f"Fetched {asset_bytes} bytes.").wait_for()

    def export(form: str) -> None:
        reply = server.request(f"{server.origin}/api/projects/{project}/export.{form}", **headers)
        assert len(reply.raise_for_status().content) > asset_bytes

    def back_up() -> int:
        saved, peak = rig.folder / f"backup-{size}.zip", 0
        with start("backup", str(saved), env=server.env, stderr=subprocess.DEVNULL) as command:
            while command.poll() is None:
                peak = max(peak, _peak_of(command.pid))
                time.sleep(0.02)
        assert saved.stat().st_size > asset_bytes
        return peak

    return {
        "import": bring_in,
        "preview": preview,
        "ZIP": lambda: export("zip"),
        "git": lambda: export("git"),
        "backup": back_up,
    }


def _write_app(path: Path, size: int) -> int:
    """Zips an app of 80 sources and random assets, and returns the size of those."""
    sources, chance, public = apps.app("Large"), random.Random(size), []
    room = total = size - sum(map(len, sources.values())) - 10_000
    with zipfile.ZipFile(path, "w") as archive:
        for number, (pattern, usual) in enumerate(cycle(_ASSETS)):
            if not (length := min(usual, room)):
                break
            archive.writestr(name := pattern.format(number), chance.randbytes(length))
            public += [name.removeprefix("public")] * name.startswith("public/")
            room -= length
        sources["src/main.tsx"] += (_FETCHES_ALL % public).encode()
        for name, content in sources.items():
            archive.writestr(name, content)
    return total


def _peak_during(step: Callable[[], int | None], root: psutil.Process) -> int:
    """Adds up each process's own peak, as Linux records it, so that no short one is missed."""
    for one in _with_children(root):
        Path(f"/proc/{one.pid}/clear_refs").write_text("5")
    return (step() or 0) + sum(_peak_of(one.pid) for one in _with_children(root))


def _peak_of(pid: int) -> int:
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) * 1024
    return 0


def _with_children(root: psutil.Process) -> list[psutil.Process]:
    return [root, *root.children(recursive=True)]
