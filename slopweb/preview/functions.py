"""Finds an app's server functions and their settings, as Supabase lays them out."""

import json
import posixpath
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from slopweb.supabase_layout import CONFIG, FUNCTIONS, has_backend

MOST = 100
OF_START = "tanstack-start"
"""The function that answers all of a TanStack Start app's server functions."""

_ENTRY = re.compile(rf"{FUNCTIONS}([A-Za-z0-9][\w-]{{0,63}})/index\.(?:ts|tsx|js|mjs)", re.ASCII)
_STORED = re.compile(r"function:([\w-]+):(guarded|open)")


class SettingsError(ValueError):
    def __init__(self, path: str, cause: object) -> None:
        super().__init__(f"{path} cannot be read: {cause}")
        self.path = path


@dataclass(frozen=True)
class Source:
    name: str
    entry: str
    imports: Mapping[str, str]
    """Its import map, in which paths are from the app's root."""
    verifies_jwt: bool

    def may_import(self, path: str) -> bool:
        """Whether a file is in its reach. A change to a page so never builds it again."""
        return path.startswith((FUNCTIONS, "src/integrations/", "src/lib/", "src/types/"))


class Script(NamedTuple):
    """A function as Deno runs it."""

    code: bytes
    verifies_jwt: bool


Scripts = Mapping[str, Script]


def sources_in(files: Mapping[str, bytes]) -> list[Source]:
    """Returns the functions of an app whose backend is here, except those that are turned off."""
    entries = {found[1]: path for path in sorted(files) if (found := _ENTRY.fullmatch(path))}
    if not (entries and has_backend(files)):
        return []
    if len(entries) > MOST:
        raise SettingsError(FUNCTIONS, f"an app can have {MOST} functions.")
    try:
        config = tomllib.loads(files.get(CONFIG, b"").decode("utf-8-sig"))
    except ValueError as error:
        raise SettingsError(CONFIG, error) from None
    settings = {name: _table(_table(config, "functions"), name) for name in entries}
    return [
        Source(name, entry, _imports(files, name), settings[name].get("verify_jwt") is not False)
        for name, entry in entries.items()
        if settings[name].get("enabled") is not False
    ]


def as_files(scripts: Scripts) -> dict[str, bytes]:
    """Names scripts for a release. No URL's path begins as these do, so none is ever served."""
    return {
        f"function:{name}:{'guarded' if script.verifies_jwt else 'open'}": script.code
        for name, script in scripts.items()
    }


def among(paths: Mapping[str, str]) -> dict[str, tuple[str, bool]]:
    """Returns the digest of each script in a release, and whether it verifies tokens."""
    found = ((_STORED.fullmatch(path), digest) for path, digest in paths.items())
    return {match[1]: (digest, match[2] == "guarded") for match, digest in found if match}


def _imports(files: Mapping[str, bytes], name: str) -> dict[str, str]:
    folders = (f"{FUNCTIONS}{name}/", FUNCTIONS)
    places = (folder + file for folder in folders for file in ("deno.json", "import_map.json"))
    if (path := next(filter(files.__contains__, places), None)) is None:
        return {}
    try:
        imports = _table(json.loads(files[path]), "imports")
    except (ValueError, RecursionError) as error:
        raise SettingsError(path, error) from None
    return {
        key: posixpath.join("/", posixpath.dirname(path), to) if to.startswith(".") else to
        for key, to in imports.items()
        if isinstance(to, str)
    }


def _table(document: Any, name: str) -> dict[str, Any]:
    found = document.get(name) if isinstance(document, dict) else None
    return found if isinstance(found, dict) else {}
