"""Reads and changes an app's elements and its theme, with the parsers of the bundler's process."""

import codecs
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from slopweb.errors import SlopwebError
from slopweb.preview.bundler import Bundler

Files = Mapping[str, bytes]

MAX_TEXT = 10_000

_HAS_ELEMENTS = re.compile(r".*\.([jt]sx|js)")


class Place(BaseModel):
    """Where an element's tag begins, in the content of a file that has the hash `blob`."""

    file: str = Field(max_length=200)
    line: int
    column: int
    blob: str = Field(max_length=64)


class Pick(BaseModel):
    """An element as the preview saw it. The app itself says all this, so none of it is trusted."""

    places: Annotated[list[Place], Field(min_length=1, max_length=8)]
    """Its own place, and then those of the components that it is part of."""
    tag: str = Field(max_length=40)
    text: str = Field("", max_length=200)
    copies: int = 1
    width: int = 1280


class ElementChange(BaseModel, hide_input_in_errors=True):
    kind: Literal["text", "style", "picture", "delete"]
    index: int = 0
    """Which of the element's texts."""
    key: str = Field("", max_length=40)
    """Which property of its style."""
    value: str = Field("", max_length=MAX_TEXT)


class ThemeChange(BaseModel):
    kind: Literal["color", "radius", "font"]
    key: str = Field(max_length=200)
    value: str = Field(max_length=200)


class SourceEditor:
    def __init__(self, bundler: Bundler) -> None:
        self._bundler = bundler

    async def element(self, files: Files, pick: Pick) -> dict[str, Any]:
        return dict(await self._bundler.consult(files, about="element", pick=pick.model_dump()))

    async def change_element(self, files: Files, pick: Pick, change: ElementChange) -> Files:
        order = {"pick": pick.model_dump(), "change": change.model_dump()}
        return _changed(files, **await self._bundler.consult(files, about="element", **order))

    async def theme(self, files: Files) -> dict[str, Any]:
        return dict(await self._bundler.consult(files, about="theme"))

    async def change_theme(self, files: Files, change: ThemeChange) -> Files:
        answer = await self._bundler.consult(files, about="theme", change=change.model_dump())
        return _changed(files, **answer)

    async def main_line(self, place: Place, content: bytes) -> int:
        files = {place.file: content}
        return int(await self._bundler.consult(files, about="mainLine", place=place.model_dump()))

    async def elements_on(self, lines: Mapping[str, tuple[bytes, Sequence[int]]]) -> list[Any]:
        """Returns the places of the elements on some lines of each file."""
        files = {path: lines[path][0] for path in lines if _HAS_ELEMENTS.fullmatch(path)}
        numbers = {path: lines[path][1] for path in files}
        return list(await self._bundler.consult(files, about="elementsOn", lines=numbers))


def _changed(files: Files, path: str, text: str) -> Files:
    """The bundler has a file without its byte order mark, and loses bytes that are no text."""
    try:
        files[path].decode()
    except UnicodeDecodeError:
        raise SlopwebError(f"{path} is not saved as UTF-8, so it cannot be changed here.") from None
    mark = codecs.BOM_UTF8 * files[path].startswith(codecs.BOM_UTF8)
    return {path: mark + text.encode(errors="replace")}
