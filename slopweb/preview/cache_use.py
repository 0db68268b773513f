"""Finds the cache's folders that no process uses, and removes them."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from slopweb.preview.cache_records import READY, names_in_use, note_use
from slopweb.preview.installer import REMARKS

PACKAGE_SETS, INTERFACE_BUILDS = "package_sets", "interface_builds"
_OF_A_RELEASE = ("ui", "bundler", "backend", "checks", "packages")


def kind_of(folder: Path) -> str:
    prefix = folder.name.partition("-")[0]
    return {"ui": INTERFACE_BUILDS, "packages": PACKAGE_SETS, "lock": PACKAGE_SETS}.get(prefix, "")


def unused(cache: Path, seconds: float) -> Iterator[Path]:
    """Yields the folders that no process has used for so long. Downloaded programs always stay.

    So does the latest of what a start needs, however long slopweb has been off.
    """
    for name in names_in_use(cache):
        note_use(cache / name)
    used_at = {ready.parent: ready.stat().st_mtime for ready in cache.glob(f"*-*/{READY}")}
    seen = set()
    for folder in sorted(used_at, key=used_at.__getitem__, reverse=True):
        prefix = folder.name.partition("-")[0]
        is_of_an_app = prefix == "lock" or (folder / REMARKS).exists()
        is_replaced = prefix in _OF_A_RELEASE and prefix in seen
        seen |= set() if is_of_an_app else {prefix}
        is_old = used_at[folder] <= time.time() - seconds
        if (is_of_an_app or is_replaced) and is_old and folder.name not in names_in_use(cache):
            yield folder


def remove(folder: Path) -> bool:
    """Removes a folder, unless a process has begun to use it. Returns whether it did.

    A process lists a name before it looks for the marker, and this takes the marker away before it
    reads the lists. So one of the two sees the other.
    """
    with suppress(Timeout, FileNotFoundError), FileLock(f"{folder}.lock", timeout=0):
        (folder / READY).unlink()
        if folder.name not in names_in_use(folder.parent):
            shutil.rmtree(folder)
            return True
        (folder / READY).touch()
    return False
