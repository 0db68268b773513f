"""Measures each pair side by side, and prints a table. Exits with 1 if a bar is missed."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from benchmarks import (
    backends,
    checking,
    crowd,
    fairness,
    functions,
    git,
    large_app,
    length,
    previews,
    sites,
    starting,
    why,
    writing,
)
from benchmarks.rig import Result, Rig
from tests.support.provider import Provider
from tests.ui.workspace import launch

BENCHMARKS = {
    one.__name__: one
    for one in (
        previews.first_paint,
        previews.saved_edit,
        previews.saved_edit_on_tailwind_3,
        previews.saved_edit_of_800_files,
        fairness.edit_beside_worst_build,
        why.why,
        git.git_sync,
        previews.memory,
        large_app.large_app,
        checking.checking,
        backends.backends,
        functions.functions,
        functions.idle_functions,
        length.streaming,
        length.opening,
        length.long_thought,
        length.reducing,
        crowd.crowd,
        writing.writing,
        sites.published_page,
        starting.starting,
        length.details,
    )
}


def row(result: Result) -> str:
    figures = [f"{value:,.0f} {result.unit}".strip() for value in (result.ours, result.beside)]
    ratio = _ratio(result.ours / result.beside) if result.beside else ""
    bar = _ratio(result.at_most) if result.beside else "0"
    cells = [result.measure, *figures, ratio, bar, "Holds" if result.holds else "**Missed**"]
    return f"| {' | '.join(cells)} |"


def _ratio(value: float) -> str:
    return f"1/{1 / value:.3g}" if value < 0.5 else f"{value:.3g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"There is no {min(unknown)}. Choose from: {', '.join(BENCHMARKS)}.")
    for name in [name for name in os.environ if name.startswith("SLOPWEB_")]:
        if name != "SLOPWEB_CACHE":
            del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

    expect.set_options(timeout=60_000)
    print("| Measure | Ours | Beside | Ratio | At most | |\n|---|---|---|---|---|---|")
    all_hold = True
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for name in names:
            with tempfile.TemporaryDirectory() as folder:
                for result in BENCHMARKS[name](Rig(Path(folder), browser, Provider())):
                    print(row(result), flush=True)
                    all_hold &= result.holds
    sys.exit(not all_hold)


main()
