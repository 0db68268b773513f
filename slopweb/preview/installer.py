"""Installs sets of npm packages into the cache, with their scripts off."""

import asyncio
import json
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from slopweb.preview import starter, toolchain
from slopweb.preview.dependencies import (
    EXACT_VERSION,
    MANIFEST,
    Dependencies,
    PackageError,
    of_starter,
)
from slopweb.preview.toolchain import Toolchain
from slopweb.processes import ProcessGroup

_LOCKED = re.compile(r'^ {4}"(.+?)": \["(@?[^@"]+)@([^"]*)"', re.MULTILINE)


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
        if wanted == of_starter():
            return self._tools.packages()

        def install(folder: Path) -> None:
            self._lock(folder, wanted)
            self._bun(folder, "--frozen-lockfile")

        key = toolchain.fingerprint({name: version.encode() for name, version in wanted.items()})
        return self._tools.provide(f"packages-{key}", "Installing the app's packages", install)

    def _lock(self, folder: Path, wanted: Dependencies) -> dict[str, str]:
        """Resolves every version, starting from the starter's, and checks each one's source."""
        manifest = json.dumps({"dependencies": wanted}).encode()
        toolchain.write_files(folder, {MANIFEST: manifest, "bun.lock": starter.LOCK.read_bytes()})
        self._bun(folder, "--lockfile-only")
        locked = _LOCKED.findall((folder / "bun.lock").read_text(encoding="utf-8"))
        for _, name, version in locked:
            if not EXACT_VERSION.fullmatch(version):
                raise PackageError(f"It needs {name}, which is not from the npm registry.")
        return {place: version for place, _, version in locked}

    def _bun(self, folder: Path, option: str) -> None:
        # With nothing on its PATH, Bun cannot run git for a package that asks it to.
        env = {**os.environ, "NPM_CONFIG_REGISTRY": toolchain.registry(), "PATH": str(folder)}
        with (
            ProcessGroup() as group,
            subprocess.Popen(
                [self._tools.bun(), "install", "--ignore-scripts", "--no-progress", option],
                cwd=folder,
                env={**env, "NO_COLOR": "1"},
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
            raise PackageError(_explained(output))


def _explained(output: str) -> str:
    if missing := re.search(r"((?:@[\w.-]+(?:/|%2[fF]))?[\w.-]+)(?<!\.tgz) - 40[34]", output):
        return f"The npm registry has no package {re.sub('%2[fF]', '/', missing[1])}."
    errors = re.findall(r"^error: (.*)", output, re.MULTILINE) or output.split("\n")[-3:]
    return f"The install failed: {re.sub(r'[a-z]+://[^ ]+', 'the registry', ' '.join(errors[:2]))}"
