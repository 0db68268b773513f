"""Finds the nearest version in range for a locked one that the registry no longer has."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import nodesemver

from slopweb.preview.locks import Lock, Place, Ranges
from slopweb.preview.specs import EXACT_VERSION, NAME, PackageError, is_range

AskRegistry = Callable[[str, str], Any]
"""Returns a field of a package's manifest, or None."""

_REFUSED = re.compile(r"\b4(0[34]|10|51)\b")


def gone(lock: Lock, output: str) -> list[Place]:
    """Returns the places of the packages that an install says it could not download."""
    refusals = "\n".join(filter(_REFUSED.search, output.splitlines()))
    return [
        place
        for place, one in lock.packages.items()
        if f"{one.name}/-/{one.name.rpartition('/')[2]}-{one.version}.tgz" in refusals
        or f" {one.name}@{one.version}" in refusals
    ]


def with_nearest(
    wanted: Ranges, lock: Lock, place: Place, declared: Ranges, ask: AskRegistry
) -> tuple[Ranges, Lock, str]:
    """Returns what to install in place of one package, and the sentence that says so."""
    old = lock.packages[place]
    ranges = [one for _, served, one in lock.edges() if served == place]
    ranges += [declared[old.name]] if place == (old.name,) and old.name in declared else []
    listed = filter(EXACT_VERSION.fullmatch, map(str, ask(old.name, "versions") or ()))
    fitting = [one for one in listed if one != old.version and all(fits(one, r) for r in ranges)]
    if not fitting:
        raise PackageError(
            f"The registry no longer has {old.name} {old.version}, nor any version in its range."
        )
    in_order = sorted([old.version, *fitting], key=_parts)
    at = in_order.index(old.version)
    version = min(in_order[max(0, at - 1) : at] + in_order[at + 1 : at + 2], key=_from(old.version))

    needs = ask(f"{old.name}@{version}", "dependencies") or {}
    added = {
        name: one
        for name, one in needs.items()
        if NAME.fullmatch(name) and is_range(one) and not lock.version_of(name)
    }
    pins = {old.name: version} if place == (old.name,) and old.name in wanted else {}
    new = replace(old, version=version, integrity="")
    changed = Lock({**lock.declared, **pins}, {**lock.packages, place: new})
    remark = f"The lock's {old.name} {old.version} is gone. {version} is the nearest in range."
    return {**added, **wanted, **pins}, changed, remark


def fits(version: str, wanted: str) -> bool:
    return bool(nodesemver.satisfies(version, wanted.rpartition("@")[2], loose=True))


def _parts(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def _from(version: str) -> Callable[[str], tuple[object, ...]]:
    """Orders versions by their distance from one. Of two as near, the later comes first."""
    ours = _parts(version)
    return lambda other: (
        *(abs(a - b) for a, b in zip(ours, _parts(other), strict=True)),
        _parts(other) < ours,
    )
