"""Rewrites the locks of Node, the bundler, the starter and the folders named, for `make lock`."""

import shutil
import sys
import tempfile
from pathlib import Path

from slopweb.preview import conda, starter, toolchain
from slopweb.settings import load_settings


def main() -> None:
    conda.write_lock(toolchain.NODE_LOCK, toolchain.NODE_SPECS)
    command = [str(toolchain.Toolchain(load_settings().cache).bun()), "install", "--lockfile-only"]
    toolchain.run(command, toolchain.BUNDLER_SOURCE, "Locking the bundler")
    for other in sys.argv[1:]:
        toolchain.run(command, Path(other), f"Locking {other}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "package.json").write_bytes(starter.runtime_manifest())
        shutil.copy(starter.LOCK, folder / "bun.lock")
        toolchain.run(command, folder, "Locking the starter")
        shutil.copy(folder / "bun.lock", starter.LOCK)


if __name__ == "__main__":
    main()
