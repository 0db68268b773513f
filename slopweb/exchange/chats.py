"""Tells from a file's content which kind of chat it is, and reads it."""

import codecs
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import regex

from slopweb.exchange import manual_slop
from slopweb.exchange.history import reading as history
from slopweb.exchange.lovable import documents, markdown
from slopweb.exchange.parsed import ParsedImport, UnreadableError
from slopweb.trajectory.wording import gist

_JSON = regex.compile(r"\s*+(\{|\[\s*+(\]|\{|\[\s*+\{))")
_TOML = regex.compile(
    r"""(?:\s++|#.*+)*+(\[.+\][ \t]*(#.*)?$|[\w"'.-]++[ \t]*=)""", regex.MULTILINE
)
_STRING_OR_COMMENT = regex.compile(
    r'"{3}(?:[^"\\]++|\\.|"(?!""))*+"{0,5}|"(?:[^"\\\n]++|\\.)*+"?|#[^\n]*+|'
    r"'{3}(?:[^']++|'(?!''))*+'{0,5}|'[^'\n]*+'?",
    regex.DOTALL,
)
_ENDLESS_KEY = regex.compile(r"(?:\.[ \t]*+[\w-]++[ \t]*+){50}")
_HISTORY_MARK = regex.compile(
    rb"""^(format *= *["']slopweb-history|\[(discussion\.)?discussions[.\]])""", regex.MULTILINE
)
_OPENING_FENCE = regex.compile(r"\s*+(`{3,}+|~{3,}+)[^`\n]*+(?=\n)")
_KNOWN = (
    "slopweb imports its own exports, Manual Slop's TOML, Lovable chats as JSON or Markdown, "
    "and Vite apps as a ZIP or a folder."
)


def read(files: Mapping[str, bytes], parsed: ParsedImport) -> None:
    """Reads a chat into `parsed`. Several files must be the pages or messages of one JSON chat."""
    found = []
    for name, content in sorted(files.items()):
        with _naming(name):
            text = _unfenced(_text(content))
            if len(files) == 1 and not _JSON.match(text):
                return _read_other(text, parsed)
            found += documents.parse(text)
    with _naming(", ".join(sorted(files)[:2])):
        documents.read(found, parsed)
    return None


def is_history(content: bytes) -> bool:
    """Returns whether a TOML file beside an app is a chat history, and not the app's own."""
    return bool(_HISTORY_MARK.search(content.removeprefix(codecs.BOM_UTF8)))


def _read_other(text: str, parsed: ParsedImport) -> None:
    if _TOML.match(text):
        # The parser's memory grows with the square of a key's length.
        if _ENDLESS_KEY.search(_STRING_OR_COMMENT.sub("s", text)):
            raise UnreadableError("It has a TOML key of more than 50 dotted parts.")
        try:
            document = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise UnreadableError(f"It is not valid TOML: {error}.") from None
        if history.is_history(document):
            history.read(document, parsed)
        elif manual_slop.is_history(document):
            manual_slop.read(document, parsed)
        else:
            raise UnreadableError(
                "It is TOML, but has no conversation. Manual Slop keeps that in a second file, "
                "whose name ends in _history.toml."
            )
    elif markdown.is_export(text):
        parsed.sources.append("a Lovable chat in Markdown")
        markdown.read(text, parsed)
    elif text.strip():
        raise UnreadableError(f"It is not a known format: it begins {gist(text, 40)!r}. {_KNOWN}")
    else:
        raise UnreadableError("It is empty.")


def _text(content: bytes) -> str:
    if b"\0" in content:
        raise UnreadableError(
            f"It is binary, or UTF-16 text that should be saved as UTF-8. {_KNOWN}"
        )
    try:
        return regex.sub(r"\r\n?", "\n", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UnreadableError(f"Line {line} is not UTF-8. Save the file as UTF-8.") from None


def _unfenced(text: str) -> str:
    """Takes off a Markdown code fence around the whole file. Lines keep their numbers."""
    if not (opening := _OPENING_FENCE.match(text)):
        return text
    inside = "\n" * opening[0].count("\n") + text[opening.end() :]
    body, _, last_line = inside.rstrip().rpartition("\n")
    closing, fence = last_line.strip(), opening[1]
    return f"{body}\n" if closing.startswith(fence) and not closing.strip(fence[0]) else inside


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        raise UnreadableError(f"{name}: {error}") from None
