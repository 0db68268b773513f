"""Installs PostgreSQL from conda-forge. Run this module to lock its packages for this system.

A system that the lock does not have gets the latest packages of the same major version.
"""

import os
import stat
from pathlib import Path

from slopweb.errors import SlopwebError
from slopweb.preview.toolchain import Toolchain, fingerprint, install_from_conda

VERSION = 17
LOCK = Path(__file__).with_name("postgres.lock")

_SPECS = (f"postgresql={VERSION}", "pgvector")
_SHARED_CACHE = Path("/var/cache/slopweb")


def is_installed(tools: Toolchain) -> bool:
    return _reachable(tools).has(_folder_name())


def folder(tools: Toolchain) -> Path:
    """Returns the folder of PostgreSQL's programs, after installing them if need be. It blocks."""

    def install(prefix: Path) -> None:
        try:
            install_from_conda(LOCK, _SPECS, prefix, "Installing PostgreSQL")
        except SlopwebError as error:
            advice = "SLOPWEB_APPS_DATABASE_URL can name a server instead."
            raise SlopwebError(f"{error}\n\n{advice}") from error

    return _reachable(tools).provide(_folder_name(), "Installing PostgreSQL", install) / "bin"


def _folder_name() -> str:
    return f"postgres-{VERSION}-{fingerprint({LOCK.name: LOCK.read_bytes()})}"


def _reachable(tools: Toolchain) -> Toolchain:
    """Root runs PostgreSQL as `nobody`, who cannot enter a cache that is in root's home."""
    above = (one for one in (tools.cache, *tools.cache.parents) if one.exists())
    if os.geteuid() or all(one.stat().st_mode & stat.S_IXOTH for one in above):
        return tools
    return tools.with_cache(_SHARED_CACHE)


if __name__ == "__main__":
    from slopweb.preview import conda

    conda.write_lock(LOCK, _SPECS)
