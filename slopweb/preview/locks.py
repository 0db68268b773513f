"""Reads and writes lock files, npm's and Bun's, as one tree of registry packages.

Only names, exact versions, ranges and hashes are kept. No address in a lock is ever used.
"""

import functools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from slopweb.preview.specs import EXACT_VERSION, NAME, is_range
from slopweb.preview.toolchain import PublicRegistry

NPM, BUN = "package-lock.json", "bun.lock"

Place = tuple[str, ...]
"""The folders under each `node_modules`, from the app's own inwards."""
Ranges = Mapping[str, str]

_SECTIONS = ("dependencies", "optionalDependencies", "peerDependencies")
_INTEGRITY = re.compile(r"sha\d+-[\w+/=]+", re.ASCII)
_TRAILING_COMMA = re.compile(rb",(?=\s*[}\]])")


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    needs: Mapping[str, Ranges] = field(default_factory=dict)
    """The ranges in each of its package.json's sections of dependencies."""
    optional_peers: tuple[str, ...] = ()
    more: Mapping[str, Any] = field(default_factory=dict)
    """Its `os`, `cpu`, `libc` and `bin`."""
    integrity: str = ""


@dataclass(frozen=True)
class Lock:
    declared: Ranges = field(default_factory=dict)
    """What package.json asked for when the lock was written."""
    packages: Mapping[Place, Package] = field(default_factory=dict)

    def version_of(self, name: str) -> str | None:
        found = self.packages.get((name,))
        return found.version if found and found.name == name else None

    def edges(self) -> Iterator[tuple[str, Place, str]]:
        """Yields each dependency's section, the place that serves it, and its range."""
        for place, package in self.packages.items():
            for section, ranges in package.needs.items():
                for name, wanted in ranges.items():
                    if served := self._find(place, name):
                        yield section, served, wanted

    def for_only(self, roots: Ranges) -> "Lock":
        """Returns the part that these packages need. Each of its dependencies is in it."""
        due: list[Place] = [(name,) for name in roots if self.version_of(name) == roots[name]]
        declared, kept = {name: roots[name] for (name,) in due}, dict[Place, Package]()
        while due:
            if (place := due.pop()) in kept:
                continue
            package, needs = self.packages[place], {}
            for section, ranges in package.needs.items():
                found = {name: at for name in ranges if (at := self._find(place, name))}
                needs[section] = {name: ranges[name] for name in found}
                due += (at for name, at in found.items() if name not in package.optional_peers)
            kept[place] = replace(package, needs=needs)
            due += [place[:-1]] * (len(place) > 1)
        return Lock(declared, dict(sorted(kept.items())))

    def as_buns(self) -> bytes:
        packages = {
            "/".join(place): [
                f"{one.name}@{one.version}",
                "",
                {**one.needs, "optionalPeers": one.optional_peers, **one.more},
                one.integrity,
            ]
            for place, one in self.packages.items()
        }
        root = {"": {"dependencies": self.declared}}
        return json.dumps({"lockfileVersion": 1, "workspaces": root, "packages": packages}).encode()

    def as_npms(self, manifest: Mapping[str, Any], registry: PublicRegistry | None = None) -> bytes:
        """Without a package's address, npm would first download the list of all its versions."""
        wanted = ("name", "version", "dependencies", "devDependencies")
        packages = {"": {key: manifest[key] for key in wanted if key in manifest}}
        for place, one in sorted(self.packages.items()):
            entry = {
                "name": one.name if one.name != place[-1] else None,
                "version": one.version,
                "resolved": registry and _address(one, registry),
                "integrity": one.integrity,
                "optional": bool(one.more.keys() & {"os", "cpu"}),
                **one.more,
                **one.needs,
                "peerDependenciesMeta": {name: {"optional": True} for name in one.optional_peers},
            }
            path = "/".join(f"node_modules/{name}" for name in place)
            packages[path] = {key: value for key, value in entry.items() if value}
        lock = {"name": manifest.get("name", "app"), "lockfileVersion": 3, "requires": True}
        return json.dumps(lock | {"packages": packages}, indent=2).encode() + b"\n"

    def _find(self, importer: Place, name: str) -> Place | None:
        places = ((*importer[:depth], name) for depth in range(len(importer), -1, -1))
        return next((place for place in places if place in self.packages), None)


