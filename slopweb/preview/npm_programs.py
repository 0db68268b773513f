"""Downloads programs, such as Bun, from the packages that their makers publish on npm."""

import base64
import hashlib
import json
import platform
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

import httpx

from slopweb.errors import SlopwebError

LOCK = Path(__file__).with_name("programs.lock")
"""For each `name@version` and system: the package that has the program, and its hash."""

ClientFor = Callable[[str], httpx.Client]
"""Returns a client for the registry that has a package."""

_CPUS = {"x86_64": "x64", "aarch64": "arm64"}


def install(name: str, version: str, folder: Path, client_for: ClientFor) -> None:
    """Downloads this system's package, checks its hash, and unpacks it where npm would."""
    pinned = json.loads(LOCK.read_bytes())[f"{name}@{version}"].get(_system())
    if pinned is None:
        raise SlopwebError(f"There is no {name} {version} for this system, {_system()}.")
    package = pinned["package"]
    with tempfile.TemporaryFile(dir=folder) as download:
        with client_for(package) as client:
            _download(client, f"{package}/-/{package.rpartition('/')[2]}-{version}.tgz", download)
        download.seek(0)
        digest = base64.b64encode(hashlib.file_digest(download, "sha512").digest()).decode()
        if f"sha512-{digest}" != pinned["integrity"]:
            raise SlopwebError(
                f"The registry's {package} {version} is not the one that slopweb has pinned. "
                "Check the registry in your .npmrc."
            )
        download.seek(0)
        _unpack(download, folder / "node_modules" / package)


def write_lock(programs: Iterable[tuple[str, str]], client_for: ClientFor) -> None:
    def manifest(name: str, version: str) -> Any:
        with client_for(name) as client:
            return client.get(name.replace("/", "%2f")).json()["versions"][version]

    def builds(name: str, version: str) -> dict[str, dict[str, str]]:
        listed = sorted(manifest(name, version)["optionalDependencies"])
        return {
            f"{one['os'][0]}-{one['cpu'][0]}{'-musl' * package.endswith('musl')}": {
                "package": package,
                "integrity": one["dist"]["integrity"],
            }
            for package in listed
            if ("linux" in package or "darwin" in package) and "android" not in package
            for one in [manifest(package, version)]
        }

    locked = {f"{name}@{version}": builds(name, version) for name, version in programs}
    LOCK.write_text(json.dumps(locked, indent=1) + "\n")


def _system() -> str:
    is_musl = sys.platform == "linux" and platform.libc_ver()[0] != "glibc"
    cpu = _CPUS.get(platform.machine(), platform.machine())
    return f"{sys.platform}-{cpu}{'-musl' * is_musl}"


def _download(client: httpx.Client, path: str, file: IO[bytes]) -> None:
    try:
        with client.stream("GET", path) as reply:
            if reply.is_success:
                return file.writelines(reply.iter_bytes())
        cause = f"it answered with status {reply.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = str(error) or "it did not answer"
    raise SlopwebError(
        f"Downloading {path.partition('/-/')[0]} from {client.base_url.host} failed: {cause}. "
        "Check the network, and the registry and proxy in your .npmrc, then try again."
    )


def _unpack(download: IO[bytes], folder: Path) -> None:
    with tarfile.open(fileobj=download, mode="r|gz") as archive:
        for member in archive:
            if content := archive.extractfile(member):
                path = folder / member.name.partition("/")[2]
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    shutil.copyfileobj(content, file)
                path.chmod(0o755)
