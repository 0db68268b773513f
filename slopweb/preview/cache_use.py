"""Records which of the cache's folders each process uses, and removes those that none does.

A process lists the names that it uses in one file, which it keeps locked until it ends.
"""

import fcntl
import functools
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from slopweb.preview.installer import REMARKS
from slopweb.preview.toolchain import Toolchain

PACKAGE_SETS, INTERFACE_BUILDS = "package_sets", "interface_builds"
_LISTS = "in-use"
_READY = ".ready"
"""`Toolchain` writes it last. Its time is that of the folder's latest known use."""
_OF_A_RELEASE = ("ui", "bundler", "backend", "checks", "packages")


class RecordingToolchain(Toolchain):
    def provide(self, name: str, description: str, fill: Callable[[Path], object]) -> Path:
        with suppress(OSError):  # What cannot be written to cannot be pruned either.
            _record(self.cache, name, os.getpid())
        return super().provide(name, description, fill)


def kind_of(folder: Path) -> str:
    prefix = folder.name.partition("-")[0]
    return {"ui": INTERFACE_BUILDS, "packages": PACKAGE_SETS, "lock": PACKAGE_SETS}.get(prefix, "")


def unused(cache: Path, seconds: float) -> Iterator[Path]:
    """Yields the folders that no process has used for so long. Downloaded programs always stay.

    So does the latest of what a start needs, however long slopweb has been off.
    """
    for name in _names_in_use(cache):
        _note_use(cache / name)
    used_at = {ready.parent: ready.stat().st_mtime for ready in cache.glob(f"*-*/{_READY}")}
    seen = set()
    for folder in sorted(used_at, key=used_at.__getitem__, reverse=True):
        prefix = folder.name.partition("-")[0]
        is_of_an_app = prefix == "lock" or (folder / REMARKS).exists()
        is_replaced = prefix in _OF_A_RELEASE and prefix in seen
        seen |= set() if is_of_an_app else {prefix}
        is_old = used_at[folder] <= time.time() - seconds
        if (is_of_an_app or is_replaced) and is_old and folder.name not in _names_in_use(cache):
            yield folder


def remove(folder: Path) -> bool:
    """Removes a folder, unless a process has begun to use it. Returns whether it did.

    A process lists a name before it looks for the marker, and this takes the marker away before it
    reads the lists. So one of the two sees the other.
    """
    with suppress(Timeout, FileNotFoundError), FileLock(f"{folder}.lock", timeout=0):
        (folder / _READY).unlink()
        if folder.name not in _names_in_use(folder.parent):
            shutil.rmtree(folder)
            return True
        (folder / _READY).touch()
    return False


@functools.cache
def _record(cache: Path, name: str, pid: int) -> None:
    os.write(_list_of(cache, pid), f"{name}\n".encode())
    _note_use(cache / name)


@functools.cache
def _list_of(cache: Path, pid: int) -> int:
    (cache / _LISTS).mkdir(parents=True, exist_ok=True)
    path = cache / _LISTS / f"{pid}-{secrets.token_hex(4)}"
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    return descriptor


def _note_use(folder: Path) -> None:
    with suppress(OSError):
        os.utime(folder / _READY)


def _names_in_use(cache: Path) -> set[str]:
    """Reads the running processes' lists, and deletes the others."""
    names: set[str] = set()
    for path in (cache / _LISTS).glob("*"):
        with suppress(FileNotFoundError, PermissionError), path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                names.update(file.read().split())
            else:
                if file.read():  # An empty one may be about to be locked.
                    path.unlink()
    return names
