"""Reads the schema that Supabase's generated `types.ts` describes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from slopweb.moving import literals

_TOKEN = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[\w$]+|\S""")
_START = re.compile(r"\b(?:type\s+Database\s*=|interface\s+Database)\s*(?=\{)")
_OF_EXTENSIONS = {"spatial_ref_sys"}
_DEEPEST = 20

Tokens = list[str]


@dataclass(frozen=True)
class Column:
    kind: str
    """`string`, `number`, `boolean`, `Json`, `unknown`, or `enum`."""
    enum: str
    is_array: bool
    is_nullable: bool
    is_optional: bool
    """Whether an insert may leave it out."""


@dataclass(frozen=True)
class Relationship:
    name: str
    columns: list[str]
    table: str
    to: list[str]
    is_one_to_one: bool


@dataclass(frozen=True)
class Table:
    columns: dict[str, Column]
    relationships: list[Relationship]


@dataclass(frozen=True)
class Schema:
    tables: dict[str, Table] = field(default_factory=dict)
    enums: dict[str, list[str]] = field(default_factory=dict)
    views: list[str] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)


def read(source: str) -> Schema:
    """Returns the schema `public`. A file of another shape describes nothing."""
    source = literals.without_comments(source)
    start = _START.search(source)
    database = _members(_TOKEN.findall(source, start.end()) if start else [])
    public = _members(database.get("public", []))

    def section(name: str) -> dict[str, Tokens]:
        return _members(public.get(name, []))

    tables = {name: _table(_members(one)) for name, one in section("Tables").items()}
    return Schema(
        {name: one for name, one in tables.items() if one.columns and name not in _OF_EXTENSIONS},
        {name: _strings(labels) for name, labels in section("Enums").items()},
        list(section("Views")),
        list(section("Functions")),
    )


def _table(parts: dict[str, Tokens]) -> Table:
    inserted = _members(parts.get("Insert", []))
    columns = {
        name: _column(tokens, is_optional=name not in inserted)
        for name, tokens in _members(parts.get("Row", [])).items()
    }
    listed = parts.get("Relationships", [])
    each = (_members(listed[at:]) for at, token in enumerate(listed) if token == "{")
    return Table(columns, [one for members in each for one in _relationship(members)])


def _relationship(members: dict[str, Tokens]) -> Iterator[Relationship]:
    keys = ("foreignKeyName", "columns", "referencedRelation", "referencedColumns")
    name, columns, table, to = (_strings(members.get(key, [])) for key in keys)
    if name and table and columns and len(columns) == len(to):
        yield Relationship(name[0], columns, table[0], to, "true" in members.get("isOneToOne", []))


def _column(tokens: Tokens, *, is_optional: bool) -> Column:
    names = _strings(tokens)
    enum = names[-1] if "Enums" in names else ""
    plain = next((one for one in ("Json", "number", "boolean", "string") if one in tokens), "")
    is_array = "[]" in "".join(tokens) and plain != "Json"
    kind = "enum" if enum else plain or "unknown"
    return Column(kind, enum, is_array, "null" in tokens or kind == "unknown", is_optional)


def _members(tokens: Tokens) -> dict[str, Tokens]:
    """Splits the object type that the tokens begin with. An optional member's name ends in `?`."""
    members: dict[str, Tokens] = {}
    value: Tokens = []
    depth = 0
    for at, token in enumerate(tokens if tokens[:1] == ["{"] else []):
        depth += (token in "{[(") - (token in "}])")
        if depth == 0 or depth > _DEEPEST:
            break
        if depth == 1 and token == ":":
            is_optional = tokens[at - 1] == "?"
            name = tokens[at - 1 - is_optional]
            del value[-1 - is_optional :]
            value = []
            if name != "]":  # `[_ in never]: never` is how an empty object is written.
                members[_unquoted(name) + "?" * is_optional] = value
        elif at:
            value.append(token)
    return members


def _strings(tokens: Tokens) -> list[str]:
    return [_unquoted(token) for token in tokens if len(token) > 1 and token[0] in "\"'"]


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] in "\"'" else token
