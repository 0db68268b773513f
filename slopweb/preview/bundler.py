"""Supervises the one bundler process that serves every project."""

import asyncio
import json
import os
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from slopweb.errors import SlopwebError
from slopweb.preview import dependencies, environment, recent
from slopweb.preview.bundle import BuildError, Bundle
from slopweb.preview.dependencies import Installer, PackageError
from slopweb.preview.toolchain import Toolchain, fingerprint

_LONGEST_REPLY = 256 * 2**20

Built = Bundle | list[BuildError]


class Bundler:
    """Builds one app at a time. A process that dies or hangs is replaced for the next build."""

    def __init__(
        self, toolchain: Toolchain, timeout: float = 60, install_timeout: float = 120
    ) -> None:
        self.process: Process | None = None
        self._toolchain = toolchain
        self.timeout = timeout
        self.installer = Installer(toolchain, install_timeout)
        self.recent = recent.Recent()
        self._turn_taking = asyncio.Lock()
        self._builds: set[asyncio.Task[Built]] = set()

    async def build(
        self, files: Mapping[str, bytes], *, production: bool = False, also: Sequence[str] = ()
    ) -> Built:
        """`also` names packages to bundle even if the app does not import them."""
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
        await self._kill()

    async def _bundle(
        self, files: Mapping[str, bytes], production: bool, also: Sequence[str]
    ) -> Built:
        try:
            wanted = await asyncio.to_thread(dependencies.needed, files)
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
            "prebundled": [*(wanted.keys() & dependencies.read({}).keys()), *also],
            "usesTailwind3": dependencies.uses_tailwind_3(files),
        }
        request = json.dumps(order).encode()
        async with self._turn_taking:
            try:
                reply = await self._ask(request) or await self._ask(request)
            except TimeoutError:
                await self._kill()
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
            self.recent.keep(await asyncio.to_thread(recent.digests, files), bundle)
        return bundle

    async def _ask(self, request: bytes) -> dict[str, Any] | None:
        """The bundler's reply, or None if it died."""
        process = self.process = self.process or await self._start()
        assert process.stdin is not None
        assert process.stdout is not None
        async with asyncio.timeout(self.timeout):
            try:
                process.stdin.write(request + b"\n")
                await process.stdin.drain()
                line = await process.stdout.readline()
            except ConnectionError:
                line = b""
        if not line.endswith(b"\n"):
            await self._kill()
            return None
        return dict(json.loads(line))

    async def _start(self) -> Process:
        tools = self._toolchain
        bun, folder = await asyncio.to_thread(lambda: (tools.bun(), tools.bundler()))
        return await asyncio.create_subprocess_exec(
            *(bun, "--no-install", "main.js"),
            cwd=folder,
            env={name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ},
            stdin=PIPE,
            stdout=PIPE,
            limit=_LONGEST_REPLY,
            # Ctrl-C is for slopweb, which needs a last build. The bundler ends with its input.
            start_new_session=True,
        )

    async def _kill(self) -> None:
        process, self.process = self.process, None
        if process and process.returncode is None:
            process.kill()
            await process.wait()


def _text(content: bytes) -> str | None:
    """The bundler needs only the name of a binary file."""
    return None if b"\0" in content else content.decode("utf-8-sig", "replace")
