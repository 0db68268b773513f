"""The slow half of `generate_image`."""

import asyncio
from pathlib import PurePosixPath

from slopweb.agent.comms import CommsRecorder
from slopweb.agent.journal import Journal
from slopweb.agent.outcomes import Files, ImageOrder, Outcome
from slopweb.agent.retries import with_retries
from slopweb.agent.tools import GenerateImage
from slopweb.images import MAX_GENERATED_BYTES, ImageError, read_picture
from slopweb.providers.failures import ProviderError
from slopweb.providers.painter import Painter
from slopweb.store.files import blob_hash
from slopweb.trajectory.events import FileChange, Image, ToolStarted


async def paint(journal: Journal, painter: Painter, wanted: ImageOrder, files: Files) -> Outcome:
    """A failure is the tool's result, so the model can build on without the image."""
    path, comms = wanted.path, CommsRecorder(journal, painter.endpoint, "image")

    async def attempt() -> bytes:
        await journal.record(ToolStarted(name=GenerateImage.name, path=path))
        async with comms.watching():
            content, response = await painter.paint(wanted.prompt, wanted.size, comms.hear)
        await comms.end(response, text=f"An image for {path}", usage=painter.usage(response))
        return content

    try:
        content, suffix = await with_retries(journal, attempt), PurePosixPath(path).suffix.lower()
        picture = await asyncio.to_thread(read_picture, content, MAX_GENERATED_BYTES, suffix)
    except ProviderError as error:
        # It goes to another provider, and may quote this one's key.
        return Outcome(f"Error: {journal.redactor.text(str(error))}", ok=False)
    except ImageError as error:
        return Outcome(f"Error: What the image endpoint sent {error}", ok=False)

    digest = await journal.keep(picture)
    before = blob_hash(files[path]) if path in files else None
    action = "edited" if before else "created"
    return Outcome(
        f"Saved {path}, {picture.width} by {picture.height} pixels.",
        change=FileChange(path=path, action=action, before=before, after=digest),
        writes={path: picture.content},
        image=Image(path=path, hash=digest),
    )
