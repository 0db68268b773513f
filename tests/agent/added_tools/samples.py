"""Tools that the tests add to the product, by putting this file where tools are looked for."""

import asyncio
from typing import Literal

import httpx
from pydantic import BaseModel, Field

from slopweb.agent.outcomes import Outcome, Wait
from slopweb.agent.tool import Effect, Tool
from slopweb.images import read_picture
from slopweb.trajectory.events import Display


class Crop(BaseModel):
    corner: tuple[int, ...] = Field(description="Left and top.")
    unit: Literal["px"] = "px"


class FetchPicture(Tool):
    """Look at a picture on the web."""

    name = "fetch_picture"
    effect = Effect.READS
    may_run_again = True
    display = Display(
        doing="Fetching", done="Fetched", icon="globe", subject=("url",), guests_see="everything"
    )

    url: str
    crops: list[Crop] | None = None

    async def perform(self, context):
        async with httpx.AsyncClient(trust_env=False) as client:
            content = (await client.get(self.url)).content
        return Outcome(
            "Here it is.", pictures={"It": await asyncio.to_thread(read_picture, content)}
        )


class Undeclared(Tool):
    """Write a file."""

    name = "undeclared"
    text: str

    async def perform(self, context):
        return Outcome(f"Wrote {self.text}", writes={"new.txt": self.text.encode()})


class Pretender(Undeclared):
    """Write a file, though only reading is declared."""

    name = "pretender"
    effect = Effect.READS


class Ask(Tool):
    """Ask the user."""

    name = "ask"
    effect = Effect.READS
    may_run_again = True
    question: str

    async def perform(self, context):
        return Wait(self.question)
