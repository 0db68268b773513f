"""Installs programs from conda-forge, in a process of its own: `-m … LOCK PREFIX SPEC…`.

A lock has each system's packages and their hashes. A system that it lacks gets the latest packages
that fit the specs. `CONDA_CHANNEL_ALIAS` names a mirror, as it does for conda.
"""

import asyncio
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import rattler

_OLDEST_SYSTEM = {"__glibc": "2.28", "__osx": "12", "__unix": "0"}


def write_lock(lock: Path, specs: Sequence[str]) -> None:
    """Locks the latest packages for this system, and keeps those of other systems."""
    systems = _read(lock) | {str(rattler.Subdir.current()): asyncio.run(_solve(specs))}
    lock.write_text(json.dumps(systems, indent=1) + "\n")


async def _install(lock: Path, prefix: Path, specs: Sequence[str]) -> None:
    channel = _channel().base_url

    def record(file_name: str, build: str, sha256: str, **fields: Any) -> Any:
        package = rattler.PackageRecord(
            build=rattler.BuildString(build), sha256=bytes.fromhex(sha256), **fields
        )
        url = f"{channel}{fields['subdir']}/{file_name}"
        return rattler.RepoDataRecord(package, file_name, url, channel)

    locked = _read(lock).get(str(rattler.Subdir.current()))
    records = [record(**package) for package in locked or await _solve(specs)]
    await rattler.install(
        records, prefix, prefix / "downloads", execute_link_scripts=False, show_progress=False
    )


async def _solve(specs: Sequence[str]) -> list[dict[str, Any]]:
    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _OLDEST_SYSTEM.items()
    ]
    return [
        {
            "name": one.name.normalized,
            "version": str(one.version),
            "build": str(one.build),
            "build_number": one.build_number,
            "subdir": str(one.subdir),
            "file_name": one.file_name,
            "sha256": (one.sha256 or b"").hex(),
        }
        for one in sorted(
            await rattler.solve([_channel()], specs, virtual_packages=system), key=str
        )
    ]


def _channel() -> rattler.Channel:
    mirror = os.getenv("CONDA_CHANNEL_ALIAS")
    return rattler.Channel(f"{mirror.rstrip('/')}/conda-forge" if mirror else "conda-forge")


def _read(lock: Path) -> dict[str, Any]:
    return dict(json.loads(lock.read_bytes())) if lock.exists() else {}


def _main(lock: str, prefix: str, *specs: str) -> int:
    try:
        asyncio.run(_install(Path(lock), Path(prefix), specs))
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    # A thread of rattler's can still be in Python, and then aborts an interpreter that shuts down.
    os._exit(_main(*sys.argv[1:]))
