"""Prints a PATH that has the programs named, after fetching those that this machine lacks."""

import os
import shutil
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from slopweb.backend import programs
from slopweb.errors import SlopwebError
from slopweb.preview.toolchain import Toolchain, fingerprint, install_from_conda
from slopweb.settings import Settings

REDIS_LOCK = Path(__file__).with_name("redis.lock")
REDIS_SPECS = ["redis-server"]


@contextmanager
def progress(description):
    print(f"{description}…", file=sys.stderr)
    yield


def redis(tools):
    install = partial(install_from_conda, REDIS_LOCK, REDIS_SPECS, doing="Installing Redis")
    name = f"redis-{fingerprint({'': REDIS_LOCK.read_bytes()})}"
    return tools.provide(name, "Installing Redis", install) / "bin"


def folders(names):
    tools = Toolchain(Settings().cache, progress)
    if "node" in names and str(node := tools.node()) != shutil.which("node"):
        yield node.parent
    has_initdb = shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if "initdb" in names and not has_initdb:
        yield programs.folder(tools)
    if "redis-server" in names and not shutil.which("redis-server"):
        yield redis(tools)


if __name__ == "__main__":
    try:
        print(os.pathsep.join([*map(str, folders(sys.argv[1:])), *os.get_exec_path()]))
    except SlopwebError as error:
        sys.exit(str(error))
