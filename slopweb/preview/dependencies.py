"""The packages that an app's package.json asks for: registry packages only, and never run."""

import functools
import json
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cachetools import LRUCache, cached

from slopweb.preview import locks, starter
from slopweb.preview.locks import Lock
from slopweb.preview.specs import NAME, is_range
from slopweb.preview.specs import PackageError as PackageError
from slopweb.preview.specs import parse_spec as parse_spec

START = "@tanstack/react-start"
MANIFEST = "package.json"
MAX_DEPENDENCIES = 200

Dependencies = Mapping[str, str]
"""Each package's name and version."""

_APP_CODE = re.compile(
    r"src/(?!.*\b(tests?|spec|stories|__tests__|setupTests|d)\b[./]).*\.([jt]sx?|s?css)"
)
_IMPORTED = re.compile(rf"""\b(?:from|import)\s*\(?["']({NAME.pattern})""".encode())
_OURS = {"tailwindcss", "vite"}
"""The packages that the bundler stands in for."""
_OF_START = re.compile(r"@tanstack/(react-start|router-plugin)|@\w+/vite(-plugin)?|vite-.*|nitro")
"""Tools that a TanStack Start app lists as dependencies. They are large, and none runs here."""
_PATH = re.compile(r"(file|link|workspace):")


@dataclass(frozen=True)
class Needs:
    """What to install for an app."""

    wanted: Dependencies
    lock: Lock


class Manifest:
    """An app's package.json, parsed and checked. An app without one has the starter's."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        content = files[MANIFEST] if MANIFEST in files else starter.files()[MANIFEST]
        text = content.decode("utf-8-sig", "replace")
        try:
            self._document = json.loads(text)
        except (ValueError, RecursionError) as error:
            message, line = getattr(error, "msg", "Too deep"), getattr(error, "lineno", 1)
            raise PackageError(f"{MANIFEST} is not valid JSON: {message}.", line) from None
        listed = _section(self._document, "dependencies")
        self._paths = {name for name, version in listed.items() if _PATH.match(str(version))}
        self.dependencies = {name: listed[name] for name in listed if name not in self._paths}
        """Those from the registry. One that is a path stops nothing, until the app imports it."""
        self._tools = _section(self._document, "devDependencies")
        self.is_start = START in self.dependencies and "index.html" not in files
        self._check(text)

    @property
    def uses_tailwind_3(self) -> bool:
        version = (self._tools | self.dependencies).get("tailwindcss")
        return bool(re.match(r"\D*[123]\b", str(version)))

    @property
    def declared(self) -> dict[str, str]:
        """Every package from the registry, tools too."""
        tools = {name: wanted for name, wanted in self._tools.items() if is_range(wanted)}
        return {name: tools[name] for name in filter(NAME.fullmatch, tools)} | self.dependencies

    def needed(self, files: Mapping[str, bytes]) -> dict[str, str]:
        return dict(self.needs(files).wanted)

    def needs(self, files: Mapping[str, bytes]) -> Needs:
        """Adds what the app imports of its tools, and of the other packages in its lock."""
        declared, wanted = self.declared, dict(self.dependencies)
        if self.is_start:
            wanted = {name: wanted[name] for name in wanted if not _OF_START.fullmatch(name)}
        lock = locks.of_app(files, declared)
        imported = set().union(
            *(_imports(files[path]) for path in files if _APP_CODE.fullmatch(path))
        )
        for name in imported - _OURS - self.dependencies.keys():
            if version := declared.get(name) or lock.version_of(name):
                wanted[name] = version
        return Needs(pinned(wanted, lock), lock)

    def with_dependency(self, name: str, version: str) -> bytes:
        return self._with("dependencies", {**self.dependencies, name: version})

    def with_tool(self, name: str, version: str) -> bytes | None:
        """Returns the manifest with a development dependency added, or None if it has that one."""
        has_it = name in self._tools | self.dependencies
        return None if has_it else self._with("devDependencies", {**self._tools, name: version})

    def _with(self, section: str, packages: Mapping[str, str]) -> bytes:
        listed = dict(sorted({**_section(self._document, section), **packages}.items()))
        text = json.dumps(self._document | {section: listed}, indent=2, ensure_ascii=False)
        return f"{text}\n".encode(errors="replace")

    def _check(self, text: str) -> None:
        if not 0 < len(self.dependencies) <= MAX_DEPENDENCIES:
            raise PackageError(
                f'{MANIFEST} needs "dependencies", of 1 to {MAX_DEPENDENCIES} packages.'
            )
        for name, version in self.dependencies.items():
            try:
                if parse_spec(f"{name}@{version}") != (name, version):
                    raise PackageError(f"{name!r} needs a version, as a string.")
            except PackageError as error:
                line = text[: max(0, text.find(json.dumps(name)))].count("\n") + 1
                raise PackageError(str(error), line) from None


def pinned(wanted: Dependencies, lock: Lock) -> dict[str, str]:
    """A lock that another tool has left behind says nothing of a range that has changed since."""
    locked = {
        name: lock.version_of(name) for name in wanted if lock.declared.get(name) == wanted[name]
    }
    return {name: locked.get(name) or version for name, version in sorted(wanted.items())}


@cached(LRUCache(20_000), key=hash, lock=threading.Lock())
def _imports(code: bytes) -> frozenset[str]:
    return frozenset(found.decode() for found in _IMPORTED.findall(code))


@functools.cache
def of_starter() -> Dependencies:
    return Manifest({}).dependencies


def _section(document: Any, name: str) -> dict[str, Any]:
    section = document.get(name) if isinstance(document, dict) else None
    return section if isinstance(section, dict) else {}
