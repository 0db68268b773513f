"""Is importing linear? Ten times the messages should take ten times the time and the memory."""

import asyncio
import json
import tempfile
import time
import tracemalloc
from pathlib import Path

from slopweb.exchange import inbound
from slopweb.projects import exporting
from slopweb.settings import Settings
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio

SIZES = (1000, 10_000)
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


async def main() -> None:
    files = {size: lovable_chat(size) for size in SIZES}
    print(f"{'Format':<14}{'Messages':>9}{'File':>10}{'Time':>9}{'Memory':>10}")
    for name in ("Lovable JSON", "Our TOML"):
        figures = []
        for size in SIZES:
            megabytes = len(content := files[size]) / 1e6
            took, _, files[size] = await imported(content)
            tracemalloc.start()
            peak = (await imported(content))[1]
            figures.append((took, peak))
            print(f"{name:<14}{size:>9,}{megabytes:>7.1f} MB{took:>8.2f}s{peak / 1e6:>7.0f} MB")
        ratios = [large / small for small, large in zip(*figures, strict=True)]
        print(f"{'':<14}{'ratio':>9}{'':>10}{ratios[0]:>9.1f}{ratios[1]:>10.1f}")


if __name__ == "__main__":
    asyncio.run(main())
