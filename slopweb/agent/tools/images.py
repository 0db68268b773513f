"""The tool that generates or edits an image. A failure is its result, and the turn goes on."""

import asyncio
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Literal

from pydantic import Field

from slopweb.agent.app_files import writable_path
from slopweb.agent.attachments import finding
from slopweb.agent.comms import CommsRecorder
from slopweb.agent.outcomes import Files, Outcome, ToolError, placed
from slopweb.agent.retries import with_retries
from slopweb.agent.tool import Effect, Tool, ToolContext
from slopweb.agent.turn_models import TurnModels
from slopweb.app_files import AppFiles
from slopweb.images import FORMATS, ImageError, Picture, web_picture
from slopweb.providers.failures import ProviderError
from slopweb.providers.image_model import EDITS_PATH
from slopweb.store.apps.paths import app_path
from slopweb.trajectory.events import Display, Image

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
    edit: str = Field("", description="A picture to start from: its path, or an attachment.")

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
        original = await self._original(context) if self.edit else None
        try:
            content = await with_retries(
                journal, lambda: self._generate(context, path, size, original)
            )
            picture = await asyncio.to_thread(web_picture, content, suffix=suffix)
        except ProviderError as error:
            # It goes to another provider, and may quote this one's key.
            return Outcome(f"Error: {journal.redactor.text(str(error))}", ok=False)
        except ImageError as error:
            return Outcome(f"Error: What the image endpoint sent {error}", ok=False)

        result = f"Saved {path}, {picture.width} by {picture.height} pixels."
        return replace(
            placed(context.files, path, picture.content, result),
            image=Image(path=path, hash=await journal.keep(picture)),
            label="Edited the picture" if original else "",
        )

    async def _original(self, context: ToolContext) -> Picture:
        if (path := app_path(self.edit)) in context.files:
            content = await AppFiles.of(context.files).read(path)
        else:
            _, content = await finding.named(context.journal, self.edit)
        # The endpoint takes no GIF.
        suffix = ".png" if content.startswith(b"GIF8") else ""
        try:
            return await asyncio.to_thread(web_picture, content, suffix=suffix)
        except ImageError as error:
            raise ToolError(f"{self.edit} {error}") from None

    async def _generate(
        self, context: ToolContext, path: str, size: str, original: Picture | None
    ) -> bytes:
        model = context.image_model
        assert model is not None
        comms = CommsRecorder(
            context.journal, model.endpoint, "image", EDITS_PATH if original else ""
        )
        await self.report(context, path=path)
        async with comms.watching():
            content, response = await model.generate(self.prompt, size, comms.hear, original)
        await comms.end(response, text=f"An image for {path}", usage=model.usage(response))
        return content
