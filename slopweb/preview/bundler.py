"""Builds apps in the one bundler process that serves every project."""

import asyncio
import json
from asyncio.subprocess import Process
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from slopweb.errors import SlopwebError
from slopweb.preview import cache, dependencies, environment
from slopweb.preview.bundle import BuildError, Bundle
from slopweb.preview.dependencies import PackageError
from slopweb.preview.installer import Installer
from slopweb.preview.toolchain import Toolchain, fingerprint
from slopweb.processes import Command, Supervisor

Built = Bundle | list[BuildError]


class Bundler:
    """Builds one app at a time. A process that dies or hangs is replaced for the next build."""

    def __init__(
        self,
        toolchain: Toolchain,
        timeout: float = 60,
        install_timeout: float = 120,
        supervisor: Supervisor | None = None,
    ) -> None:
        self._child = (supervisor or Supervisor()).child("bundler", self._command)
        self._toolchain = toolchain
        self.timeout = timeout
        self.installer = Installer(toolchain, install_timeout)
        self.cache = cache.BundleCache()
        self._turn_taking = asyncio.Lock()
        self._builds: set[asyncio.Task[Built]] = set()

    @property
    def process(self) -> Process | None:
        return self._child.process

    async def build(
        self, files: Mapping[str, bytes], *, production: bool = False, also: Sequence[str] = ()
    ) -> Built:
        """Builds an app. `also` names packages to bundle even if the app does not import them."""
        # A caller that is cancelled must not leave its reply in the pipe for the next one.
        build = asyncio.create_task(self._bundle(dict(files), production, also))
        self._builds.add(build)
        build.add_done_callback(self._builds.discard)
        return await asyncio.shield(build)

    async def close(self) -> None:
        self.installer.close()
        for build in self._builds:
            build.cancel()
        await asyncio.gather(*self._builds, return_exceptions=True)
        await self._child.stop()

    async def _bundle(
        self, files: Mapping[str, bytes], production: bool, also: Sequence[str]
    ) -> Built:
        try:
            manifest = dependencies.Manifest(files)
            wanted = await asyncio.to_thread(manifest.needed, files)
            packages = await self.installer.folder(wanted)
        except PackageError as error:
            return [BuildError(str(error), dependencies.MANIFEST, error.line)]
        texts = {path: _text(content) for path, content in files.items()}
        # Published files are named by their content, which the bundler lacks for a binary one.
        digests = {path: fingerprint({path: files[path]}) for path in files} if production else None
        order = {
            "files": texts,
            "packages": str(packages),
            "digests": digests,
            "env": environment.variables(files, "production" if production else "development"),
            # The starter's are sure to bundle, and soon imported. Others may be tools for Node.
            "prebundled": [*(wanted.keys() & dependencies.of_starter().keys()), *also],
            "usesTailwind3": manifest.uses_tailwind_3,
        }
        request = json.dumps(order).encode()
        async with self._turn_taking:
            try:
                reply = await self._ask(request) or await self._ask(request)
            except TimeoutError:
                await self._child.stop()
                return [BuildError(f"The build did not finish within {self.timeout:g} seconds.")]
            except OSError as error:
                raise SlopwebError(
                    f"The bundler does not start: {error}.\n\n"
                    f"Delete {self._toolchain.cache}, then start slopweb again."
                ) from error
        if reply is None:
            raise SlopwebError("The bundler keeps crashing. Run `slopweb doctor` to find out why.")
        if reply["errors"]:
            return [BuildError(**error) for error in reply["errors"]]
        public = {p.removeprefix("public"): c for p, c in files.items() if p.startswith("public/")}
        bundle = Bundle(
            public
            | {url: files[path] for url, path in reply["appFiles"].items()}
            | {url: Path(path) for url, path in reply["packageFiles"].items()}
            | {url: text.encode() for url, text in reply["generated"].items()}
        )
        if not production:
            self.cache.keep(await asyncio.to_thread(cache.digests, files), bundle)
        return bundle

    async def _ask(self, request: bytes) -> dict[str, Any] | None:
        """Sends the bundler a request, and returns its reply, or None if it died."""
        return await self._child.ask(request, self.timeout)

    async def _command(self) -> Command:
        tools = self._toolchain
        bun, folder = await asyncio.to_thread(lambda: (tools.bun(), tools.bundler()))
        return Command([bun, "--no-install", "main.js"], folder)


def _text(content: bytes) -> str | None:
    """Decodes a text file. Returns None for a binary one, as the bundler needs only its name."""
    return None if b"\0" in content else content.decode("utf-8-sig", "replace")
