"""Builds apps in the bundler's processes, which serve every project."""

import asyncio
import hashlib
import json
import time
from asyncio.subprocess import Process
from collections import ChainMap
from collections.abc import Coroutine, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakValueDictionary

from cachetools import LRUCache, TTLCache

from slopweb import fairness
from slopweb.app_files import AppFiles, Content
from slopweb.errors import SlopwebError
from slopweb.preview import build_pool, cache, dependencies, environment, functions
from slopweb.preview.bundle import BuildError, Bundle
from slopweb.preview.dependencies import PackageError
from slopweb.preview.functions import Script, Scripts
from slopweb.preview.installer import Installer, remarks_in
from slopweb.preview.program import Module, Program
from slopweb.preview.toolchain import Toolchain
from slopweb.processes import Supervisor, TooMuchMemoryError
from slopweb.shielding import shield
from slopweb.supabase_layout import has_backend

MAX_SCRIPT_BYTES = 10_000_000
SLOW = 1.0
"""Seconds after which a build gets its process to itself, and other projects move out."""

Built = Bundle | list[BuildError]
T = TypeVar("T")


class _Preview(NamedTuple):
    order: Mapping[str, object]
    files: Mapping[str, bytes]
    blobs: Mapping[str, str]


class _PastLimitError(SlopwebError):
    """A build took too long, or too much memory."""


