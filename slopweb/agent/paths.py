"""The paths that a model may name. They are keys of a manifest, and never reach a file system."""

import posixpath
import re
from collections.abc import Collection

from slopweb.errors import SlopwebError

MAX_PATH = 200
MAX_FILES = 2_000
_RESERVED = {"node_modules", ".git"}


class ToolError(SlopwebError):
    """A call that cannot be run. The message tells the model how to do better."""


def app_path(given: str) -> str:
    """The normal form of a path inside the app."""
    if len(given) > MAX_PATH:
        raise ToolError(f"A path can have at most {MAX_PATH} characters.")
    path = posixpath.normpath(re.sub(r"^@/", "src/", given.strip().replace("\\", "/")))
    if re.match(r"/|~|[A-Za-z]:|\.\.(/|$)", path):
        raise ToolError(f"{given!r} is outside the app. Use a relative path, like src/App.tsx.")
    if path == "." or not path.isprintable() or re.search(r'[<>:"|?*#]', path):
        raise ToolError(f"{given!r} is not a usable file name.")
    if reserved := _RESERVED.intersection(path.lower().split("/")):
        raise ToolError(f"{min(reserved)} is not part of the app.")
    return path


def require_new_path(path: str, others: Collection[str]) -> None:
    if app_path(path) != path:
        raise ToolError(f"{path!r} is not a usable file name.")
    if len(others) >= MAX_FILES:
        raise ToolError(f"An app can have at most {MAX_FILES:,} files.")
    require_room(path, others)


def require_room(path: str, others: Collection[str]) -> None:
    """Refuse a new path that could not sit beside the others in a real folder, on any system."""
    new = path.lower()
    for other in others:
        old = other.lower()
        if new == old:
            raise ToolError(f"{other} already exists.")
        if new.startswith(f"{old}/") or old.startswith(f"{new}/"):
            raise ToolError(f"{path} clashes with {other}: a name cannot be a file and a folder.")
