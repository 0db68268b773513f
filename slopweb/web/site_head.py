"""Puts a site's title, description and images into its page, with the script that reports."""

from collections.abc import Mapping
from contextlib import suppress
from html.parser import HTMLParser
from itertools import accumulate
from typing import NamedTuple

from slopweb.web.pages import fragment

_LONGEST_HEAD = 100_000
_IN_HEAD = {"html", "head", "base", "link", "meta", "noscript", "script", "style", "title"}
_SETTINGS = {
    **dict.fromkeys(("title", "og:title", "twitter:title"), "title"),
    **dict.fromkeys(("description", "og:description", "twitter:description"), "description"),
    **dict.fromkeys(("icon", "shortcut icon", "apple-touch-icon"), "icon"),
    **dict.fromkeys(("og:image", "twitter:image", "twitter:card"), "picture"),
}
"""The setting that takes the place of each of a page's own tags."""


class Head(NamedTuple):
    """What goes into a page. Where one of these is empty, the page keeps its own."""

    title: str
    description: str
    icon: str
    picture: str


def with_head(page: bytes, head: Head) -> bytes:
    html = page.decode()
    found = _OwnTags(html)
    parts, at = [html[: found.start], fragment("site_head", **head._asdict())], found.start
    for setting, start, end in found.tags:
        if getattr(head, setting) and start >= at:
            parts.append(html[at:start])
            at = end
    return "".join([*parts, html[at:]]).encode()


class _OwnTags(HTMLParser):
    """Finds where a page's head begins, and the tags in it that a setting can replace."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.start = 0
        self.tags: list[tuple[str, int, int]] = []
        self._html = html
        self._lines = [0, *accumulate(len(line) + 1 for line in html.split("\n"))]
        self._title_at: int | None = None
        self._is_in_head = True
        with suppress(AssertionError):  # The parser's answer to a `<![` that it does not know.
            self.feed(html[:_LONGEST_HEAD])

    def handle_decl(self, decl: str) -> None:
        self.start = self.start or self._end()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._is_in_head &= tag in _IN_HEAD or tag == "img"  # As in a <noscript>.
        if not self._is_in_head:
            return
        end = self._at() + len(self.get_starttag_text() or "")
        if tag in ("html", "head"):
            self.start = end
        elif tag == "title":
            self._title_at = self._at()
        elif setting := _setting_for(dict(attrs)):
            self.tags.append((setting, self._at(), end))

    def handle_endtag(self, tag: str) -> None:
        if tag == "title" and self._title_at is not None:
            self.tags.append(("title", self._title_at, self._end()))
            self._title_at = None

    def _at(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column

    def _end(self) -> int:
        return self._html.index(">", self._at()) + 1


def _setting_for(attributes: Mapping[str, str | None]) -> str | None:
    name = attributes.get("property") or attributes.get("name") or attributes.get("rel") or ""
    # og:image:width and its like go with og:image.
    return _SETTINGS.get(":".join(name.lower().split(":")[:2]))
