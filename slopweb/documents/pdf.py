"""Reads a PDF's pages as text, and as pictures where they are scans."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import pypdfium2 as pdfium

from slopweb import images
from slopweb.documents import excerpts, office
from slopweb.documents.results import Document, Excerpt, Place, Summary, UnreadableError

MAX_PICTURES = 4


def describe(document: Document) -> Summary:
    with _opened(document) as pdf:
        label = excerpts.counted(len(pdf), "page")
        start = _excerpt(pdf, Place(), excerpts.EXCERPT_CHARACTERS)
    return Summary(label, f"A PDF of {label}.\n{start.text}", start.pictures)


def read_on(document: Document, place: Place) -> Excerpt:
    with _opened(document) as pdf:
        return _excerpt(pdf, place, excerpts.EXCERPT_CHARACTERS)


@contextmanager
def _opened(document: Document) -> Iterator[pdfium.PdfDocument]:
    try:
        with pdfium.PdfDocument(document.content) as pdf:
            yield pdf
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UnreadableError(office.LOCKED) from None
        raise UnreadableError("is damaged, or is not a PDF. Save it again.") from None


def _excerpt(pdf: pdfium.PdfDocument, place: Place, room: int) -> Excerpt:
    excerpts.require_start(place.start, len(pdf), "page")
    parts: list[str] = []
    pictures: dict[str, images.Picture] = {}
    for number in range(place.start, len(pdf) + 1):
        page = pdf[number - 1]
        text = "" if place.as_pictures else page.get_textpage().get_text_bounded().strip()[:room]
        room -= len(text)
        if parts and (room < 0 or (not text and len(pictures) == MAX_PICTURES)):
            break
        if not text:
            pictures[f"Page {number}"] = _picture(page)
        parts.append(f"--- Page {number} ---\n{text or '(Given as a picture.)'}")
    last = place.start + len(parts) - 1
    parts.append(excerpts.ending(place.start, last, len(pdf), "page"))
    return Excerpt("\n".join(parts), pictures)


def _picture(page: pdfium.PdfPage) -> images.Picture:
    drawn = page.render(scale=(images.VIEW_EDGE - 1) / max(page.get_size())).to_pil()
    drawn.convert("RGB").save(buffer := io.BytesIO(), "JPEG", quality=85)
    return images.of_screenshot(buffer.getvalue())
