"""Finds the rows in a SQL dump, as `pg_dump` and `supabase db dump` write one.

Nothing else in the file is ever run: not its schema, its settings or psql's backslash commands.
"""

from collections import Counter
from dataclasses import dataclass, field

import regex

from slopweb.backend import limits
from slopweb.errors import SlopwebError

Name = tuple[str, str]
"""A schema, and a table or a sequence in it."""

_WORD = r'(?:"(?:[^"]|"")+"|[\w$]+)'
_NAME = rf"{_WORD}(?:\s*\.\s*{_WORD})?"
_TARGET = rf"(?P<table>{_NAME})\s*(?:\((?P<columns>\s*{_WORD}(?:\s*,\s*{_WORD})*\s*)\))?\s*"
_COPY = regex.compile(rf"COPY\s+{_TARGET}FROM\s+stdin\s*", regex.IGNORECASE)
_INSERT = regex.compile(
    rf"INSERT\s+INTO\s+{_TARGET}(?:OVERRIDING\s+\w+\s+VALUE\s+)?VALUES\s*", regex.IGNORECASE
)
_ON_CONFLICT = regex.compile(
    r"\s+ON\s+CONFLICT\s*(\([^()']*\)\s*)?DO\s+NOTHING\s*\Z", regex.IGNORECASE
)
_TRUNCATE = regex.compile(
    rf"TRUNCATE\s+(?:TABLE\s+)?({_NAME}(?:\s*,\s*{_NAME})*)", regex.IGNORECASE
)
_SETVAL = regex.compile(
    rf"SELECT\s+(?:pg_catalog\.)?setval\('({_NAME})',\s*(\d+)(,\s*false)?", regex.IGNORECASE
)
_OLD_STRINGS = regex.compile(r"SET\s+standard_conforming_strings\s*=\s*'?off", regex.IGNORECASE)
_WITHOUT_EFFECT = regex.compile(
    r"(SET|RESET|BEGIN|START|COMMIT|END)\b|SELECT\s+pg_catalog\.set_config|\\(un)?restrict\b"
    r"|ALTER\s+TABLE\s.*\s(DIS|EN)ABLE\s+TRIGGER\s+ALL",
    regex.IGNORECASE,
)
_BETWEEN = regex.compile(r"(?:[\s;]++|--[^\n]*+|/\*.*?(?:\*/|\Z))*+", regex.DOTALL)
_UNTIL_DOLLARS = regex.compile(
    r"""(?: [^;'"$/-]++ | (?<=\W[eE])'(?:[^'\\]++|\\.|'')*+' | '[^']*+' | "[^"]*+"
    | --[^\n]*+ | /\*.*?(?:\*/|\Z) | [/-] | (?<=[\w$])\$ | \$(?!(?:[^\W\d]\w*+)?\$) )*+""",
    regex.VERBOSE | regex.DOTALL,
)
_DOLLARS = regex.compile(r"\$\w*\$")
_LINE = regex.compile(r"[^\n]*\n?")
_END_OF_COPY = regex.compile(r"^\\\.\r?$", regex.MULTILINE)
_HEADING = regex.compile(
    r"^-- Data for Name: (.+); Type: TABLE DATA; Schema: (.+?);", regex.MULTILINE
)
_PACKED = {
    b"PGDMP": "This is an archive of pg_dump. Turn it into SQL first: "
    "pg_restore --data-only --file data.sql ARCHIVE",
    b"\x1f\x8b": "This file is compressed. Unpack it first.",
    b"PK\x03\x04": "This is a ZIP. Unpack it first.",
}


class DumpError(SlopwebError):
    pass


@dataclass(frozen=True)
class Piece:
    """The lines of one COPY, or what follows VALUES in one INSERT."""

    line: int
    text: str
    is_copy: bool


@dataclass
class Dump:
    tables: dict[Name, dict[tuple[str, ...], list[Piece]]] = field(default_factory=dict)
    """Each table's rows, by the columns that they name. A table that was empty has none."""
    sequences: dict[Name, int] = field(default_factory=dict)
    """The last value that each has given out."""
    not_run: Counter[str] = field(default_factory=Counter)
    """How many other statements there are, by their first word."""
    remarks: list[str] = field(default_factory=list)


