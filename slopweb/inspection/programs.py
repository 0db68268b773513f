"""Installs the JavaScript that the checks run, and finds a Chromium for it."""

import shutil
from contextlib import suppress
from pathlib import Path

from cachetools import TTLCache

from slopweb.errors import SlopwebError
from slopweb.preview import toolchain
from slopweb.preview.toolchain import Toolchain

SOURCE = Path(__file__).with_name("js")

_ON_PATH = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_ADVICE = "Install Chromium with your package manager, or set SLOPWEB_CHROMIUM to its path."

_failed_downloads = TTLCache[Path, bool](1, 3600)
"""A download is not tried again for an hour, or every check would wait for it to fail."""


def scripts(tools: Toolchain) -> Path:
    """Returns the folder that the browser's driver and the type checker run from."""
    shared = toolchain.BUNDLER_SOURCE / "bridge" / "screen.js"
    # The probe imports that file. Its copy here makes a change to it count as a new version.
    sources = toolchain.read_files(SOURCE) | {shared.name: shared.read_bytes()}
    bundle = ["build", str(SOURCE / "probe" / "index.js"), "--format=iife", "--outfile=probe.js"]
    return tools.with_packages("checks", "Installing the checks", sources, then=bundle)


def chromium(tools: Toolchain, wanted: str | None) -> str:
    """Returns the browser's path. With none on the PATH, Playwright's is installed."""
    if wanted:
        if found := shutil.which(Path(wanted).expanduser()):
            return str(Path(found).absolute())
        raise SlopwebError(f"SLOPWEB_CHROMIUM names no program. {_ADVICE}")
    return next(filter(None, map(shutil.which, _ON_PATH)), None) or _playwrights(tools)


def _playwrights(tools: Toolchain) -> str:
    folder = scripts(tools)

    def install(into: Path) -> None:
        playwright = [str(tools.node()), "node_modules/playwright-core/cli.js"]
        command = [*playwright, "install", "--only-shell", "chromium"]
        where = {"PLAYWRIGHT_BROWSERS_PATH": str(into)}
        if into not in _failed_downloads:
            with suppress(SlopwebError), tools.npm_variables() as env:
                toolchain.run(command, folder, "Installing Chromium", env | where)
                return
            _failed_downloads[into] = True
        raise SlopwebError(f"No Chromium was found or could be downloaded. {_ADVICE}")

    installed = tools.provide("chromium", "Installing Chromium", install)
    for program in installed.glob("chromium*/*/*headless?shell"):
        return str(program)
    raise SlopwebError(f"Playwright has no Chromium for this system. {_ADVICE}")
