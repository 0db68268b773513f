"""The formats that are read, and the module that reads each."""

import importlib
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Protocol, cast

from slopweb.documents.results import Document, Excerpt, Kind, Place, Summary, UnreadableError

MAX_BYTES = 50_000_000


class Reader(Protocol):
    """What the module of each kind has."""

    def describe(self, document: Document) -> Summary: ...
    def read_on(self, document: Document, place: Place) -> Excerpt: ...


@dataclass(frozen=True)
class Format:
    kind: Kind
    media_type: str

    @property
    def reader(self) -> Reader:
        return cast(Reader, importlib.import_module(f"slopweb.documents.{_READERS[self.kind]}"))


_READERS: dict[Kind, str] = {
    "table": "tables.reader",
    "json": "json_files",
    "pdf": "pdf.reader",
    "word": "word",
    "text": "plain_text",
    "svg": "svg",
    "font": "fonts",
    "audio": "media",
    "video": "media",
}
_OFFICE = "application/vnd.openxmlformats-officedocument"
FORMATS = {
    ".csv": Format("table", "text/csv"),
    ".tsv": Format("table", "text/tab-separated-values"),
    ".xlsx": Format("table", f"{_OFFICE}.spreadsheetml.sheet"),
    ".xls": Format("table", "application/vnd.ms-excel"),
    ".ods": Format("table", "application/vnd.oasis.opendocument.spreadsheet"),
    ".json": Format("json", "application/json"),
    ".pdf": Format("pdf", "application/pdf"),
    ".docx": Format("word", f"{_OFFICE}.wordprocessingml.document"),
    ".md": Format("text", "text/markdown"),
    ".markdown": Format("text", "text/markdown"),
    ".txt": Format("text", "text/plain"),
    ".svg": Format("svg", "image/svg+xml"),
    ".woff2": Format("font", "font/woff2"),
    ".woff": Format("font", "font/woff"),
    ".ttf": Format("font", "font/ttf"),
    ".otf": Format("font", "font/otf"),
    ".mp3": Format("audio", "audio/mpeg"),
    ".m4a": Format("audio", "audio/mp4"),
    ".wav": Format("audio", "audio/wav"),
    ".ogg": Format("audio", "audio/ogg"),
    ".flac": Format("audio", "audio/flac"),
    ".mp4": Format("video", "video/mp4"),
    ".webm": Format("video", "video/webm"),
    ".mov": Format("video", "video/quicktime"),
}
_SAVE_AS = {
    "a PDF or a .docx file": (".doc", ".odt", ".pages", ".rtf"),
    "a PDF": (".ppt", ".pptx", ".odp", ".key"),
    "an .xlsx or CSV file": (".numbers", ".xlsm", ".xlsb"),
    "an SVG": (".ai", ".eps"),
    "an MP4": (".avi", ".mkv", ".wmv"),
}


def document_of(name: str, content: bytes) -> Document:
    """Refuses a file whose name or size rules it out."""
    suffix = PurePosixPath(name).suffix.lower()
    if suffix not in FORMATS:
        other = next((form for form, suffixes in _SAVE_AS.items() if suffix in suffixes), "")
        kinds = "CSV, Excel, JSON, PDF, Word, Markdown, text, SVG, a font, audio or video"
        advice = f"Save it as {other}" if other else f"Use a picture, {kinds}"
        raise UnreadableError(f"is of a kind that slopweb does not read. {advice}.")
    if len(content) > MAX_BYTES:
        raise UnreadableError(f"is larger than {MAX_BYTES // 10**6} MB. Use a smaller file.")
    if not content:
        raise UnreadableError("is empty. Save it again.")
    return Document(content, suffix)