def _address(package: Package, registry: PublicRegistry) -> str | None:
    scope, _, name = package.name.rpartition("/")
    is_there = scope not in registry.other_scopes
    return f"{registry.url}{package.name}/-/{name}-{package.version}.tgz" if is_there else None


def of_app(files: Mapping[str, bytes], declared: Ranges) -> Lock:
    """Returns the lock that best fits package.json. Many apps have one that was left behind."""
    locks = [read(name, files[name]) for name in (NPM, BUN) if name in files]

    def fit(lock: Lock) -> int:
        return sum(lock.declared.get(name) == wanted for name, wanted in declared.items())

    return max(locks, key=fit, default=Lock())


@functools.lru_cache(8)
def read(name: str, content: bytes) -> Lock:
    """A lock that cannot be read locks nothing."""
    with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
        if name == NPM:
            listed = json.loads(content)["packages"]
            return _lock(listed[""], map(_from_npm, listed.items()))
        document = json.loads(_TRAILING_COMMA.sub(b"", content))
        return _lock(document["workspaces"][""], map(_from_bun, document["packages"].items()))
    return Lock()


Entry = tuple[Place, dict[str, Any]]


def _from_npm(item: tuple[str, dict[str, Any]]) -> Entry:
    path, entry = item
    place = tuple(f"/{path}".split("/node_modules/")[1:]) if path.startswith("node_") else ()
    metas = entry.get("peerDependenciesMeta", {}).items()
    optional = [name for name, meta in metas if meta.get("optional")]
    is_from_git = not entry.get("resolved", "http").startswith("http")
    more: dict[str, Any] = {
        "optionalPeers": optional,
        "is_left_out": entry.get("inBundle") or is_from_git,
    }
    # What a package has in its own archive needs no install.
    needs, bundled = entry.get("dependencies", {}), entry.get("bundleDependencies", ())
    more["dependencies"] = {name: needs[name] for name in needs if name not in bundled}
    return place, {"name": place[-1] if place else "", **entry, **more}


def _from_bun(item: tuple[str, list[Any]]) -> Entry:
    key, (spec, *rest) = item
    name, _, version = spec[1:].partition("@")
    about = next((one for one in rest if isinstance(one, dict)), {})
    entry = {
        **about,
        "name": spec[0] + name,
        "version": version,
        "integrity": str(rest[-1:] and rest[-1]),
    }
    return tuple(re.findall(r"(?:@[^/]*/)?[^/]+", key)), entry


def _lock(root: Mapping[str, Any], entries: Iterable[Entry]) -> Lock:
    packages = {}
    for place, entry in entries:
        is_named = place and all(NAME.fullmatch(name) for name in (*place, entry["name"]))
        if (
            is_named
            and EXACT_VERSION.fullmatch(entry.get("version", ""))
            and not entry.get("is_left_out")
        ):
            integrity = _INTEGRITY.fullmatch(entry.get("integrity", ""))
            packages[place] = Package(
                entry["name"],
                entry["version"],
                {section: _ranges(entry[section]) for section in _SECTIONS if section in entry},
                tuple(map(str, entry.get("optionalPeers", ()))),
                {key: entry[key] for key in ("os", "cpu", "libc", "bin") if key in entry},
                integrity[0] if integrity else "",
            )
    whole = {
        place: one
        for place, one in packages.items()
        if all(place[:depth] in packages for depth in range(1, len(place)))
    }
    return Lock({**root.get("devDependencies", {}), **root.get("dependencies", {})}, whole)


def _ranges(section: Mapping[str, str]) -> Ranges:
    """The lock says which version serves each, so an odd range only has to be harmless."""
    return {
        name: wanted if is_range(wanted.rpartition("@")[2]) and _is_registrys(wanted) else "*"
        for name, wanted in section.items()
        if NAME.fullmatch(name)
    }


def _is_registrys(wanted: str) -> bool:
    alias, at, _ = wanted.rpartition("@")
    return not at or bool(alias.startswith("npm:") and NAME.fullmatch(alias.removeprefix("npm:")))
