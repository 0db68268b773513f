"""Installs sets of npm packages into the cache, with their scripts off."""

import asyncio
import json
import os
import re
import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from slopweb.preview import locks, resolving, starter, substitutes, toolchain
from slopweb.preview.dependencies import MANIFEST, Dependencies, of_starter
from slopweb.preview.locks import Lock
from slopweb.preview.specs import EXACT_VERSION, PackageError
from slopweb.preview.toolchain import Toolchain
from slopweb.processes import ProcessGroup

REMARKS = "remarks.json"
"""In a folder of packages: how they differ from what the app's lock asked for."""

_MOST_ROUNDS = 10
_LOCKED = re.compile(r'^ {4}"(.+?)": \["(@?[^@"]+)@([^"]*)"', re.MULTILINE)
_NAMES = re.compile(r"(?:@[^/]+/)?[^/]+")


class Installer:
    """Installs each set of packages once, for all projects to share."""

    def __init__(self, tools: Toolchain, timeout: float = 120) -> None:
        self._tools = tools
        self._timeout = timeout
        self._running: set[subprocess.Popen[str]] = set()
        # A slow registry must not use up the threads that database reads run on.
        self._threads = ThreadPoolExecutor(32, "installer")

    async def resolve(self, others: Dependencies, name: str, version: str) -> str:
        """Returns the exact version that the registry has for a range or a tag."""
        return await asyncio.wrap_future(self._threads.submit(self._resolve, others, name, version))

    async def folder(self, wanted: Dependencies, lock: Lock | None = None) -> Path:
        return await asyncio.wrap_future(self._threads.submit(self._folder, wanted, lock or Lock()))

    async def as_installed(self, wanted: Dependencies, lock: Lock) -> Lock:
        """Returns a lock with the versions that the preview runs, which may be substitutes."""
        folder = await self.folder(wanted, lock)
        installed = locks.read(locks.BUN, await asyncio.to_thread((folder / locks.BUN).read_bytes))
        if lock.packages and not remarks_in(folder):
            return lock
        return Lock(
            {**installed.declared, **lock.declared}, {**lock.packages, **installed.packages}
        )

    async def completed(self, wanted: Dependencies, lock: Lock) -> Lock:
        """Returns a lock for all these packages, which keeps what it can of the one given."""
        return await asyncio.wrap_future(self._threads.submit(self._completed, wanted, lock))

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in list(self._running):
            process.kill()

    def _resolve(self, others: Dependencies, name: str, version: str) -> str:
        with TemporaryDirectory() as scratch:
            return self._lock(Path(scratch), {**others, name: version or "latest"}, Lock())[name]

    def _folder(self, wanted: Dependencies, whole: Lock) -> Path:
        lock = whole.for_only(wanted)
        if wanted == of_starter() and not lock.packages:
            return self._tools.packages()
        name = f"packages-{_key(wanted, lock)}"
        install = partial(self._install, wanted, lock, whole.declared)
        return self._tools.provide(name, "Installing the app's packages", install)

    def _completed(self, wanted: Dependencies, whole: Lock) -> Lock:
        lock = whole.for_only(wanted)
        folder = self._tools.provide(
            f"lock-{_key(wanted, lock)}",
            "Locking the app's packages",
            lambda folder: self._lock(folder, wanted, lock),
        )
        return locks.read(locks.BUN, (folder / locks.BUN).read_bytes())

    def _install(
        self, wanted: Dependencies, lock: Lock, ranges: Dependencies, folder: Path
    ) -> None:
        remarks = []
        for _ in range(_MOST_ROUNDS):
            self._lock(folder, wanted, lock)
            try:
                self._bun(folder, "install", "--frozen-lockfile", "--linker=hoisted")
                break
            except _FailedError as failure:
                if not (gone := substitutes.gone(lock, failure.output)):
                    raise
            for place in gone:
                ask = partial(self._ask_registry, folder)
                wanted, lock, remark = substitutes.with_nearest(wanted, lock, place, ranges, ask)
                remarks.append(remark)
        else:
            raise PackageError("Too many of the lock file's versions are gone. Delete that file.")
        (folder / REMARKS).write_text(json.dumps(list(dict.fromkeys(remarks))))

    def _ask_registry(self, folder: Path, spec: str, field: str) -> Any:
        with suppress(ValueError, _FailedError):
            return json.loads(self._bun(folder, "info", spec, field, "--json"))
        return None

    def _lock(self, folder: Path, wanted: Dependencies, lock: Lock) -> dict[str, str]:
        """Resolves what the lock lacks, or else the starter's, and checks each version's source."""
        manifest = json.dumps({"dependencies": wanted}).encode()
        known = lock.as_buns() if lock.packages else starter.LOCK.read_bytes()
        toolchain.write_files(folder, {MANIFEST: manifest, locks.BUN: known})
        with resolving.filtering_registry(self._tools) as ours, TemporaryDirectory() as home:
            # In an empty home, Bun knows of no other registry, and of no credentials.
            env = {"NPM_CONFIG_REGISTRY": ours, "HOME": home}
            output = self._run(folder, env, "install", "--lockfile-only")
        if "Ignoring lockfile" in output:
            raise PackageError("The lock file contradicts itself. Delete it, or make it anew.")
        # Without an address, a package comes from the registry that is set up for its name.
        text = re.sub(f'"{re.escape(ours)}[^"]*"', '""', (folder / locks.BUN).read_text("utf-8"))
        (folder / locks.BUN).write_text(text, encoding="utf-8")
        locked = _LOCKED.findall(text)
        for place, name, version in locked:
            if name == resolving.REFUSED or not EXACT_VERSION.fullmatch(version):
                needed = _NAMES.findall(place)[-1]
                raise PackageError(f"It needs {needed}, which is not from the npm registry.")
        return {place: version for place, _, version in locked}

    def _bun(self, folder: Path, command: str, *options: str) -> str:
        with self._tools.npm_variables() as env:
            return self._run(folder, {**os.environ, **env}, command, *options)

    def _run(self, folder: Path, env: Mapping[str, str], command: str, *options: str) -> str:
        with (
            ProcessGroup() as group,
            subprocess.Popen(
                [self._tools.bun(), command, "--ignore-scripts", "--no-progress", *options],
                cwd=folder,
                # With nothing on its PATH, Bun cannot run git.
                env={**env, "PATH": str(folder), "NO_COLOR": "1"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                process_group=group.id,
            ) as process,
        ):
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
            raise _FailedError(output)
        return output


class _FailedError(PackageError):
    def __init__(self, output: str) -> None:
        super().__init__(_explained(output))
        self.output = output


def remarks_in(folder: Path) -> list[str]:
    return list(json.loads((folder / REMARKS).read_bytes())) if (folder / REMARKS).exists() else []


def _key(wanted: Dependencies, lock: Lock) -> str:
    named = {name: version.encode() for name, version in wanted.items()}
    return toolchain.fingerprint(named | ({"": lock.as_buns()} if lock.packages else {}))


def _explained(output: str) -> str:
    if missing := re.search(r"((?:@[\w.-]+(?:/|%2[fF]))?[\w.-]+)(?<!\.tgz) - 40[34]", output):
        return f"The npm registry has no package {re.sub('%2[fF]', '/', missing[1])}."
    errors = re.findall(r"^error: (.*)", output, re.MULTILINE) or output.split("\n")[-3:]
    return f"The install failed: {re.sub(r'[a-z]+://[^ ]+', 'the registry', ' '.join(errors[:2]))}"
