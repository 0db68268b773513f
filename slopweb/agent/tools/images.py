"""The tool that generates an image. A failure becomes its result, so the turn can go on."""

import asyncio
from pathlib import PurePosixPath
from typing import Literal

from pydantic import Field

from slopweb.agent.app_files import writable_path
from slopweb.agent.comms import CommsRecorder
from slopweb.agent.outcomes import Files, Outcome, ToolError
from slopweb.agent.retries import with_retries
from slopweb.agent.tool import Effect, Tool, ToolContext
from slopweb.agent.turn_models import TurnModels
from slopweb.images import FORMATS, MAX_GENERATED_BYTES, ImageError, read_picture
from slopweb.providers.failures import ProviderError
from slopweb.store.apps.files import blob_hash
from slopweb.trajectory.events import Display, FileChange, Image

SIZES = {"any": "", "square": "1024x1024", "landscape": "1536x1024", "portrait": "1024x1536"}


class GenerateImage(Tool):
    """Generate a photo or an illustration, and save it in the app.

    It is slow and costs money: use it for the few pictures that carry a page, not for icons.
    Import the file to get its URL.
    """

    name = "generate_image"
    effect = Effect.CHANGES_PROJECT | Effect.ACTS_OUTSIDE
    may_run_again = False
    display = Display(
        doing="Generating",
        done="Generated",
        failed="Could not generate",
        icon="image",
        subject=("path",),
        gist="prompt",
        guests_see="successes",
    )

    prompt: str = Field(min_length=1, max_length=32_000, description="Subject, style and light.")
    path: str = Field(description="Such as src/assets/hero.jpg. It ends in .jpg, .png or .webp.")
    shape: Literal["any", "square", "landscape", "portrait"] = "any"

    @classmethod
    def is_offered(cls, models: TurnModels) -> bool:
        return models.image_model is not None

    async def perform(self, context: ToolContext) -> Outcome:
        return await self.save(context, self.checked_path(context.files), SIZES[self.shape])

    def checked_path(self, files: Files) -> str:
        path = writable_path(files, self.path)
        if PurePosixPath(path).suffix.lower() not in FORMATS:
            raise ToolError("An image's path must end in .jpg, .png or .webp.")
        return path

    async def save(self, context: ToolContext, path: str, size: str) -> Outcome:
        journal, suffix = context.journal, PurePosixPath(path).suffix.lower()
        try:
            content = await with_retries(journal, lambda: self._generate(context, path, size))
            picture = await asyncio.to_thread(read_picture, content, MAX_GENERATED_BYTES, suffix)
        except ProviderError as error:
            # It goes to another provider, and may quote this one's key.
            return Outcome(f"Error: {journal.redactor.text(str(error))}", ok=False)
        except ImageError as error:
            return Outcome(f"Error: What the image endpoint sent {error}", ok=False)

        digest = await journal.keep(picture)
        before = blob_hash(context.files[path]) if path in context.files else None
        action = "edited" if before else "created"
        return Outcome(
            f"Saved {path}, {picture.width} by {picture.height} pixels.",
            change=FileChange(path=path, action=action, before=before, after=digest),
            writes={path: picture.content},
            image=Image(path=path, hash=digest),
        )

    async def _generate(self, context: ToolContext, path: str, size: str) -> bytes:
        model = context.image_model
        assert model is not None
        comms = CommsRecorder(context.journal, model.endpoint, "image")
        await self.report(context, path=path)
        async with comms.watching():
            content, response = await model.generate(self.prompt, size, comms.hear)
        await comms.end(response, text=f"An image for {path}", usage=model.usage(response))
        return content
