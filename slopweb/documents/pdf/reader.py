"""Reads a PDF's pages as text, and as pictures where they are scans."""

import io
import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager

import pypdfium2 as pdfium

from slopweb import images
from slopweb.documents import excerpts, office
from slopweb.documents.pdf import layout, words
from slopweb.documents.results import Document, Excerpt, Place, Summary, UnreadableError

MAX_PICTURES = 4

_PAGE_CHARACTERS = 24_000
_SIGNS = (
    "In its text, | is a wide gap, | | an empty cell, … a row of dots, "
    "and ^ is before raised digits."
)
_UNREADABLE = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")


def describe(document: Document) -> Summary:
    with _opened(document) as pdf:
        label = excerpts.counted(len(pdf), "page")
        start = _excerpt(pdf, Place())
    return Summary(label, f"A PDF of {label}. {_SIGNS}\n{start.text}", start.pictures)


def read_on(document: Document, place: Place) -> Excerpt:
    with _opened(document) as pdf:
        return _excerpt(pdf, place)


@contextmanager
def _opened(document: Document) -> Iterator[pdfium.PdfDocument]:
    try:
        with pdfium.PdfDocument(document.content) as pdf:
            yield pdf
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UnreadableError(office.LOCKED) from None
        raise UnreadableError("is damaged, or is not a PDF. Save it again.") from None


def _excerpt(pdf: pdfium.PdfDocument, place: Place) -> Excerpt:
    excerpts.require_start(place.start, len(pdf), "page")
    room = excerpts.EXCERPT_CHARACTERS
    parts: list[str] = []
    pictures: dict[str, images.Picture] = {}
    for number in range(place.start, len(pdf) + 1):
        page = pdf[number - 1]
        text, needs_picture = ("(Given as a picture.)", True) if place.as_pictures else _read(page)
        part = f"--- Page {number} ---\n{text}"
        room -= len(part)
        if parts and (room < 0 or (needs_picture and len(pictures) == MAX_PICTURES)):
            break
        if needs_picture:
            pictures[f"Page {number}"] = _picture(page)
        parts.append(part)
    last = place.start + len(parts) - 1
    parts.append(excerpts.ending(place.start, last, len(pdf), "page"))
    return Excerpt("\n".join(parts), pictures)


def _read(page: pdfium.PdfPage) -> tuple[str, bool]:
    """Returns a page's text, and whether the page must also be seen."""
    upright, turned = words.of_page(page)
    text = f"{layout.text_of(upright)}\n\n{turned}".strip()
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if len(_UNREADABLE.findall(text)) * 4 > len(text):
        return "(Its fonts hide their letters, so it is given as a picture.)", True
    text = _UNREADABLE.sub("\ufffd", text)
    if len(text) > _PAGE_CHARACTERS:
        text = f"{text[:_PAGE_CHARACTERS]}\n(The rest of this page is cut.)"
    drawn = list(itertools.islice(page.get_objects(), 2000))
    if not text:
        return ("(It is a scan or a drawing, given as a picture.)", True) if drawn else ("", False)
    scans = (one for one in drawn if one.type == pdfium.raw.FPDF_PAGEOBJ_IMAGE)
    covered = sum(_area(*one.get_bounds()) for one in scans) / (_area(*page.get_bbox()) or 1)
    is_outlined = sum(one.type == pdfium.raw.FPDF_PAGEOBJ_PATH for one in drawn) > len(text)
    if covered > 0.8 or (len(text) < 200 and (covered > 0.3 or is_outlined)):
        return f"{text}\n(It is mostly drawn, so it is also given as a picture.)", True
    return text, False


def _area(left: float, bottom: float, right: float, top: float) -> float:
    return (right - left) * (top - bottom)


def _picture(page: pdfium.PdfPage) -> images.Picture:
    drawn = page.render(scale=(images.VIEW_EDGE - 1) / max(page.get_size())).to_pil()
    drawn.convert("RGB").save(buffer := io.BytesIO(), "JPEG", quality=85)
    return images.of_screenshot(buffer.getvalue())
