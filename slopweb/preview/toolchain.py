"""One pinned Bun and the JavaScript packages, installed once into the cache folder."""

import functools
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from slopweb.errors import SlopwebError
from slopweb.preview import starter
from slopweb.processes import ProcessGroup

BUN_VERSION = "1.5.0"
BUNDLER_SOURCE = Path(__file__).with_name("js")

_READY = ".ready"

Progress = Callable[[str], AbstractContextManager[object]]
"""Shows a description for as long as a slow step lasts."""


class Toolchain:
    """Installs Bun and the packages.

    Every method blocks, and is quick once its folder is cached.
    """

    def __init__(self, cache: Path, progress: Progress = nullcontext) -> None:
        self.cache = cache
        self._progress = progress

    def with_cache(self, cache: Path) -> "Toolchain":
        return Toolchain(cache, self._progress)

    def has(self, name: str) -> bool:
        return (self.cache / name / _READY).exists()

    def prepare(self) -> None:
        """Installs now what the first build would otherwise wait for."""
        self.bundler()
        self.packages()

    def bun(self) -> Path:
        # Bun's own installer needs GitHub, which closed networks block. Its npm package does not.
        folder = self.from_npm("bun", BUN_VERSION, f"Installing Bun {BUN_VERSION}")
        binaries = sorted(folder.glob("node_modules/@oven/*/bin/bun*"))
        if not binaries:
            raise SlopwebError(f"npm installed no Bun for this system. Delete {folder} and retry.")
        return binaries[0]

    def from_npm(self, name: str, version: str, description: str) -> Path:
        """Returns a folder in which npm has installed a program's package."""

        def install(folder: Path) -> None:
            command = [_npm(), "install", "--prefix", ".", "--ignore-scripts", f"{name}@{version}"]
            run(command, folder, description)

        return self.provide(f"{name}-{version}", description, install)

    def bundler(self) -> Path:
        """Returns the folder that the bundler runs from."""
        return self.with_packages("bundler", "Installing the bundler", read_files(BUNDLER_SOURCE))

    def packages(self) -> Path:
        """Returns the folder with the packages that apps import."""
        sources = {
            "package.json": starter.runtime_manifest(),
            "bun.lock": starter.LOCK.read_bytes(),
        }
        return self.with_packages("packages", "Installing the packages that apps use", sources)

    def provide(self, name: str, description: str, fill: Callable[[Path], object]) -> Path:
        """Returns the cache's folder `name`, which `fill` fills exactly once across processes."""
        folder = self.cache / name
        if self.has(name):
            return folder
        try:
            self.cache.mkdir(parents=True, exist_ok=True)
            with self._progress(description), FileLock(self.cache / f"{name}.lock"):
                if not self.has(name):
                    shutil.rmtree(folder, ignore_errors=True)
                    folder.mkdir()
                    fill(folder)
                    (folder / _READY).touch()
        except OSError as error:
            raise SlopwebError(
                f"{description} failed: {error}. Mend that, or set SLOPWEB_CACHE to another folder."
            ) from error
        return folder

    def with_packages(
        self, name: str, description: str, sources: Mapping[str, bytes], then: Sequence[str] = ()
    ) -> Path:
        """Returns a folder with `sources` and their locked packages. `then` is run there by Bun."""
        bun = self.bun()

        def install(folder: Path) -> None:
            write_files(folder, sources)
            command = [str(bun), "install", "--frozen-lockfile", "--ignore-scripts"]
            run(command, folder, description, {"NPM_CONFIG_REGISTRY": registry()})
            if then:
                run([str(bun), *then], folder, description)

        return self.provide(f"{name}-{fingerprint(sources)}", description, install)


@functools.cache
def registry() -> str:
    """Returns the npm registry that the user has configured."""
    return run([_npm(), "config", "get", "registry"], Path.home(), "Asking npm").strip()


class PublicRegistry(NamedTuple):
    url: str
    """npm's built-in one. In a lock, npm takes it for whichever registry it is set up with."""
    other_scopes: frozenset[str]
    """The scopes whose packages come from elsewhere here."""


@functools.cache
def public_registry() -> PublicRegistry:
    settings = json.loads(run([_npm(), "config", "list", "--json"], Path.home(), "Asking npm"))
    scopes = frozenset(name.partition(":")[0] for name in settings if name.endswith(":registry"))
    with tempfile.TemporaryDirectory() as empty:
        unset = [f"--{kind}config={empty}/{kind}" for kind in ("user", "global")]
        ignored = {name: "" for name in os.environ if name.lower() == "npm_config_registry"}
        url = run([_npm(), "config", "get", "registry", *unset], Path(empty), "Asking npm", ignored)
    return PublicRegistry(url.strip(), scopes)


def fingerprint(files: Mapping[str, bytes]) -> str:
    listing = sorted((name, hashlib.sha256(data).hexdigest()) for name, data in files.items())
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()[:16]


def read_files(folder: Path) -> dict[str, bytes]:
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def run(command: Sequence[str], cwd: Path, doing: str, env: Mapping[str, str] | None = None) -> str:
    with ProcessGroup() as group:
        done = subprocess.run(
            command,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            process_group=group.id,
        )
    if done.returncode:
        output = "\n".join((done.stdout + done.stderr).strip().splitlines()[-15:])
        raise SlopwebError(
            f"{doing} failed. Check that npm can reach its registry (npm ping), then try again."
            f"\n{output}"
        )
    return done.stdout


def _npm() -> str:
    if npm := shutil.which("npm"):
        return npm
    raise SlopwebError("npm was not found. Install Node.js 20 or newer, then try again.")
