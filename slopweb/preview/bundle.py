"""A built app, and which of its files answers a path."""

import mimetypes
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from slopweb.app_files import Content
from slopweb.preview.functions import Scripts
from slopweb.preview.program import Program

PAGE = "/index.html"


@dataclass(frozen=True)
class BuildError:
    message: str
    file: str | None = None
    line: int | None = None
    source: str | None = None


@dataclass(frozen=True)
class Resource:
    content: Content | Path
    """The bytes, an asset in the store, or the path of a file of an installed package."""
    media_type: str


@dataclass(frozen=True)
class Bundle:
    resources: Mapping[str, Content | Path]
    functions: Scripts = field(default_factory=dict)
    program: Program | None = None
    """A preview's modules. `resources` has their script and its map."""
    remarks: tuple[str, ...] = ()
    """Where the app runs otherwise than it would under Vite."""
    size: int = 0
    """The bytes that it holds in memory, where a cache needs to know."""

    def find(self, path: str, *, navigating: bool) -> Resource | None:
        found = route(path, self.resources, navigating=navigating)
        return Resource(self.resources[found], media_type(found)) if found else None


def route(path: str, paths: Container[str], *, navigating: bool) -> str | None:
    """Returns the file that answers a URL's path, if any.

    A path that names no file is a client-side route, unless it asks for an asset.
    """
    if path.startswith("/") and path in paths:
        return path
    return PAGE if navigating or not PurePosixPath(path).suffix else None


def media_type(path: str) -> str:
    return _MEDIA_TYPES.guess_type(path)[0] or "application/octet-stream"


# Python's own table, not the system's: on some, that one calls JavaScript plain text.
_MEDIA_TYPES = mimetypes.MimeTypes()
_MEDIA_TYPES.add_type("image/webp", ".webp")
_MEDIA_TYPES.add_type("font/woff2", ".woff2")
