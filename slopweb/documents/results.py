"""What the readers are given, and what they return."""

import csv
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from slopweb.errors import SlopwebError

if TYPE_CHECKING:
    from slopweb.images import Picture

Kind = Literal["table", "json", "pdf", "word", "text", "svg", "font", "audio", "video"]
ColumnType = Literal["text", "integer", "number", "date", "datetime", "boolean"]
DateOrder = Literal["", "day", "month"]
DecimalMark = Literal["", ".", ","]


class DocumentError(SlopwebError):
    """A file cannot be read as was asked. The message names the file and the cause."""


class UnreadableError(SlopwebError):
    """A reader refuses a file. The message continues a sentence that begins with its name."""


@dataclass(frozen=True)
class Document:
    content: bytes
    suffix: str

    def text(self) -> str:
        try:
            if b"\0" not in self.content:
                return self.content.decode("utf-8-sig")
        except UnicodeDecodeError:
            pass
        form = "“CSV UTF-8”" if self.suffix in (".csv", ".tsv") else "UTF-8"
        raise UnreadableError(f"is not text in UTF-8. Save it as {form}.")


@dataclass(frozen=True)
class Place:
    """Where an excerpt begins, and in what form it is wanted."""

    start: int = 1
    sheet: str = ""
    as_pictures: bool = False


@dataclass(frozen=True)
class Excerpt:
    text: str
    pictures: Mapping[str, "Picture"] = field(default_factory=dict)
    """By caption."""


@dataclass(frozen=True)
class Summary:
    label: str
    text: str
    pictures: Mapping[str, "Picture"] = field(default_factory=dict)


@dataclass(frozen=True)
class Description:
    kind: Kind
    media_type: str
    suffix: str
    label: str
    """A few words for people, such as "1,204 rows"."""
    text: str
    """The description for the model, which is bounded. It quotes the file, so it is data."""
    pictures: Mapping[str, "Picture"]
    """By caption."""


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    row_count: int
    csv: bytes
    """UTF-8 with commas and a header, ISO dates, and numbers with a point and all their digits."""

    def json(self) -> bytes:
        """Returns an array with an object for each row. Call it on a thread, as it can be long."""
        csv.field_size_limit(max(csv.field_size_limit(), len(self.csv)))
        rows = csv.reader(io.StringIO(self.csv.decode(), newline=""))
        keys = [_quoted(name) for name in next(rows)]
        bare = [one.type in ("integer", "number", "boolean") for one in self.columns]

        def as_object(row: list[str]) -> str:
            pairs = (
                f"{key}:{(cell if is_bare else _quoted(cell)) if cell else 'null'}"
                for key, is_bare, cell in zip(keys, bare, row, strict=True)
            )
            return f"{{{','.join(pairs)}}}"

        return ("[\n" + ",\n".join(map(as_object, rows)) + "\n]\n").encode()


_quoted = json.JSONEncoder(ensure_ascii=False).encode
