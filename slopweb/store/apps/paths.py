"""The paths that an app may have: those that would be safe in a real folder, on any system."""

import posixpath
import re
from collections.abc import Collection
from pathlib import PurePosixPath

from slopweb.errors import SlopwebError

MAX_PATH = 200
MAX_FILES = 2_000
_RESERVED = {"node_modules", ".git"}


class PathError(SlopwebError):
    pass


def app_path(given: str) -> str:
    """Returns the normal form of a path inside the app."""
    if len(given) > MAX_PATH:
        raise PathError(f"A path can have at most {MAX_PATH} characters.")
    path = posixpath.normpath(re.sub(r"^@/", "src/", given.strip().replace("\\", "/")))
    if re.match(r"/|~|[A-Za-z]:|\.\.(/|$)", path):
        raise PathError(f"{given!r} is outside the app. Use a relative path, like src/App.tsx.")
    if path == "." or not path.isprintable() or re.search(r'[<>:"|?*#]', path):
        raise PathError(f"{given!r} is not a usable file name.")
    if reserved := _RESERVED.intersection(path.lower().split("/")):
        raise PathError(f"{min(reserved)} is not part of the app.")
    return path


def require_new_path(path: str, others: Collection[str]) -> None:
    if app_path(path) != path:
        raise PathError(f"{path!r} is not a usable file name.")
    if len(others) >= MAX_FILES:
        raise PathError(f"An app can have at most {MAX_FILES:,} files.")
    require_room(path, others)


def require_room(path: str, others: Collection[str]) -> None:
    """Refuses a new path that could not sit beside the others in a real folder, on any system."""
    new = path.lower()
    for other in others:
        old = other.lower()
        if new == old:
            raise PathError(f"{other} already exists.")
        if new.startswith(f"{old}/") or old.startswith(f"{new}/"):
            raise PathError(f"{path} clashes with {other}: a name cannot be a file and a folder.")


def require_all_fit(paths: Collection[str]) -> None:
    """Refuses an app with too many files or with clashing paths, in linear time."""
    if len(paths) > MAX_FILES:
        raise PathError(f"It has {len(paths):,} files, and an app can have at most {MAX_FILES:,}.")
    by_name = {path.lower(): path for path in paths}
    for path in paths:
        if by_name[path.lower()] != path:
            raise PathError(f"{path} and {by_name[path.lower()]} differ only in case. Keep one.")
        folders = (str(folder) for folder in PurePosixPath(path.lower()).parents)
        require_room(path, [by_name[folder] for folder in folders if folder in by_name])
