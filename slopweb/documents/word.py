"""Reads a Word document as Markdown, with its headings, lists and tables."""

import io
import re
import zipfile
from xml.etree import ElementTree

import mammoth

from slopweb.documents import excerpts, markup, office
from slopweb.documents.results import Document, Excerpt, Place, Summary, UnreadableError

_MAX_UNPACKED_BYTES = 100_000_000
_BEFORE_MARGINS = "\n\nIn its headers and footers: "
_MARGIN = re.compile(r"word/(header|footer)\d*\.xml")


def describe(document: Document) -> Summary:
    text = _markdown(document)
    words = text.partition(_BEFORE_MARGINS)[0].split()
    label = excerpts.counted(sum(any(map(str.isalnum, word)) for word in words), "word")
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
        margins = _margins(document.content)
    except MemoryError:
        raise
    except Exception:
        raise UnreadableError("is damaged, or is no Word document. Save it as .docx.") from None
    if text := markup.markdown(html):
        return text + _BEFORE_MARGINS + margins if margins else text
    raise UnreadableError("has no text. If it has only pictures, save it as a PDF.")


def _margins(content: bytes) -> str:
    """Returns the text that mammoth leaves out. A letterhead's address is there."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    texts: dict[str, None] = {}
    for name in filter(_MARGIN.fullmatch, archive.namelist()):
        for paragraph in ElementTree.fromstring(archive.read(name)).iterfind(".//{*}p"):
            runs = (one.text or " " for one in paragraph.iter() if one.tag.endswith(("}t", "}tab")))
            texts["".join(runs).strip()] = None
    return " / ".join(filter(None, texts))
