"""The packages that an app's package.json asks for: registry packages only, and never run."""

import asyncio
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from slopweb.errors import SlopwebError
from slopweb.preview import starter, toolchain
from slopweb.preview.toolchain import Toolchain

MANIFEST = "package.json"
MAX_DEPENDENCIES = 200

Dependencies = Mapping[str, str]
"""Each package's name and version."""

_NAME = r"(?:@[a-z0-9][\w.-]*/)?[A-Za-z0-9][\w.-]*"
_BOUND = r"(?:[~^]|[<>]?=?) ?v?(?:\d+|[x*])(?:\.(?:\d+|[x*])){0,2}(?:[-+][\w.+-]+)?"
_VERSION = rf"(?:{_BOUND}(?:(?: \|\| | - | ){_BOUND})*|[a-z][a-z0-9-]*)"
"""A range or a tag. Neither can hold what a URL, a git address or a path needs."""
_SPEC = re.compile(rf"({_NAME})(?:@({_VERSION}))?(?<!\.tgz)(?<!\.tar)(?<!\.gz)", re.ASCII)
_LOCKED = re.compile(r'^ {4}"(.+?)": \["(@?[^@"]+)@([^"]*)"', re.MULTILINE)
_EXACT = re.compile(r"\d+\.\d+\.\d+[\w.+-]*", re.ASCII)
_APP_CODE = re.compile(
    r"src/(?!.*\b(tests?|spec|stories|__tests__|setupTests|d)\b[./]).*\.([jt]sx?|css)"
)
_IMPORTED = re.compile(rf"""\b(?:from|import)\s*\(?["']({_NAME})""".encode())
_OURS = {"tailwindcss", "vite"}
"""The bundler stands in for these."""


class PackageError(SlopwebError):
    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line
        """In package.json."""


def parse_spec(spec: str) -> tuple[str, str]:
    """The name and the version, which may be empty, of "name" or "name@version"."""
    found = _SPEC.fullmatch(spec.strip()) if len(spec) < 260 else None
    if found is None:
        raise PackageError(
            f"{spec[:100]!r} is not a package of the npm registry. Give a name, or name@version. "
            "URLs, git addresses, paths and aliases are refused."
        )
    return found[1], found[2] or ""


def read(files: Mapping[str, bytes]) -> dict[str, str]:
    """An app without a package.json has the starter's packages."""
    text = _manifest(files)
    try:
        manifest = json.loads(text)
    except (ValueError, RecursionError) as error:
        message, line = getattr(error, "msg", "Too deep"), getattr(error, "lineno", 1)
        raise PackageError(f"{MANIFEST} is not valid JSON: {message}.", line) from None
    wanted = manifest.get("dependencies") if isinstance(manifest, dict) else None
    if not isinstance(wanted, dict) or not 0 < len(wanted) <= MAX_DEPENDENCIES:
        raise PackageError(f'{MANIFEST} needs "dependencies", of 1 to {MAX_DEPENDENCIES} packages.')
    for name, version in wanted.items():
        try:
            if parse_spec(f"{name}@{version}") != (name, version):
                raise PackageError(f"{name!r} needs a version, as a string.")
        except PackageError as error:
            line = text[: max(0, text.find(json.dumps(name)))].count("\n") + 1
            raise PackageError(str(error), line) from None
    return wanted


def needed(files: Mapping[str, bytes]) -> dict[str, str]:
    """What to install: also any `devDependencies` that the app imports, and as they are locked."""
    wanted, tools = read(files), _section(_manifest(files), "devDependencies")
    code = b"".join(data for path, data in files.items() if _APP_CODE.fullmatch(path))
    for name in {found.decode() for found in _IMPORTED.findall(code)} & tools.keys() - _OURS:
        if _SPEC.fullmatch(f"{name}@{tools[name]}"):
            wanted.setdefault(name, tools[name])

    locked = _section(files.get("package-lock.json", b"{}"), "packages")
    root = locked.get("", {})
    for name, version in wanted.items():
        with suppress(AttributeError, LookupError, TypeError):
            declared = root.get("devDependencies", {}) | root["dependencies"]
            exact = locked[f"node_modules/{name}"]["version"]
            # A lock file that another tool has left behind says nothing of a changed range.
            if declared[name] == version and _EXACT.fullmatch(exact):
                wanted[name] = exact
    return wanted


