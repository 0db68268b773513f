"""Turns HTML into Markdown: all of a document, or what matters of a web page."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from slopweb.documents.excerpts import shortened

_UNSEEN = (
    "head, title, script, style, template, svg, canvas, select, dialog, [role=dialog], "
    "[role=alertdialog], [hidden]:not([role=tabpanel])"
)
_NAVIGATION = "nav, [role=navigation]"
_LONGEST_ADDRESS = 300
_MOST_LINKS = 40
_MAIN_CHARACTERS = 1_000_000
_REST_CHARACTERS = 3_000


def markdown(html: str) -> str:
    return _converted(BeautifulSoup(html, "html.parser"))


def main_text(html: str | bytes, url: str, charset: str | None) -> str:
    """Returns a page's title and main text, and then, in short, what surrounds them.

    A site's address and opening hours are in its footer, and its other pages in its navigation.
    """
    with warnings.catch_warnings(action="ignore"):
        page = BeautifulSoup(html, "html.parser", from_encoding=charset)
    title = page.title.get_text() if page.title else ""
    about = _attribute(page.select_one("meta[name=description]"), "content")
    base = _absolute(url, _attribute(page.select_one("base[href]"), "href")) or url
    _remove(page.select(_UNSEEN))
    _resolve(page, base)
    found = page.select(f":is({_NAVIGATION}) a[href]", limit=_MOST_LINKS)
    links = ", ".join(dict.fromkeys(filter(None, map(_converted, found))))[:_REST_CHARACTERS]
    _remove(page.select(_NAVIGATION))
    main = _main(page)
    text = _converted(main.extract() if main else page)
    rest = _converted(page) if main else ""
    parts = [
        title.strip() and f"Title: {shortened(title, 200)}",
        about and f"Description: {shortened(about, 400)}",
        f"\n{text[:_MAIN_CHARACTERS] or '(The page has no text.)'}",
        rest and f"\n--- Around the main text ---\n{rest[:_REST_CHARACTERS]}",
        links and f"\n--- Navigation ---\n{links}",
    ]
    return "\n".join(part for part in parts if part)


def _converted(element: Tag) -> str:
    for text in element.find_all(string=re.compile(r"\|")):
        if text.find_parent("table"):
            text.replace_with(text.replace("|", r"\|"))
    # Without a mark, 12 and its raised 50 cents would be 1250.
    for raised in element.find_all("sup"):
        if raised.get_text(strip=True):
            raised.insert(0, "^")
    converter = MarkdownConverter(
        heading_style="ATX",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    try:
        markdown = converter.convert_soup(element)
    except RecursionError:
        # Tags that are never closed nest this deep.
        markdown = element.get_text("\n")
    return re.sub(r"\n\s*\n", "\n\n", markdown).strip()


def _main(page: BeautifulSoup) -> Tag | None:
    """Returns the element that the page marks as its main part, if much of the text is in it."""
    for selector in ("main, [role=main]", "article"):
        found = page.select(selector)
        if len(found) == 1 and _length(found[0]) * 2 >= _length(page) - _REST_CHARACTERS / 2:
            return found[0]
    return None


def _length(element: Tag) -> int:
    return len(element.get_text(strip=True))


def _resolve(page: BeautifulSoup, base: str) -> None:
    """Makes addresses whole, and drops those that cannot be fetched or would fill the text."""
    for element in page.select("a, img"):
        name = "href" if element.name == "a" else "src"
        written = _attribute(element, name)
        address = "" if written.startswith("#") else written and _absolute(base, written)
        del element["title"], element[name]
        if address:
            element[name] = address
        elif element.name == "img":
            element.replace_with(_attribute(element, "alt"))


def _absolute(base: str, address: str) -> str:
    with suppress(ValueError):
        whole = urljoin(base, address.strip())
        if len(whole) <= _LONGEST_ADDRESS and re.match("https?:|mailto:|tel:", whole):
            return whole
    return ""


def _attribute(element: Tag | None, name: str) -> str:
    return str(element.get(name) or "") if element else ""


def _remove(elements: Iterable[Tag]) -> None:
    for element in elements:
        element.extract()