def read(content: bytes) -> Dump:
    text, dump = _decoded(content), Dump()
    at, line = 0, 1
    while True:
        start = _end(_BETWEEN, text, at)
        for table, schema in _HEADING.findall(text, at, start):
            dump.tables.setdefault((schema, table), {})
        if start == len(text):
            break
        line += text.count("\n", at, start)
        at = _read_statement(text, start, line, dump)
        line += text.count("\n", start, at)
    if not any(dump.tables.values()):
        raise DumpError(
            "It has no rows. Make the dump with `supabase db dump --data-only`, or with pg_dump."
        )
    if "-- PostgreSQL database dump" in text and "database dump complete" not in text:
        dump.remarks.append("The file lacks pg_dump's last line, so it may have been cut short.")
    if ".supabase.co/storage/" in text:
        dump.remarks.append("Some rows link to files at Supabase, and still load them from there.")
    return dump


def _read_statement(text: str, start: int, line: int, dump: Dump) -> int:
    """Adds the statement at `start` to the dump, and returns where it ends."""
    is_command = text[start] == "\\"
    end = _end(_LINE, text, start) if is_command else _end_of_statement(text, start)
    if not is_command and text[end : end + 1] not in (";", ""):
        raise DumpError(f"Line {line}: a quote is never closed. Is the file cut short?")
    if found := _COPY.fullmatch(text, start, end):
        first = _end(_LINE, text, end)
        if (last := _END_OF_COPY.search(text, first)) is None:
            raise DumpError(f"Line {line}: the rows of this COPY never end. Is the file cut short?")
        _add(dump, found, Piece(line + 1, text[first : last.start()], is_copy=True))
        return last.end()
    if found := _INSERT.match(text, start, end):
        clause = _ON_CONFLICT.search(text, max(found.end(), end - 200), end)
        values = text[found.end() : clause.start() if clause else end]
        _add(dump, found, Piece(line + found[0].count("\n"), values, is_copy=False))
    elif found := _SETVAL.match(text, start, end):
        dump.sequences[_name(found[1])] = int(found[2][:19]) - bool(found[3])
    elif found := _TRUNCATE.match(text, start, end):
        for name in regex.findall(_NAME, found[1]):
            dump.tables.setdefault(_name(name), {})
    elif _OLD_STRINGS.match(text, start, end):
        raise DumpError(f"Line {line}: make the dump with standard_conforming_strings on.")
    elif not _WITHOUT_EFFECT.match(text, start, end):
        word = text[start : min(end, start + 20)].split()[0]
        dump.not_run[word if is_command else word.upper()] += 1
    return end


def _end_of_statement(text: str, start: int) -> int:
    """Returns where a statement's semicolon is, or else the quote that is never closed."""
    at = _end(_UNTIL_DOLLARS, text, start)
    while (tag := _DOLLARS.match(text, at)) and (closing := text.find(tag[0], tag.end())) >= 0:
        at = _end(_UNTIL_DOLLARS, text, closing + len(tag[0]))
    return at


def _add(dump: Dump, target: regex.Match[str], piece: Piece) -> None:
    table = dump.tables.setdefault(_name(target["table"]), {})
    if piece.text:
        table.setdefault(tuple(_words(target["columns"] or "")), []).append(piece)


def _name(text: str) -> Name:
    *schema, name = _words(text)
    return (schema[0] if schema else "public"), name


def _words(text: str) -> list[str]:
    words = regex.findall(_WORD, text)
    return [one[1:-1].replace('""', '"') if one[0] == '"' else one.lower() for one in words]


def _end(pattern: regex.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _decoded(content: bytes) -> str:
    if len(content) > limits.DUMP_BYTES:
        raise DumpError(
            f"A dump can have at most {limits.DUMP_BYTES // 10**6} MB. Dump a few tables at a "
            "time, beginning with those that others refer to."
        )
    for signature, message in _PACKED.items():
        if content.startswith(signature):
            raise DumpError(message)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise DumpError("It is not UTF-8 text. Have the dump written with --file, and not with >.")
    return text