def uses_tailwind_3(files: Mapping[str, bytes]) -> bool:
    declared = _section(_manifest(files), "devDependencies") | read(files)
    return bool(re.match(r"\D*[123]\b", str(declared.get("tailwindcss"))))


def _section(document: str | bytes, name: str) -> dict[str, Any]:
    try:
        return dict(json.loads(document)[name])
    except (ValueError, LookupError, TypeError, RecursionError):
        return {}


def with_dependency(files: Mapping[str, bytes], name: str, version: str) -> bytes:
    manifest = json.loads(_manifest(files))
    manifest["dependencies"] = dict(sorted({**read(files), name: version}.items()))
    return f"{json.dumps(manifest, indent=2, ensure_ascii=False)}\n".encode(errors="replace")


def _manifest(files: Mapping[str, bytes]) -> str:
    return files.get(MANIFEST, starter.files()[MANIFEST]).decode("utf-8-sig", "replace")


class Installer:
    """Each set of packages is installed once, for every project."""

    def __init__(self, tools: Toolchain, timeout: float = 120) -> None:
        self._tools = tools
        self._timeout = timeout
        self._running: set[subprocess.Popen[str]] = set()
        # A slow registry must not use up the threads that database reads run on.
        self._threads = ThreadPoolExecutor(32, "installer")

    async def resolve(self, others: Dependencies, name: str, version: str) -> str:
        """The exact version that the registry has for a range or a tag."""
        return await asyncio.wrap_future(self._threads.submit(self._resolve, others, name, version))

    async def folder(self, wanted: Dependencies) -> Path:
        return await asyncio.wrap_future(self._threads.submit(self._folder, wanted))

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in list(self._running):
            process.kill()

    def _resolve(self, others: Dependencies, name: str, version: str) -> str:
        with tempfile.TemporaryDirectory() as scratch:
            return self._lock(Path(scratch), {**others, name: version or "latest"})[name]

    def _folder(self, wanted: Dependencies) -> Path:
        if wanted == read({}):
            return self._tools.packages()

        def install(folder: Path) -> None:
            self._lock(folder, wanted)
            self._bun(folder, "--frozen-lockfile")

        key = toolchain.fingerprint({name: version.encode() for name, version in wanted.items()})
        return self._tools.provide(f"packages-{key}", "Installing the app's packages", install)

    def _lock(self, folder: Path, wanted: Dependencies) -> dict[str, str]:
        """Choose every version, beginning from the starter's, and check where each comes from."""
        manifest = json.dumps({"dependencies": wanted}).encode()
        toolchain.write_files(folder, {MANIFEST: manifest, "bun.lock": starter.LOCK.read_bytes()})
        self._bun(folder, "--lockfile-only")
        locked = _LOCKED.findall((folder / "bun.lock").read_text(encoding="utf-8"))
        for _, name, version in locked:
            if not _EXACT.fullmatch(version):
                raise PackageError(f"It needs {name}, which is not from the npm registry.")
        return {place: version for place, _, version in locked}

    def _bun(self, folder: Path, option: str) -> None:
        # With nothing on its PATH, Bun cannot run git for a package that asks it to.
        env = {**os.environ, "NPM_CONFIG_REGISTRY": toolchain.registry(), "PATH": str(folder)}
        with subprocess.Popen(
            [self._tools.bun(), "install", "--ignore-scripts", "--no-progress", option],
            cwd=folder,
            env={**env, "NO_COLOR": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process:
            self._running.add(process)
            try:
                output = process.communicate(timeout=self._timeout)[0]
            except subprocess.TimeoutExpired:
                process.kill()
                raise PackageError(
                    f"The install timed out after {self._timeout:g} seconds. Try again later."
                ) from None
            finally:
                self._running.discard(process)
        if process.returncode:
            raise PackageError(_explained(output))


def _explained(output: str) -> str:
    if missing := re.search(r"((?:@[\w.-]+(?:/|%2[fF]))?[\w.-]+)(?<!\.tgz) - 40[34]", output):
        return f"The npm registry has no package {re.sub('%2[fF]', '/', missing[1])}."
    errors = re.findall(r"^error: (.*)", output, re.MULTILINE) or output.split("\n")[-3:]
    return f"The install failed: {re.sub(r'[a-z]+://[^ ]+', 'the registry', ' '.join(errors[:2]))}"
