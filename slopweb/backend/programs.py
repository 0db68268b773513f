"""Installs PostgreSQL from conda-forge. Run this module to lock its packages for this system.

A system that the lock does not have gets the latest packages of the same major version.
"""

import asyncio
import json
import os
import stat
from pathlib import Path
from typing import Any

from slopweb.errors import SlopwebError
from slopweb.preview.toolchain import Toolchain, fingerprint

VERSION = 17
LOCK = Path(__file__).with_name("postgres.lock")

_CHANNEL = "conda-forge"
_OLDEST_SYSTEM = {"__glibc": "2.28", "__osx": "12", "__unix": "0"}
_SHARED_CACHE = Path("/var/cache/slopweb")


def is_installed(tools: Toolchain) -> bool:
    return _reachable(tools).has(_folder_name())


def folder(tools: Toolchain) -> Path:
    """Returns the folder of PostgreSQL's programs, after installing them if need be. It blocks."""

    def install(prefix: Path) -> None:
        asyncio.run(_install(prefix))

    return _reachable(tools).provide(_folder_name(), "Installing PostgreSQL", install) / "bin"


def _folder_name() -> str:
    return f"postgres-{VERSION}-{fingerprint({LOCK.name: LOCK.read_bytes()})}"


def _reachable(tools: Toolchain) -> Toolchain:
    """Root runs PostgreSQL as `nobody`, who cannot enter a cache that is in root's home."""
    above = (one for one in (tools.cache, *tools.cache.parents) if one.exists())
    if os.geteuid() or all(one.stat().st_mode & stat.S_IXOTH for one in above):
        return tools
    return tools.with_cache(_SHARED_CACHE)


async def _install(prefix: Path) -> None:
    import rattler  # It is large, and needed once.

    channel = rattler.Channel(_CHANNEL).base_url

    def record(file_name: str, build: str, sha256: str, **fields: Any) -> Any:
        package = rattler.PackageRecord(
            build=rattler.BuildString(build), sha256=bytes.fromhex(sha256), **fields
        )
        url = f"{channel}{fields['subdir']}/{file_name}"
        return rattler.RepoDataRecord(package, file_name, url, channel)

    try:
        locked = json.loads(LOCK.read_bytes()).get(str(rattler.Subdir.current()))
        records = [record(**package) for package in locked or await _solve()]
        await rattler.install(
            records, prefix, prefix / "downloads", execute_link_scripts=False, show_progress=False
        )
    except Exception as error:
        raise SlopwebError(
            f"Installing PostgreSQL from {_CHANNEL} failed: {error}\n\n"
            "Check the network and try again, or set SLOPWEB_APPS_DATABASE_URL to a server."
        ) from error


async def _solve() -> list[dict[str, Any]]:
    import rattler

    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _OLDEST_SYSTEM.items()
    ]
    wanted = [f"postgresql={VERSION}", "pgvector"]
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
        for one in sorted(await rattler.solve([_CHANNEL], wanted, virtual_packages=system), key=str)
    ]


if __name__ == "__main__":
    from rattler import Subdir

    systems = json.loads(LOCK.read_bytes()) | {str(Subdir.current()): asyncio.run(_solve())}
    LOCK.write_text(json.dumps(systems, indent=1) + "\n")
