"""The packages that an app's package.json asks for: registry packages only, and never run."""

import functools
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from slopweb.errors import SlopwebError
from slopweb.preview import starter

MANIFEST = "package.json"
MAX_DEPENDENCIES = 200

Dependencies = Mapping[str, str]
"""Each package's name and version."""

_NAME = r"(?:@[a-z0-9][\w.-]*/)?[A-Za-z0-9][\w.-]*"
_BOUND = r"(?:[~^]|[<>]?=?) ?v?(?:\d+|[x*])(?:\.(?:\d+|[x*])){0,2}(?:[-+][\w.+-]+)?"
_VERSION = rf"(?:{_BOUND}(?:(?: \|\| | - | ){_BOUND})*|[a-z][a-z0-9-]*)"
"""Matches a version range or a tag, and never a URL, a git address or a path."""
_SPEC = re.compile(rf"({_NAME})(?:@({_VERSION}))?(?<!\.tgz)(?<!\.tar)(?<!\.gz)", re.ASCII)
EXACT_VERSION = re.compile(r"\d+\.\d+\.\d+[\w.+-]*", re.ASCII)
_APP_CODE = re.compile(
    r"src/(?!.*\b(tests?|spec|stories|__tests__|setupTests|d)\b[./]).*\.([jt]sx?|css)"
)
_IMPORTED = re.compile(rf"""\b(?:from|import)\s*\(?["']({_NAME})""".encode())
_OURS = {"tailwindcss", "vite"}
"""The packages that the bundler stands in for."""


class PackageError(SlopwebError):
    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line
        """The number of the faulty line in package.json."""


def parse_spec(spec: str) -> tuple[str, str]:
    """Splits "name" or "name@version" into the name and the version, which may be empty."""
    found = _SPEC.fullmatch(spec.strip()) if len(spec) < 260 else None
    if found is None:
        raise PackageError(
            f"{spec[:100]!r} is not a package of the npm registry. Give a name, or name@version. "
            "URLs, git addresses, paths and aliases are refused."
        )
    return found[1], found[2] or ""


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
        self.dependencies: dict[str, str] = _section(self._document, "dependencies")
        self._tools = _section(self._document, "devDependencies")
        self._check(text)

    @property
    def uses_tailwind_3(self) -> bool:
        version = (self._tools | self.dependencies).get("tailwindcss")
        return bool(re.match(r"\D*[123]\b", str(version)))

    def needed(self, files: Mapping[str, bytes]) -> dict[str, str]:
        """Returns what to install: also the `devDependencies` that the app imports, as locked."""
        wanted, tools = dict(self.dependencies), self._tools
        code = b"".join(data for path, data in files.items() if _APP_CODE.fullmatch(path))
        for name in {found.decode() for found in _IMPORTED.findall(code)} & tools.keys() - _OURS:
            if _SPEC.fullmatch(f"{name}@{tools[name]}"):
                wanted.setdefault(name, tools[name])

        locked = {}
        with suppress(ValueError, RecursionError):
            locked = _section(json.loads(files.get("package-lock.json", b"{}")), "packages")
        root = locked.get("", {})
        for name, version in wanted.items():
            with suppress(AttributeError, LookupError, TypeError):
                declared = root.get("devDependencies", {}) | root["dependencies"]
                exact = locked[f"node_modules/{name}"]["version"]
                # A lock file that another tool has left behind says nothing of a changed range.
                if declared[name] == version and EXACT_VERSION.fullmatch(exact):
                    wanted[name] = exact
        return wanted

    def with_dependency(self, name: str, version: str) -> bytes:
        return self._with("dependencies", {**self.dependencies, name: version})

    def with_tool(self, name: str, version: str) -> bytes | None:
        """Returns the manifest with a development dependency added, or None if it has that one."""
        has_it = name in self._tools | self.dependencies
        return None if has_it else self._with("devDependencies", {**self._tools, name: version})

    def _with(self, section: str, packages: Mapping[str, str]) -> bytes:
        listed = dict(sorted(packages.items()))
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


@functools.cache
def of_starter() -> Dependencies:
    return Manifest({}).dependencies


def _section(document: Any, name: str) -> dict[str, Any]:
    section = document.get(name) if isinstance(document, dict) else None
    return section if isinstance(section, dict) else {}
