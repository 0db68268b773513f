"""Reads text and Markdown."""

from slopweb.documents import excerpts
from slopweb.documents.results import Document, Excerpt, Place, Summary, UnreadableError


def describe(document: Document) -> Summary:
    lines = excerpts.lines_of(document.text())
    if not lines:
        raise UnreadableError("is empty. Save it again.")
    text = excerpts.from_line(lines, room=excerpts.DESCRIPTION_CHARACTERS)
    return Summary(excerpts.counted(len(lines), "line"), text)


def read_on(document: Document, place: Place) -> Excerpt:
    return Excerpt(excerpts.from_line(excerpts.lines_of(document.text()), place.start))
