"""What comes of a tool call: a result and its effect on the files, or a wait for the user."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from slopweb.app_files import AppFiles
from slopweb.errors import SlopwebError
from slopweb.images import Picture
from slopweb.store.apps.files import blob_hash
from slopweb.store.engine.database import StorageError
from slopweb.trajectory.diffs import diff
from slopweb.trajectory.events import Approval, FileChange, Image, Question

MAX_FILE_BYTES = 1_000_000

Files = Mapping[str, bytes]


class ToolError(SlopwebError):
    """A call that cannot be run. The message tells the model how to do better."""


@contextmanager
def as_tool_error() -> Iterator[None]:
    """Gives the model an error that would otherwise fail the turn."""
    try:
        yield
    except StorageError:
        raise
    except SlopwebError as error:
        raise ToolError(str(error)) from None


@dataclass(frozen=True)
class Wait:
    """Pauses the turn until the user answers. The answer becomes the call's result."""

    reason: str
    """What the user is asked for."""
    secret: str = ""
    """The name of a secret to ask for, on a card from which its value goes to the server alone."""
    questions: tuple[Question, ...] = ()
    approval: Approval | None = None
    """A yes to this has the call run. Only a no becomes its result."""


@dataclass(frozen=True)
class Outcome:
    result: str
    ok: bool = True
    change: FileChange | None = None
    writes: Mapping[str, bytes | None] = field(default_factory=dict)
    """New content by path. None deletes the file."""
    image: Image | None = None
    """An image that the call saved in the app."""
    pictures: Mapping[str, Picture] = field(default_factory=dict)
    """Images that are part of the result, by their captions."""
    label: str = ""
    """The label of the step's row, in place of the tool's own."""
    shows: tuple[str, ...] = ()
    """The files whose content the result shows."""
    is_activity: bool = False
    """Whether the call changed the project in some way other than its files."""
    caution: str = ""
    """A line for the work card, on what the user should know whatever the model tells them."""


def written(files: Files, path: str, content: bytes | None, result: str = "") -> Outcome:
    """Returns the outcome of giving a file this content or, with None, of deleting it."""
    if content and len(content) > MAX_FILE_BYTES:
        raise ToolError(f"A file can have at most {MAX_FILE_BYTES:,} bytes. Split this one.")
    app = AppFiles.of(files)
    before = app.hash_of(path) if path in app else None
    after = None if content is None else blob_hash(content)
    if before == after:
        return Outcome(f"{path} already has this content.")
    lines = diff(app.sources().get(path, b""), content or b"")
    change = FileChange(
        path=path,
        action="deleted" if content is None else "edited" if path in files else "created",
        added=lines.added,
        removed=lines.removed,
        before=before,
        after=after,
        diff=lines.text,
    )
    label = change.action.capitalize()
    return Outcome(result or f"{label} {path}.", change=change, writes={path: content}, label=label)


def placed(files: Files, path: str, content: bytes, result: str) -> Outcome:
    """Returns the outcome of saving a file that nobody typed, and whose diff nobody would read."""
    before = AppFiles.of(files).hash_of(path) if path in files else None
    action = "edited" if before else "created"
    change = FileChange(path=path, action=action, before=before, after=blob_hash(content))
    return Outcome(result, change=change, writes={path: content})
