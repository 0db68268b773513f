"""What comes of a tool call: a result and its effect on the files, or an order for slower work."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from slopweb.errors import SlopwebError
from slopweb.store.files import blob_hash
from slopweb.trajectory.diffs import diff
from slopweb.trajectory.events import FileChange, Image

MAX_FILE_BYTES = 1_000_000

Files = Mapping[str, bytes]


class ToolError(SlopwebError):
    """A call that cannot be run. The message tells the model how to do better."""


@dataclass(frozen=True)
class ImageOrder:
    """An image to generate. That is I/O, so it is left to whoever ran the tool."""

    prompt: str
    size: str
    path: str


@dataclass(frozen=True)
class PackageOrder:
    """A package to install, which is I/O too."""

    name: str
    version: str


@dataclass(frozen=True)
class Outcome:
    result: str
    ok: bool = True
    change: FileChange | None = None
    writes: Mapping[str, bytes | None] = field(default_factory=dict)
    """New content by path. None deletes the file."""
    image: Image | None = None


def written(files: Files, path: str, content: bytes | None, result: str = "") -> Outcome:
    """The outcome of giving a file this content or, with None, of deleting it."""
    if content and len(content) > MAX_FILE_BYTES:
        raise ToolError(f"A file can have at most {MAX_FILE_BYTES:,} bytes. Split this one.")
    if files.get(path) == content:
        return Outcome(f"{path} already has this content.")
    lines = diff(files.get(path, b""), content or b"")
    change = FileChange(
        path=path,
        action="deleted" if content is None else "edited" if path in files else "created",
        added=lines.added,
        removed=lines.removed,
        before=blob_hash(files[path]) if path in files else None,
        after=None if content is None else blob_hash(content),
        diff=lines.text,
    )
    result = result or f"{change.action.capitalize()} {path}."
    return Outcome(result, change=change, writes={path: content})
