"""Fetches an address, and returns what a model can read of it: a page, a file or a picture."""

import asyncio
import base64
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

import httpx
from cachetools import TTLCache

from slopweb import images
from slopweb.documents import excerpts, jobs, reading
from slopweb.documents.formats import FORMATS
from slopweb.documents.results import Excerpt
from slopweb.errors import SlopwebError
from slopweb.fetching import download
from slopweb.fetching.download import Download, FetchError
from slopweb.fetching.proxy import Proxy
from slopweb.inspection.on_demand import OnDemand

MAX_HTML_BYTES = 5_000_000
SCRIPT_SECONDS = 8
"""The CPU time that a page's scripts may take. Meanwhile a check may wait for the browser."""

_PAGE_TYPES = ("text/html", "application/xhtml+xml", "")
_PDF = b"%PDF-"
_SUFFIXES = {form.media_type: suffix for suffix, form in FORMATS.items()}
_TEXT_ENDINGS = ("xml", "javascript", "yaml")
_MOST_PARTS = 6
_KEPT_CHARACTERS = 20_000_000
_KEPT_SECONDS = 600


@dataclass(frozen=True)
class Fetched:
    text: str
    """It is all the site's, or made from what the site sent."""
    pictures: dict[str, images.Picture] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    """What slopweb has to say about the fetch, in its own words alone."""
    ok: bool = True


@dataclass(frozen=True)
class _Drawn:
    url: str
    html: str
    style: Sequence[str]
    screenshots: Sequence[str]


class Fetcher:
    def __init__(self, allowed: Collection[str], browser: OnDemand | None) -> None:
        """Without a browser, a page is read as its server sent it."""
        self._allowed = allowed
        self._browser = browser
        self._texts = TTLCache[tuple[str, str], str](_KEPT_CHARACTERS, _KEPT_SECONDS, getsizeof=len)
        """Pages by project and address, so that reading on counts the same lines."""

    async def fetch(self, project_id: str, url: str, start: int = 0, look: bool = False) -> Fetched:
        """Returns a description or, from `start` on, an excerpt. Raises a `SlopwebError`."""
        if start > 1 and not look and (text := self._texts.get((project_id, url))):
            return Fetched(_from_line(text, start))
        got = await download.get(url, self._allowed)
        if got.status >= 300:
            return _refusal(got)
        if got.media_type in _PAGE_TYPES and not got.content.startswith(_PDF):
            page = await self._page(got, look)
            self._texts[project_id, url] = page.text
            return Fetched(_from_line(page.text, start), page.pictures, page.remarks)
        if got.media_type.startswith("image/") and got.media_type != "image/svg+xml":
            return await _picture(got)
        excerpt = await _file(got, start, look)
        return Fetched(excerpt.text, dict(excerpt.pictures))

    async def _page(self, got: Download, look: bool) -> Fetched:
        proxy, remarks = Proxy(self._allowed), []
        html: str | bytes = got.content[:MAX_HTML_BYTES]
        try:
            drawn = await self._draw(str(got.url), proxy, look)
            html = drawn.html
        except SlopwebError as error:
            drawn = _Drawn(str(got.url), "", (), ())
            lacking = ", and there are no colours, fonts or screenshot" * look
            remarks.append(f"{error} So the page was read without its scripts{lacking}.")
        if proxy.refused:
            remarks.append("The page asked for private addresses, which were refused.")
        with reading.naming("The page"):
            text = await reading.isolated(partial(jobs.main_text, html, drawn.url, got.charset))
        pictures = {
            f"The page, part {number}": images.of_screenshot(base64.b64decode(shot))
            for number, shot in enumerate(drawn.screenshots, 1)
        }
        head = [f"Address: {drawn.url[:500]}", *drawn.style]
        return Fetched("\n".join([*head, text]), pictures, remarks)

    async def _draw(self, url: str, proxy: Proxy, look: bool) -> _Drawn:
        if self._browser is None:
            raise FetchError("This server opens no browser.")
        async with proxy.serving() as address:
            page = {"url": url, "proxy": address, "look": look, "scriptSeconds": SCRIPT_SECONDS}
            reply = await self._browser.ask({"outside": page})
        if "unopened" in reply:
            raise FetchError(f"In the browser, the page {reply['unopened']}.")
        return _Drawn(**reply)


def _from_line(text: str, start: int) -> str:
    with reading.naming("The page"):
        return excerpts.from_line(excerpts.lines_of(text), max(start, 1))


def _refusal(got: Download) -> Fetched:
    """An API says what is wrong in its answer. A page for errors only says it at length."""
    status = f"{got.status} {httpx.codes.get_reason_phrase(got.status)}".strip()
    is_terse = got.media_type.endswith(("json", "text/plain"))
    said = got.content[:1000].decode(errors="replace") if is_terse else ""
    return Fetched(said, remarks=[f"Error: The site answered {status}."], ok=False)


async def _picture(got: Download) -> Fetched:
    try:
        picture = await asyncio.to_thread(images.read_picture, got.content, download.MAX_BYTES)
    except images.ImageError as error:
        raise FetchError(f"The picture {error}") from None
    size = f"It is a picture of {picture.width} by {picture.height} pixels."
    parts = {f"The picture, part {n}": one for n, one in enumerate(picture.parts[:_MOST_PARTS], 1)}
    return Fetched("", parts or {"The picture": picture}, [size])


async def _file(got: Download, start: int, look: bool) -> Excerpt:
    suffix, content = _suffix(got), got.content
    if got.charset and got.media_type.startswith("text/"):
        content = content.decode(got.charset, "replace").encode()
    name, as_pictures = f"download{suffix}", look and suffix == ".pdf"
    if start or as_pictures:
        return await reading.read_on(name, content, start=start, as_pictures=as_pictures)
    described = await reading.describe(name, content)
    return Excerpt(described.text, described.pictures)


def _suffix(got: Download) -> str:
    """Goes by the media type, unless that is one which servers give to any file."""
    named = PurePosixPath(got.url.path).suffix.lower()
    if got.content.startswith(_PDF):
        return ".pdf"
    if got.media_type.endswith("json"):
        return ".json"
    if got.media_type in _SUFFIXES and got.media_type != "text/plain":
        return _SUFFIXES[got.media_type]
    if named in FORMATS:
        return named
    if got.media_type.startswith("text/") or got.media_type.endswith(_TEXT_ENDINGS):
        return ".txt"
    raise FetchError("It is not a page, a picture, or a kind of file that slopweb reads.")
