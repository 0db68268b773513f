"""Bun, Node and the JavaScript packages, installed once into the cache folder."""

import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import httpx
from filelock import FileLock

from slopweb.app_files import AppFiles
from slopweb.errors import SlopwebError
from slopweb.preview import cache_records, npm_programs, starter
from slopweb.preview.npm_settings import NpmSettings
from slopweb.processes import ProcessGroup
from slopweb.settings import load_settings

BUN_VERSION = "1.5.0"
NODE_SPECS = ("nodejs=24",)
NODE_LOCK = Path(__file__).with_name("node.lock")
BUNDLER_SOURCE = Path(__file__).with_name("js")

_OLDEST_NODE = 20

Progress = Callable[[str], AbstractContextManager[object]]
"""Shows a description for as long as a slow step lasts."""


class Toolchain:
    """Installs the programs and the packages.

    Every method blocks, and is quick once its folder is cached.
    """

    def __init__(self, cache: Path, progress: Progress = nullcontext) -> None:
        self.cache = cache
        self._progress = progress

    def with_cache(self, cache: Path) -> "Toolchain":
        return Toolchain(cache, self._progress)

    def has(self, name: str) -> bool:
        return (self.cache / name / cache_records.READY).exists()

    def prepare(self) -> None:
        """Installs now what the first build would otherwise wait for."""
        self.bundler()
        self.packages()

    def bun(self) -> Path:
        # Bun's own installer needs GitHub, which closed networks block. Its npm package does not.
        folder = self.from_npm("bun", BUN_VERSION, f"Installing Bun {BUN_VERSION}")
        binaries = sorted(folder.glob("node_modules/@oven/*/bin/bun*"))
        if not binaries:
            raise SlopwebError(f"Bun is missing from {folder}. Delete that folder and retry.")
        return binaries[0]

    def node(self) -> Path:
        """Returns the Node on the PATH if it is recent and has npm beside it, or else our own."""
        if found := _usable_node(os.getenv("PATH", "")):
            return found
        name = f"node-{fingerprint({NODE_LOCK.name: NODE_LOCK.read_bytes()})}"
        doing = "Installing Node.js"
        install = functools.partial(install_from_conda, NODE_LOCK, NODE_SPECS, doing=doing)
        return self.provide(name, doing, install) / "bin" / "node"

    def from_npm(self, name: str, version: str, description: str) -> Path:
        """Returns a folder whose node_modules has a program's package for this system."""
        install = functools.partial(npm_programs.install, name, version, client_for=self.client_for)
        return self.provide(f"{name}-{version}", description, install)

    def registry_of(self, package: str, settings: NpmSettings) -> str:
        return settings.registry_of(package) or _built_in_registry(self.node())

    def client_for(self, package: str) -> httpx.Client:
        settings = NpmSettings.read()
        return settings.client(self.registry_of(package, settings))

    @contextmanager
    def npm_variables(self) -> Iterator[dict[str, str]]:
        """Yields the variables with which a program follows npm's settings."""
        settings = NpmSettings.read()
        with settings.exported() as env:
            yield env | {"NPM_CONFIG_REGISTRY": self.registry_of("", settings)}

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
        cache_records.record(self.cache, name)
        if self.has(name):
            return folder
        try:
            self.cache.mkdir(parents=True, exist_ok=True)
            with self._progress(description), FileLock(self.cache / f"{name}.lock"):
                if not self.has(name):
                    shutil.rmtree(folder, ignore_errors=True)
                    folder.mkdir()
                    fill(folder)
                    (folder / cache_records.READY).touch()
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
            with self.npm_variables() as env:
                run(command, folder, description, env)
            if then:
                run([str(bun), *then], folder, description)

        return self.provide(f"{name}-{fingerprint(sources)}", description, install)


def install_from_conda(lock: Path, specs: Sequence[str], prefix: Path, doing: str) -> None:
    # rattler takes proxies and certificates only from its process's variables.
    command = [sys.executable, "-m", "slopweb.preview.conda", str(lock), str(prefix), *specs]
    with NpmSettings.read().exported() as env:
        run(command, prefix, f"{doing} from conda-forge", env)


def registry() -> str:
    """Returns the npm registry that the user has configured."""
    return Toolchain(load_settings().cache).registry_of("", NpmSettings.read())


class PublicRegistry(NamedTuple):
    url: str
    """npm's built-in one. In a lock, npm takes it for whichever registry it is set up with."""
    other_scopes: frozenset[str]
    """The scopes whose packages come from elsewhere here."""


def public_registry() -> PublicRegistry:
    node = Toolchain(load_settings().cache).node()
    return PublicRegistry(_built_in_registry(node), NpmSettings.read().scopes)


@functools.cache
def _built_in_registry(node: Path) -> str:
    with tempfile.TemporaryDirectory() as empty:
        unset = [f"--{kind}config={empty}/{kind}" for kind in ("user", "global")]
        env = {name: "" for name in os.environ if name.lower() == "npm_config_registry"}
        env["PATH"] = os.pathsep.join([str(node.parent), *os.get_exec_path()])
        command = [str(node.with_name("npm")), "config", "get", "registry", *unset]
        return run(command, Path(empty), "Asking npm", env).strip()


@functools.cache
def _usable_node(path: str) -> Path | None:
    node = shutil.which("node", path=path)
    if node is None or not Path(node).with_name("npm").exists():
        return None
    version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
    major = version.removeprefix("v").partition(".")[0]
    return Path(node).absolute() if major.isdigit() and int(major) >= _OLDEST_NODE else None


def fingerprint(files: Mapping[str, bytes]) -> str:
    listing = sorted(AppFiles.of(files).manifest().items())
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
            f"{doing} failed. Check the network, and the registry and proxy in your .npmrc, "
            f"then try again.\n{output}"
        )
    return done.stdout
