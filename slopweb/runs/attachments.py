"""Images on a prompt. Each is uploaded first, and joins the app when the prompt is sent."""

import asyncio
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.images import ImageError, read_picture
from slopweb.store.apps import files, images
from slopweb.store.chat import pending
from slopweb.store.engine.database import Database
from slopweb.store.tables import ImageRow
from slopweb.trajectory.events import Image
from slopweb.trajectory.transcript import Attachment
from slopweb.trajectory.wording import gist, plain_name

MAX_ATTACHMENTS = 8
FOLDER = "src/assets"


@dataclass(frozen=True)
class Upload:
    name: str
    hash: str


async def upload(db: Database, account_id: str, name: str, content: bytes) -> Upload:
    try:
        picture = await asyncio.to_thread(read_picture, content)
    except ImageError as error:
        raise SlopwebError(f"{gist(name, 60) or 'That file'} {error}") from None
    return Upload(name, await db.write(images.keep_upload, account_id, picture))


@dataclass(frozen=True)
class Attached:
    images: tuple[Image, ...]
    """The images as people see them. The next two fields are for the model."""
    copies: tuple[Attachment, ...]
    note: str


def attach(
    session: Session, account_id: str, project_id: str, uploads: Sequence[Upload]
) -> Attached:
    """Gives each upload a path in the app. It is saved there when its message reaches the model."""
    if len(uploads) > MAX_ATTACHMENTS:
        raise SlopwebError(f"A prompt can have at most {MAX_ATTACHMENTS} images.")
    attached: dict[str, ImageRow] = {}
    waiting = (image for row in pending.of(session, project_id) for image in row.shown["images"])
    taken = files.listing(session, project_id) | {image["path"]: image["hash"] for image in waiting}
    for one in uploads:
        image = images.find(session, account_id, one.hash)
        if image is None:
            raise SlopwebError(f"{gist(one.name, 60)} is no longer here. Attach it again.")
        images.show_in(session, project_id, image.hash)
        path = _path(one.name, image, taken)
        attached[path], taken[path] = image, image.hash

    listed = ", ".join(f"{path} ({i.width} by {i.height})" for path, i in attached.items())
    note = f"[slopweb] Attached images, saved in the app for you to import if they belong: {listed}"
    return Attached(
        tuple(Image(path=path, hash=image.hash) for path, image in attached.items()),
        tuple(Attachment(path, image.view, image.view_type) for path, image in attached.items()),
        note if attached else "",
    )


def _path(name: str, image: ImageRow, taken: Mapping[str, str]) -> str:
    """Returns a plain path for an upload, which replaces no other file."""
    stem = plain_name(PurePosixPath(name).stem, 40) or "image"
    by_name = {path.lower(): digest for path, digest in taken.items()}
    numbers = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (f"{FOLDER}/{stem}{number}{image.suffix}" for number in numbers)
    return next(path for path in paths if path not in by_name or taken.get(path) == image.hash)
