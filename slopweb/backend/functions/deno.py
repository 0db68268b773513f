"""Installs Deno, and says how a function's process is started. Run it to lock Deno and Bun."""

import os
from collections.abc import Sequence
from pathlib import Path

from slopweb.errors import SlopwebError
from slopweb.preview.toolchain import BUN_VERSION, Toolchain
from slopweb.processes import Command

VERSION = "2.9.6"

_RUNTIME = Path(__file__).with_name("js") / "main.js"
_OPTIONS = ("--quiet", "--no-prompt", "--no-remote", "--no-npm", "--no-config", "--no-lock")
_HEAP = "--v8-flags=--max-old-space-size=256"
# With nowhere to write, `localStorage` and `caches` fail. They need no permission.
_ENV = {"DENO_DIR": os.devnull, "TMPDIR": os.devnull, "NO_COLOR": "1", "DENO_NO_UPDATE_CHECK": "1"}


def is_installed(tools: Toolchain) -> bool:
    return tools.has(f"deno-{VERSION}")


def program(tools: Toolchain) -> Path:
    """Returns Deno's program, after installing it if need be. It blocks."""
    folder = tools.from_npm("deno", VERSION, f"Installing Deno {VERSION}")
    found = sorted(folder.glob("node_modules/@deno/*/deno"))
    if not found:
        raise SlopwebError(f"Deno is missing from {folder}. Delete that folder and retry.")
    return found[0]


def command(deno: Path, allowed_hosts: Sequence[str]) -> Command:
    """Its `fetch` goes through slopweb. Only the hosts that are allowed take sockets too."""
    sockets = [f"--allow-net={','.join(allowed_hosts)}"] if allowed_hosts else []
    arguments = [str(deno), "run", *_OPTIONS, _HEAP, *sockets, str(_RUNTIME)]
    return Command(arguments, Path("/"), _ENV, log=Path(os.devnull), buffer_bytes=2**18)


if __name__ == "__main__":
    from slopweb.preview import npm_programs
    from slopweb.settings import load_settings

    client_for = Toolchain(load_settings().cache).client_for
    npm_programs.write_lock([("bun", BUN_VERSION), ("deno", VERSION)], client_for)
