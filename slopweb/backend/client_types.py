"""Writes the TypeScript types that `createClient<Database>` takes, from an app's schema."""

import json
import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass

from slopweb.backend import catalog
from slopweb.backend.catalog import Column, Function, Table, Type
from slopweb.backend.server import Connection

_FILE = """// Written after each migration, from the database's schema. A change here would be lost.
export type Json =
  string | number | boolean | null | {{ [key: string]: Json | undefined }} | Json[];

export type Database = {database};

type Public = Database["public"];
export type Tables<Name extends keyof (Public["Tables"] & Public["Views"])> =
  (Public["Tables"] & Public["Views"])[Name]["Row"];
export type TablesInsert<Name extends keyof Public["Tables"]> = Public["Tables"][Name]["Insert"];
export type TablesUpdate<Name extends keyof Public["Tables"]> = Public["Tables"][Name]["Update"];
export type Enums<Name extends keyof Public["Enums"]> = Public["Enums"][Name];
"""
_BY_NAME = {
    "json": "Json",
    "jsonb": "Json",
    "void": "undefined",
    "record": "Json",
    "money": "string",
}
_BY_CATEGORY = {"N": "number", "B": "boolean", "C": "Json"}


async def typescript(connection: Connection) -> bytes:
    tables, enums = await catalog.tables(connection), await catalog.enums(connection)
    writer = _Writer({table.name for table in tables if not table.is_view})
    overloads: dict[str, list[str]] = {}
    for function in await catalog.functions(connection):
        overloads.setdefault(function.name, []).append(writer.function(function))
    public = {
        "Tables": _object({one.name: writer.table(one) for one in tables if not one.is_view}),
        "Views": _object({one.name: writer.table(one) for one in tables if one.is_view}),
        "Functions": _object({name: " | ".join(forms) for name, forms in overloads.items()}),
        "Enums": _object({name: _union(labels) for name, labels in enums.items()}),
        "CompositeTypes": _object({}),
    }
    # An app that has moved in may import this, as Supabase writes it too.
    constants = f"export const Constants = {json.dumps({'public': {'Enums': enums}})} as const;\n"
    types = _FILE.format(database=_object({"public": _object(public)}))
    return (types + constants * bool(enums)).encode()


@dataclass(frozen=True)
class _Writer:
    table_names: Container[str]

    def table(self, table: Table) -> str:
        given = [one for one in table.columns if not (one.is_generated or one.is_identity)]
        optional = {one.name for one in given if one.has_default or one.is_nullable}
        writes = {
            "Insert": self.fields(given, optional),
            "Update": self.fields(given, {one.name for one in given}),
        }
        relationships = [
            {
                "foreignKeyName": json.dumps(one.name),
                "columns": json.dumps(one.columns),
                "isOneToOne": json.dumps(one.is_unique),
                "referencedRelation": json.dumps(one.table),
                "referencedColumns": json.dumps(one.to),
            }
            for one in table.references
            if one.schema == "public"
        ]
        return _object(
            {"Row": self.fields(table.columns)}
            | ({} if table.is_view else writes)
            | {"Relationships": f"[{', '.join(map(_object, relationships))}]"}
        )

    def function(self, function: Function) -> str:
        optional = {one.name for one in function.arguments if one.has_default}
        arguments = self.fields(function.arguments, optional) if function.arguments else "never"
        one = self.fields(function.outputs) if function.outputs else self.type(function.returns)
        return _object({"Args": arguments, "Returns": one + "[]" * function.returns_rows})

    def fields(self, columns: Iterable[Column], optional: Container[str] = ()) -> str:
        types = {one.name: self.type(one.type) + " | null" * one.is_nullable for one in columns}
        return _object(types, optional)

    def type(self, of: Type) -> str:
        if of.labels:
            name = f"({_union(of.labels)})" if of.is_array else _union(of.labels)
        elif of.category == "C" and of.name in self.table_names:
            name = f'Database["public"]["Tables"][{json.dumps(of.name)}]["Row"]'
        else:
            name = _BY_NAME.get(of.name) or _BY_CATEGORY.get(of.category, "string")
        return name + "[]" * of.is_array


def _union(labels: Iterable[str]) -> str:
    return " | ".join(map(json.dumps, labels))


def _object(fields: Mapping[str, str], optional: Container[str] = ()) -> str:
    def key(name: str) -> str:
        plain = name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else json.dumps(name)
        return plain + "?" * (name in optional)

    lines = "".join(f"\n{key(name)}: {type_};" for name, type_ in fields.items())
    return "{" + lines.replace("\n", "\n  ") + "\n}" if fields else "{ [_ in never]: never }"
