"""Runs SQL that a model or a person wrote, one statement at a time, within one transaction."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import psycopg
import regex
from psycopg import generators
from psycopg.errors import error_from_result
from psycopg.pq import ExecStatus, TransactionStatus

from slopweb.backend import limits
from slopweb.backend.server import Connection, value
from slopweb.errors import SlopwebError

MAX_CHARACTERS = 1_000_000
LONGEST_CELL = 10_000

_TOKEN = regex.compile(
    r"""(?P<comment>--[^\n\r]*|/\*)
    | [eE]'(?:[^'\\]|\\.|'')*+'? | '[^']*+'? | "[^"]*+"?
    | (?P<dollars>\$(?:[^\W\d]\w*)?\$)
    | (?P<word>\w[\w$]*) | \S""",
    regex.VERBOSE | regex.DOTALL,
)
_COMMENT_MARK = regex.compile(r"/\*|\*/")
_WRAPPER = regex.compile(r"(begin|start|commit|end)( transaction| work)?")
REFUSED = regex.compile(r"(begin|start|commit|end|rollback|abort|prepare transaction|copy)\b")

BUILT_IN = regex.compile(r'create\s+extension\s+(if\s+not\s+exists\s+)?"?pg_(cron|net)\b', regex.I)
"""The extensions that sql/schedules.sql stands in for."""


class SqlError(SlopwebError):
    def __init__(self, message: str, line: int | None = None, source: str = "") -> None:
        super().__init__(f"Line {line}: {message}\n  {source}" if line else message)
        self.message = message
        self.line = line

    @property
    def is_write(self) -> bool:
        """Whether all that went wrong is that the statement writes, where it could only read."""
        return isinstance(self.__cause__, psycopg.errors.ReadOnlySqlTransaction)


@dataclass(frozen=True)
class Statement:
    start: int
    end: int
    opening: str
    """Its first words, in lowercase."""


@dataclass
class Result:
    tag: str = ""
    """What PostgreSQL says was done, such as "INSERT 0 2"."""
    columns: list[str] = field(default_factory=list)
    rows: list[list[str | None]] = field(default_factory=list)
    left_out: int = 0


def split(sql: str) -> list[Statement]:
    """Finds the statements of a script, without the BEGIN and COMMIT that may be around them."""
    found: list[Statement] = []
    words: list[str] = []
    start, depth = None, 0
    for token in _tokens(sql):
        text = token[0].lower()
        if text == ";" and depth <= 0:
            if start is not None:
                found.append(Statement(start, token.start(), " ".join(words[:4])))
            start, words, depth = None, [], 0
            continue
        start = token.start() if start is None else start
        # The body of `BEGIN ATOMIC … END` has semicolons of its own, and can have `CASE … END`.
        opens = text in ("(", "case") or (text == "atomic" and words[-1:] == ["begin"])
        if words[-1:] != ["."]:
            depth += opens - (text in (")", "end"))
        words.append(text)
    if start is not None:
        found.append(Statement(start, len(sql), " ".join(words[:4])))
    return [one for one in found if not _WRAPPER.fullmatch(one.opening)]


def _tokens(sql: str) -> Iterator[regex.Match[str]]:
    at = 0
    while token := _TOKEN.search(sql, at):
        at = token.end()
        if token["dollars"]:
            closing = sql.find(token[0], at)
            at = len(sql) if closing < 0 else closing + len(token[0])
        elif token[0] == "/*":
            depth = 1
            while depth and (mark := _COMMENT_MARK.search(sql, at)):
                depth, at = depth + (1 if mark[0] == "/*" else -1), mark.end()
            at = len(sql) if depth else at
        if not token["comment"]:
            yield token


async def run(connection: Connection, sql: str, most_rows: int = 0) -> list[Result]:
    """Runs a script in the transaction that the caller has begun, and rolls back on an error."""
    if len(sql) > MAX_CHARACTERS or "\0" in sql:
        raise SqlError(f"SQL can have at most {MAX_CHARACTERS:,} characters, and no NUL.")
    statements, results = split(sql), []
    if refused := next((one for one in statements if REFUSED.match(one.opening)), None):
        word = refused.opening.split()[0].upper()
        raise _at(sql, refused.start, f"{word} cannot be used: all statements run as one.")
    size = await value(connection, "SELECT slopweb.size()")
    for statement in statements:
        if BUILT_IN.match(sql, statement.start):
            continue
        try:
            results.append(
                await execute(connection, sql[statement.start : statement.end], most_rows)
            )
        except psycopg.Error as error:
            if connection.broken and error.sqlstate != "57P01":
                raise
            position = statement.start + int(error.diag.statement_position or 1) - 1
            raise _at(sql, position, explained(error)) from error
        if connection.info.transaction_status != TransactionStatus.INTRANS:
            raise _at(sql, statement.start, "This ended the transaction.")
    try:
        await connection.execute("RESET ALL; RESET ROLE; SET CONSTRAINTS ALL IMMEDIATE")
        await require_room(connection, size)
    except psycopg.Error as error:
        raise SqlError(explained(error)) from error
    return results


async def require_room(connection: Connection, size_before: int) -> None:
    if await value(connection, "SELECT slopweb.size()") > max(limits.BYTES, size_before):
        raise SqlError(
            f"A database can hold {limits.BYTES // 10**6} MB, and this would pass that. "
            "Delete rows or files, then run VACUUM FULL."
        )


def explained(error: psycopg.Error) -> str:
    if error.sqlstate in ("57014", "57P01"):
        return f"It was stopped. A statement can take {limits.OWNER_SECONDS} seconds."
    diag = error.diag
    parts = (diag.message_primary or str(error), diag.message_detail, diag.message_hint)
    return " ".join(part[:1000].rstrip(".") + "." for part in parts if part)


def _at(sql: str, position: int, message: str) -> SqlError:
    line = sql.count("\n", 0, position)
    return SqlError(message, line + 1, sql.split("\n")[line].strip()[:200])


async def execute(connection: Connection, statement: str, most_rows: int) -> Result:
    """Reads rows one by one, as text, so that a huge result takes no memory.

    This way of sending also takes only one statement, whatever `split` has made of the script.
    """
    raw, result, failure = connection.pgconn, Result(), None
    raw.send_query_params(statement.encode(errors="replace"), None)
    raw.set_single_row_mode()
    await connection.wait(generators.send(raw))
    try:
        while part := await connection.wait(generators.fetch(raw)):
            fields = range(part.nfields)
            if part.status == ExecStatus.FATAL_ERROR:
                failure = error_from_result(part)
            elif part.status != ExecStatus.SINGLE_TUPLE:
                result.tag = (part.command_status or b"").decode()
                result.columns = [(part.fname(at) or b"").decode() for at in fields]
            elif len(result.rows) < most_rows:
                result.rows.append([_text(part.get_value(0, at)) for at in fields])
            else:
                result.left_out += 1
    except psycopg.OperationalError as lost:
        raise failure or lost from None
    if failure:
        raise failure
    return result


def _text(cell: bytes | None) -> str | None:
    return None if cell is None else bytes(cell[:LONGEST_CELL]).decode(errors="replace")
