"""Files on a prompt. Each is uploaded and read first, and joins the chat when it is sent."""

import asyncio
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from sqlmodel import Session

from slopweb.agent.attachments import assets, notes
from slopweb.documents.reading import MAX_BYTES, describe
from slopweb.errors import SlopwebError
from slopweb.images import MAX_UPLOAD_BYTES, ImageError, is_picture, read_picture
from slopweb.store.apps import documents, files, images
from slopweb.store.chat import attachments, pending
from slopweb.store.engine.database import Database
from slopweb.store.tables import DocumentRow, ImageRow
from slopweb.trajectory.events import AttachedFile, Image, TurnStarted
from slopweb.trajectory.redaction import has_key_shape
from slopweb.trajectory.transcript import Attachment
from slopweb.trajectory.wording import gist, plain_name

MAX_ATTACHMENTS = 8
MAX_ATTACHMENT_BYTES = max(MAX_BYTES, MAX_UPLOAD_BYTES)
FOLDER = assets.FOLDER

_LONGEST_NAME = 200


@dataclass(frozen=True)
class Upload:
    name: str
    hash: str
    kind: str = "picture"
    label: str = ""


@dataclass(frozen=True)
class Attached:
    images: tuple[Image, ...]
    """The pictures as people see them. The next two fields are for the model."""
    copies: tuple[Attachment, ...]
    note: str
    files: tuple[AttachedFile, ...] = ()


async def upload(db: Database, account_id: str, name: str, content: bytes) -> Upload:
    """Checks and stores a picture, and refuses any other file."""
    try:
        picture = await asyncio.to_thread(read_picture, content)
    except ImageError as error:
        raise SlopwebError(f"{gist(name, 60) or 'That file'} {error}") from None
    return Upload(name, await db.write(images.keep_upload, account_id, picture))


async def upload_file(db: Database, account_id: str, name: str, content: bytes) -> Upload:
    """Reads and stores a file of any kind that can be attached."""
    name = readable_name(name)
    if is_picture(name, content):
        return await upload(db, account_id, name, content)
    description = await describe(name, content)
    row = await db.write(documents.keep_upload, account_id, name, content, description)
    return Upload(name, row.hash, row.kind, row.label)


def readable_name(name: str) -> str:
    """Returns a file's name without control characters. A long one keeps its end."""
    return "".join(filter(str.isprintable, " ".join(name.split())))[-_LONGEST_NAME:]


def uploads_of(sent: TurnStarted) -> list[Upload]:
    """Returns a message's attachments, to be sent again."""
    pictures = [Upload(PurePosixPath(image.path).name, image.hash) for image in sent.images]
    return pictures + [Upload(f.name, f.hash, f.kind, f.label) for f in sent.files if f.hash]


def attach(
    session: Session, account_id: str, project_id: str, uploads: Sequence[Upload]
) -> Attached:
    """Gives the chat the uploads, each with the path that it gets if the app comes to use it."""
    if len(uploads) > MAX_ATTACHMENTS:
        raise SlopwebError(f"A prompt can have at most {MAX_ATTACHMENTS} attachments.")
    rows: dict[str, ImageRow | DocumentRow] = {}
    taken = _taken(session, project_id) if uploads else {}
    for one in uploads:
        row = _find(session, account_id, one)
        path = _path(one.name, row, taken)
        rows[path], taken[path] = row, row.hash

    pictures = {path: row for path, row in rows.items() if isinstance(row, ImageRow)}
    others = {
        AttachedFile(name=row.name, path=path, hash=row.hash, kind=row.kind, label=row.label): row
        for path, row in rows.items()
        if isinstance(row, DocumentRow)
    }
    copies = [
        copy for path, row in rows.items() for copy in _copies(session, account_id, path, row)
    ]
    note = notes.about(pictures, {file: row.description for file, row in others.items()})
    for image in pictures.values():
        for digest in (image.hash, *(image.parts or ())):
            images.show_in(session, project_id, digest)
    for document in others.values():
        documents.show_in(session, project_id, document)
    shown = tuple(Image(path=path, hash=image.hash) for path, image in pictures.items())
    return Attached(shown, tuple(copies), note, tuple(others))


def _find(session: Session, account_id: str, one: Upload) -> ImageRow | DocumentRow:
    row = images.find(session, account_id, one.hash)
    if found := row or documents.find(session, account_id, one.hash, one.name):
        return found
    raise SlopwebError(f"{gist(one.name, 60)} is no longer here. Attach it again.")


def _copies(
    session: Session, account_id: str, path: str, row: ImageRow | DocumentRow
) -> Iterator[Attachment]:
    """Yields what the model is shown: a picture, a tall one's first parts, or a scan's pages."""
    hashes = row.pages if isinstance(row, DocumentRow) else row.parts or [row.hash]
    for digest in hashes[: notes.PARTS_AT_ONCE]:
        if image := images.find(session, account_id, digest):
            yield Attachment(path, image.view, image.view_type)


def _taken(session: Session, project_id: str) -> dict[str, str]:
    """Returns the hash of what has each path: a file of the app's, or an earlier attachment."""
    waiting = attachments.of_messages(row.shown for row in pending.of(session, project_id))
    earlier = attachments.in_conversation(session, project_id) | waiting
    return {path: one.hash for path, one in earlier.items()} | files.listing(session, project_id)


def _path(name: str, row: ImageRow | DocumentRow, taken: Mapping[str, str]) -> str:
    """Returns a plain path for an upload, which replaces no other file."""
    stem = plain_name(PurePosixPath(name).stem, 40)
    # Such a name would be redacted in the log, and the attachment could not be found by it.
    if not stem or has_key_shape(stem):
        stem = "image" if isinstance(row, ImageRow) else "file"
    by_name = {path.lower(): digest for path, digest in taken.items()}
    numbers = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (f"{FOLDER}/{stem}{number}{row.suffix}" for number in numbers)
    return next(path for path in paths if path not in by_name or taken.get(path) == row.hash)