class Bundler:
    """Builds a few projects' apps at once. One that goes past a limit fails, and no other does."""

    def __init__(
        self,
        toolchain: Toolchain,
        timeout: float = 60,
        install_timeout: float = 120,
        supervisor: Supervisor | None = None,
    ) -> None:
        self.pool = build_pool.BuildPool(toolchain, supervisor or Supervisor())
        self._toolchain = toolchain
        self.timeout = timeout
        self.installer = Installer(toolchain, install_timeout)
        self.cache = cache.BundleCache()
        self._scripts = LRUCache[bytes, bytes](4 * MAX_SCRIPT_BYTES, len)
        self._sent = LRUCache[str, bool](50_000)
        self._modules = WeakValueDictionary[str, Module]()
        self._latest = TTLCache[str, _Preview](4, build_pool.IDLE)
        self._builds: set[asyncio.Task[Any]] = set()

    @property
    def process(self) -> Process | None:
        """The process that last built for the current project."""
        child = self.pool.child_of(fairness.current_project())
        return child.process if child else None

    async def build(
        self, files: Mapping[str, bytes], *, production: bool = False, also: Sequence[str] = ()
    ) -> Built:
        """Builds an app. `also` names packages to bundle even if the app does not import them."""
        try:
            return await self._whole(self._bundle(AppFiles.of(files), production, also))
        except _PastLimitError as error:
            return [build_pool.with_likely_cause(BuildError(str(error)), files)]

    async def built(self, files: Mapping[str, bytes]) -> Built:
        """Returns an app's preview, from the cache if it is there."""
        cached = self.cache.find(await asyncio.to_thread(cache.digests, files))
        return cached or await self.build(files)

    async def consult(self, files: Mapping[str, bytes], **question: object) -> Any:
        """Returns what js/direct/ answers about an app's source. Raises what it refuses."""

        async def ask() -> dict[str, Any]:
            order = await self._order_for(files, "development")
            return await self._order(order | {"files": _texts(files), "direct": question})

        reply = await self._whole(ask())
        if reply["errors"]:
            raise SlopwebError(reply["errors"][0]["message"])
        return reply["answer"]

    async def close(self) -> None:
        self.installer.close()
        for build in self._builds:
            build.cancel()
        await asyncio.gather(*self._builds, return_exceptions=True)
        await self.pool.close()

    async def _whole(self, work: Coroutine[Any, Any, T]) -> T:
        """A caller that is cancelled must not leave its reply in the pipe for the next one."""
        return await shield(self._start(work))

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        self._builds.add(task := asyncio.create_task(work))
        task.add_done_callback(self._builds.discard)
        return task

    async def _order_for(
        self, files: Mapping[str, bytes], mode: str, also: Sequence[str] = ()
    ) -> dict[str, object]:
        manifest = dependencies.Manifest(files)
        needs = await asyncio.to_thread(manifest.needs, files)
        wanted = needs.wanted
        return {
            "packages": str(await self.installer.folder(wanted, needs.lock)),
            "env": environment.variables(files, mode),
            # The starter's are sure to bundle, and soon imported. Others may be tools for Node.
            "prebundled": [*sorted(wanted.keys() & dependencies.of_starter().keys()), *also],
            "usesTailwind3": manifest.uses_tailwind_3,
            "isStart": manifest.is_start,
            "hasBackend": has_backend(files),
        }

    async def _bundle(self, app: AppFiles, production: bool, also: Sequence[str]) -> Built:
        files = app.sources()
        try:
            order = await self._order_for(
                files, "production" if production else "development", also
            )
        except PackageError as error:
            return [BuildError(str(error), dependencies.MANIFEST, error.line)]
        blobs = dict(sorted(await asyncio.to_thread(cache.digests, app)))
        if production:
            reply = await self._order(
                order | {"files": _texts(files), "blobs": blobs, "production": True}
            )
            program = None
        else:
            self._latest.pop(project_id := fairness.current_project(), None)
            started = time.monotonic()
            reply, program = await self._preview(order, files, blobs)
            # An app that is heavy itself would only take a second process.
            if program and project_id and time.monotonic() - started < self.timeout / 10:
                texts = {path: b"\0" if b"\0" in data else data for path, data in files.items()}
                self._latest[project_id] = _Preview(order, texts, blobs)
        scripts, errors = await self._functions(files)
        if errors := [BuildError(**error) for error in reply["errors"]] + errors:
            return errors
        if server := reply.get("server"):
            scripts = {**scripts, functions.OF_START: Script(server.encode(), verifies_jwt=False)}
        remarks = [*remarks_in(Path(str(order["packages"]))), *reply.get("remarks", ())]
        bundle = replace(_assembled(app.entries, reply, program, scripts), remarks=tuple(remarks))
        if not production:
            self.cache.keep(frozenset(blobs.items()), bundle)
        return bundle

    async def _preview(
        self, order: Mapping[str, object], files: Mapping[str, bytes], blobs: Mapping[str, str]
    ) -> tuple[dict[str, Any], Program | None]:
        """Each side names what it lacks, so only new texts go in, and only new modules come out."""
        paths = {blob: path for path, blob in blobs.items()}
        lacks = [blob for blob in paths if self._sent.get(blob) is None]
        texts: dict[str, str | None] = {}
        held: dict[str, Module] = {}
        wanted: list[str] = []
        while True:
            texts |= {blob: _text(files[paths[blob]]) for blob in lacks}
            self._sent.update(dict.fromkeys(lacks, True))
            reply = await self._order({**order, "blobs": blobs, "texts": texts, "wanted": wanted})
            if reply["errors"]:
                return reply, None
            if lacks := reply.get("lacks", []):
                continue
            new = {one["hash"]: Module(**one) for one in reply["modules"]}
            self._modules.update(new)
            held |= {key: one for key in reply["hashes"] if (one := self._modules.get(key))}
            if not (wanted := [key for key in reply["hashes"] if key not in held]):
                return reply, Program(reply["about"], [held[key] for key in reply["hashes"]])

    async def _functions(self, files: Mapping[str, bytes]) -> tuple[Scripts, list[BuildError]]:
        try:
            sources = functions.sources_in(files)
        except functions.SettingsError as error:
            return {}, [BuildError(str(error), error.path, 1)]
        scripts, errors = {}, list[BuildError]()
        for source in sources:
            its = {path: _text(data) for path, data in files.items() if source.may_import(path)}
            key = hashlib.sha256(json.dumps([source.entry, its, source.imports]).encode()).digest()
            code = self._scripts.get(key) or await self._function(source, its)
            if isinstance(code, list):
                errors += [error for error in code if error not in errors]
            else:
                self._scripts[key] = code
                scripts[source.name] = Script(code, source.verifies_jwt)
        return scripts, errors

    async def _function(
        self, source: functions.Source, texts: Mapping[str, str | None]
    ) -> bytes | list[BuildError]:
        """Builds twice: to learn which packages the function imports, and then with them."""

        async def build(wanted: Mapping[str, str]) -> dict[str, Any]:
            packages = await self.installer.folder(wanted or dependencies.of_starter())
            about = {"entry": source.entry, "imports": source.imports, "isInstalled": bool(wanted)}
            return await self._order({"files": texts, "packages": str(packages), "function": about})

        try:
            reply = await build({})
            if needs := reply.get("needs"):
                specs = (f"{name}@{version}" for name, version in needs.items())
                reply = await build(dict(map(dependencies.parse_spec, specs)))
        except PackageError as error:
            return [BuildError(str(error), source.entry, 1)]
        if reply["errors"]:
            return [BuildError(**error) for error in reply["errors"]]
        if len(code := str(reply["script"]).encode()) > MAX_SCRIPT_BYTES:
            message = f"With its packages, a function can have {MAX_SCRIPT_BYTES // 10**6} MB."
            return [BuildError(message, source.entry, 1)]
        return code

    async def _order(self, order: Mapping[str, object]) -> dict[str, Any]:
        request = json.dumps(order).encode()
        overstay = asyncio.get_running_loop().call_later(SLOW, self._move_neighbours)
        try:
            reply = await self._ask(request) or await self._ask(request)
        except TimeoutError:
            message = f"The build did not finish within {self.timeout:g} seconds."
            raise _PastLimitError(message) from None
        except TooMuchMemoryError:
            message = f"The build needed over {build_pool.MOST_GROWTH / 1e9:g} GB of memory."
            raise _PastLimitError(message) from None
        except OSError as error:
            raise SlopwebError(
                f"The bundler does not start: {error}.\n\n"
                f"Delete {self._toolchain.cache}, then start slopweb again."
            ) from error
        finally:
            overstay.cancel()
        if reply is None:
            raise SlopwebError("The bundler keeps crashing. Run `slopweb doctor` to find out why.")
        return reply

    async def _ask(self, request: bytes) -> dict[str, Any] | None:
        """Sends the bundler a request, and returns its reply, or None if it died."""
        return await self.pool.ask(request, self.timeout)

    def _move_neighbours(self) -> None:
        """Rebuilds the apps that share this build's process, so that their next edit is warm."""

        async def rebuild(preview: _Preview) -> None:
            with suppress(SlopwebError):
                await self._preview(*preview)

        slow = fairness.current_project()
        if taken := self.pool.child_of(slow):
            for other in set(self._latest) - {slow}:
                if self.pool.child_of(other) is taken and (
                    preview := self._latest.pop(other, None)
                ):
                    with fairness.working_for(other):
                        self._start(rebuild(preview))


def _assembled(
    files: Mapping[str, Content],
    reply: Mapping[str, Any],
    program: Program | None,
    scripts: Scripts,
) -> Bundle:
    own = {p.removeprefix("public"): c for p, c in files.items() if p.startswith("public/")}
    own |= {url: files[path] for url, path in reply["appFiles"].items()}
    own |= {url: text.encode() for url, text in reply["generated"].items()}
    packages = {url: Path(path) for url, path in reply["packageFiles"].items()}
    held = [*own.values(), *(script.code for script in scripts.values())]
    size = sum(len(content) for content in held if isinstance(content, bytes))
    resources = ChainMap[str, Any](cast(Any, program or {}), own, packages)
    return Bundle(resources, scripts, program, size=size + (program.size if program else 0))


def _texts(files: Mapping[str, bytes]) -> dict[str, str | None]:
    return {path: _text(content) for path, content in AppFiles.of(files).sources().items()}


def _text(content: bytes) -> str | None:
    """Decodes a text file. Returns None for a binary one, as the bundler needs only its name."""
    return None if b"\0" in content else content.decode("utf-8-sig", "replace")
