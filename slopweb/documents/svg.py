"""Describes an SVG by its size, colours and words. It is never drawn."""

import re
from collections import Counter
from xml.etree import ElementTree

from slopweb.documents import excerpts, plain_text
from slopweb.documents.results import Document, Summary, UnreadableError

read_on = plain_text.read_on

_SOURCE_CHARACTERS = 2_000
_COLOUR = re.compile(
    r"(?:fill|stroke|color)\s*[:=]\s*[\"']?"
    r"(?!none|url|inherit|transparent)(#[\da-f]{3,8}|(?:rgb|hsl)a?\([^)]{1,40}\)|[a-z]{3,20})",
    re.IGNORECASE,
)


def describe(document: Document) -> Summary:
    source = document.text().strip()
    try:
        root = ElementTree.fromstring(source)
    except ElementTree.ParseError as error:
        raise UnreadableError(f"is a damaged SVG ({error}). Export it again.") from None
    if root.tag.rpartition("}")[2] != "svg":
        raise UnreadableError("is not an SVG. Export it again.")
    size = _size(root)
    colours = Counter(colour.lower() for colour in _COLOUR.findall(source)).most_common(12)
    texts = (one for tag in ("title", "text") for one in root.iterfind(f".//{{*}}{tag}"))
    words = excerpts.shortened(" / ".join("".join(one.itertext()) for one in texts), 300)
    facts = [
        f"An SVG drawing{f', {size}' if size else ''}.",
        colours and f"Colours, most used first: {', '.join(colour for colour, _ in colours)}.",
        words and f"Its words: {words}",
        source if len(source) <= _SOURCE_CHARACTERS else "(Read on with start=1 for its source.)",
    ]
    return Summary(size or "drawing", "\n".join(str(fact) for fact in facts if fact))


def _size(root: ElementTree.Element) -> str:
    sides = [root.get(side, "").removesuffix("px") for side in ("width", "height")]
    if not all(sides) or "%" in "".join(sides):
        sides = root.get("viewBox", "").replace(",", " ").split()[2:4]
    return " × ".join(side[:12] for side in sides)
