"""Is importing linear? Ten times the messages or files should cost ten times the time and memory.

python benchmarks/importing.py [chats] [apps] [versions]
"""

import asyncio
import itertools
import json
import statistics
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Awaitable, Callable
from pathlib import Path

from sqlmodel import Session

from slopweb.exchange import inbound, outbound
from slopweb.preview import starter
from slopweb.projects import exporting
from slopweb.settings import Settings
from slopweb.store.apps import files, projects, versions
from slopweb.store.chat import records
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio

SIZES = (1000, 10_000)
ZIP_SIZES, AT_MOST, RUNS = (200, 2000), 12, 3
THOUGHT = "The header wraps on a phone, so the links belong in a menu. " * 8
EDIT = json.dumps({"file_path": "src/Header.tsx", "search": "<nav>", "replace": "<Menu>"})


def lovable_chat(messages: int) -> bytes:
    data = EDIT.replace('"', '\\"')
    reply = (
        f'<lov-tool-use name="lov-think" data="{THOUGHT}" duration="2.5"></lov-tool-use>'
        f'<lov-tool-use name="lov-line-replace" data="{data}"></lov-tool-use>It has a menu now.'
    )
    pair = [{"role": "user", "content": "Tidy the header"}, {"role": "ai", "content": reply}]
    return json.dumps({"events": pair * (messages // 2)}).encode()


async def imported(content: bytes) -> tuple[float, int, bytes]:
    """Seconds from bytes to committed rows, the peak of any traced memory, and the export."""
    with tempfile.TemporaryDirectory() as home:
        async with Studio(Settings(home=Path(home))).open(stays=False) as studio:
            tracemalloc.reset_peak()
            started = time.perf_counter()
            summary = await studio.importing.store(OWNER, inbound.from_bytes("chat", content))
            took, peak = time.perf_counter() - started, tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            _, history = await studio.db.read(exporting.export, OWNER, summary.project, "toml")
    return took, peak, history


def app(size: int, name: str) -> dict[str, bytes]:
    """The starter with components that are all imported. `name` keeps them out of any cache.

    The components share 40 elements for each file, so ten times the files is ten times the code.
    """
    made = dict(starter.files())
    numbers = range(size - len(made))
    for n in numbers:
        rows = "".join(
            f'      <li className="p-{row % 12} text-sm">{name} {row}</li>\n'
            for row in range(n, size * 40, len(numbers))
        )
        source = f"export default function Part() {{\n  return (\n    <ul>\n{rows}</ul>\n  );\n}}\n"
        made[f"src/parts/{n // 50}/Part{n}.tsx"] = source.encode()
    imports = "".join(f'import Part{n} from "./parts/{n // 50}/Part{n}";\n' for n in numbers)
    parts = "".join(f"<Part{n} />" for n in numbers)
    made["src/App.tsx"] = f"{imports}export default () => <main>{parts}</main>;\n".encode()
    return made


async def zipped_app(size: int, name: str) -> bytes:
    return outbound.zipped(app(size, name))


async def zipped_history(size: int, name: str) -> bytes:
    """The starter after `size` turns, each of which left a version with one file rewritten."""

    def made(session: Session) -> bytes:
        project = projects.create(session, OWNER, name, starter.files())
        for n, turn in enumerate(inbound.from_bytes("chat", lovable_chat(2 * size)).branches[0]):
            records.append(session, project, [[turn]])
            files.change(session, project.id, {"notes.md": f"{name} {n}\n".encode() * 200})
            versions.save(session, project.id, "turn", turn.prompt, project.head_turn_id)
        return exporting.export(session, OWNER, project.id, "zip", with_history=True)[1]

    with tempfile.TemporaryDirectory() as home:
        async with Studio(Settings(home=Path(home))).open(stays=False) as studio:
            return await studio.db.write(made)


async def imported_app(studio: Studio, content: bytes) -> tuple[float, int]:
    """Seconds from bytes to a built project, and the peak of any traced memory."""
    started = time.perf_counter()
    summary = await studio.importing.store(OWNER, inbound.from_bytes("app.zip", content))
    took, peak = time.perf_counter() - started, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not summary.remarks, summary.remarks
    return took, peak


async def zips(name: str, unit: str, make: Callable[[int, str], Awaitable[bytes]]) -> bool:
    """Returns whether the ratios hold. Starting the bundler is left out, as it would hide them."""
    print(f"{'Format':<14}{unit:>9}{'File':>10}{'Time':>9}{'Memory':>10}")
    times, figures = {size: list[float]() for size in ZIP_SIZES}, []
    with tempfile.TemporaryDirectory() as home:
        async with Studio(Settings(home=Path(home))).open(stays=False) as studio:
            await imported_app(studio, await make(ZIP_SIZES[0], "Warming up"))
            # The sizes take turns, so that a busy moment of the machine is not one size's alone.
            for run, size in itertools.product(range(RUNS), ZIP_SIZES):
                content = await make(size, f"Run {run} of {size}")
                times[size].append((await imported_app(studio, content))[0])
            for size in ZIP_SIZES:
                content = await make(size, f"Traced {size}")
                tracemalloc.start()
                peak = (await imported_app(studio, content))[1]
                figures.append((statistics.median(times[size]), peak))
                print(_row(name, size, content, *figures[-1]))
    return max(_ratios(figures)) <= AT_MOST


def _row(name: str, size: int, content: bytes, took: float, peak: int) -> str:
    return f"{name:<14}{size:>9,}{len(content) / 1e6:>7.1f} MB{took:>8.2f}s{peak / 1e6:>7.1f} MB"


def _ratios(figures: list[tuple[float, int]]) -> list[float]:
    """Prints and returns the ratios of time and of memory."""
    ratios = [large / small for small, large in zip(*figures, strict=True)]
    print(f"{'':<14}{'ratio':>9}{'':>10}{ratios[0]:>9.1f}{ratios[1]:>10.1f}")
    return ratios


async def chat_files() -> None:
    chats = {size: lovable_chat(size) for size in SIZES}
    print(f"{'Format':<14}{'Messages':>9}{'File':>10}{'Time':>9}{'Memory':>10}")
    for name in ("Lovable JSON", "Our TOML"):
        figures = []
        for size in SIZES:
            took, _, chats[size] = await imported(content := chats[size])
            tracemalloc.start()
            peak = (await imported(content))[1]
            figures.append((took, peak))
            print(_row(name, size, content, took, peak))
        _ratios(figures)


async def main() -> None:
    wanted = sys.argv[1:] or ["chats", "apps", "versions"]
    if "chats" in wanted:
        await chat_files()
    holds = "apps" not in wanted or await zips("An app", "Files", zipped_app)
    holds &= "versions" not in wanted or await zips("With history", "Versions", zipped_history)
    if not holds:
        sys.exit(f"Ten times the size cost more than {AT_MOST} times the time or the memory.")


if __name__ == "__main__":
    asyncio.run(main())
