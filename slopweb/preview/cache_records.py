"""Records which of the cache's folders each process uses.

A process lists the names that it uses in one file, which it keeps locked until it ends.
"""

import fcntl
import functools
import os
import secrets
from contextlib import suppress
from pathlib import Path

READY = ".ready"
"""This file is the last that is written to a folder. Its time is that of the latest known use."""
_LISTS = "in-use"


def record(cache: Path, name: str) -> None:
    with suppress(OSError):  # What cannot be written to cannot be pruned either.
        _record(cache, name, os.getpid())


@functools.cache
def _record(cache: Path, name: str, pid: int) -> None:
    os.write(_list_of(cache, pid), f"{name}\n".encode())
    note_use(cache / name)


@functools.cache
def _list_of(cache: Path, pid: int) -> int:
    (cache / _LISTS).mkdir(parents=True, exist_ok=True)
    path = cache / _LISTS / f"{pid}-{secrets.token_hex(4)}"
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    return descriptor


def note_use(folder: Path) -> None:
    with suppress(OSError):
        os.utime(folder / READY)


def names_in_use(cache: Path) -> set[str]:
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
