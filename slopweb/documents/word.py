"""Reads a Word document as Markdown, with its headings, lists and tables."""

import io

import mammoth

from slopweb.documents import excerpts, markup, office
from slopweb.documents.results import Document, Excerpt, Place, Summary, UnreadableError

_MAX_UNPACKED_BYTES = 100_000_000


def describe(document: Document) -> Summary:
    text = _markdown(document)
    label = excerpts.counted(sum(any(map(str.isalnum, word)) for word in text.split()), "word")
    start = excerpts.from_line(excerpts.lines_of(text), room=excerpts.DESCRIPTION_CHARACTERS)
    return Summary(label, f"A Word document of {label}, as Markdown:\n{start}")


def read_on(document: Document, place: Place) -> Excerpt:
    return Excerpt(excerpts.from_line(excerpts.lines_of(_markdown(document)), place.start))


def _markdown(document: Document) -> str:
    office.check(document.content, _MAX_UNPACKED_BYTES)
    try:
        html = mammoth.convert_to_html(
            io.BytesIO(document.content),
            convert_image=mammoth.images.img_element(lambda _: {}),
            include_embedded_style_map=False,
            style_map="p[style-name='Title'] => h1:fresh",
        ).value
    except MemoryError:
        raise
    except Exception:
        raise UnreadableError("is damaged, or is no Word document. Save it as .docx.") from None
    if text := markup.markdown(html):
        return text
    raise UnreadableError("has no text. If it has only pictures, save it as a PDF.")
