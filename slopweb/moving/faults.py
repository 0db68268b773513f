"""Tells what a statement's failure says about the migration that it is part of."""

import re
from dataclasses import dataclass
from enum import Enum, auto

import psycopg

from slopweb.backend import statements
from slopweb.moving.migration_text import PLATFORM_ROLE, Step

_PLATFORM_STATEMENT = re.compile(
    r"(create|alter|drop|comment on) (extension|publication|event trigger|role|user|database)"
    r"|alter system|vacuum|reindex|set |notify"
)
_PLATFORM_OBJECT = re.compile(
    rf'role "{PLATFORM_ROLE}"|(schema|relation|function) "?(vault|realtime|graphql|graphql_public'
    r'|pgsodium|supabase_\w+|cron|net|extensions|auth|storage)[".]'
)
_EXISTS = {"42P07", "42710", "42701", "42723", "42P06"}
_MISSING = {"42P01", "42703", "42704", "42883", "3F000"}
_NOT_ALLOWED = "42501"
_MISSING_NAME = re.compile(
    r'(relation|column|type|function) "?(?:\w+\.)?([^" (]+)"?(?: of relation "(.+)")?.* does not'
)


class Cause(Enum):
    PLATFORM = auto()
    """It needs something that only Supabase has, or it removes what is not there."""
    ROWS = auto()
    """It needs rows that only the source had, such as a certain user."""
    EXISTS = auto()
    MISSING = auto()
    WRONG = auto()
    """It would fail anywhere."""


@dataclass(frozen=True)
class Fault:
    step: Step
    cause: Cause
    message: str
    missing: tuple[str, str] = ("", "")
    """The kind and the name of what does not exist, such as ("relation", "notes")."""

    def __str__(self) -> str:
        return f"Line {self.step.line}: {self.message}"


def of(step: Step, error: psycopg.Error) -> Fault:
    primary = error.diag.message_primary or ""
    # A detail can quote a whole row, and a hint is advice for the statement's author.
    is_stopped = error.sqlstate == "57014" or not primary
    message = statements.explained(error) if is_stopped else f"{primary[:300].rstrip('.')}."
    name = _MISSING_NAME.match(primary) if error.sqlstate in _MISSING else None
    cause = _cause(step, error.sqlstate or "", primary)
    return Fault(step, cause, message, (name[1], name[2]) if name else ("", ""))


def _cause(step: Step, state: str, message: str) -> Cause:
    if state == "42601":
        return Cause.WRONG
    if state == _NOT_ALLOWED or _PLATFORM_OBJECT.search(message):
        return Cause.PLATFORM
    if state in _MISSING and not message.startswith("operator"):
        removes = step.opening.startswith("drop") or " drop constraint " in step.plain
        is_of_platform = " auth.users " in step.plain and step.opening.startswith("insert")
        is_harmless = removes or is_of_platform or step.opening.startswith("set ")
        return Cause.PLATFORM if is_harmless else Cause.MISSING
    if _PLATFORM_STATEMENT.match(step.opening):
        return Cause.PLATFORM
    if state in _EXISTS or state == "23505":
        return Cause.EXISTS
    is_of_rows = step.changes_rows or step.opening.startswith("do")
    return (
        Cause.ROWS if is_of_rows and state in ("23502", "23503", "P0001", "P0002") else Cause.WRONG
    )
