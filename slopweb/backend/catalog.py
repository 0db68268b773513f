"""Reads which tables, views, functions and enums an app has."""

from dataclasses import dataclass

from psycopg.sql import Identifier

from slopweb.backend.server import Connection, rows

_NOT_AN_EXTENSIONS = "NOT EXISTS (SELECT FROM pg_depend WHERE objid = {}.oid AND deptype = 'e')"
_TYPE = """
    SELECT json_build_object(
      'name', coalesce(element.typname, base.typname), 'is_array', element.oid IS NOT NULL,
      'category', coalesce(element.typcategory, base.typcategory),
      'sql', format_type(declared.oid, NULL),
      'labels', ARRAY(SELECT enumlabel FROM pg_enum
                      WHERE enumtypid = coalesce(element.oid, base.oid) ORDER BY enumsortorder))
    FROM pg_type declared
    JOIN pg_type base ON base.oid = coalesce(nullif(declared.typbasetype, 0), declared.oid)
    LEFT JOIN pg_type element ON element.oid = base.typelem AND base.typcategory = 'A'
    WHERE declared.oid = {}"""
_TABLES = f"""
    SELECT nspname, relname, relkind IN ('v', 'm'), relrowsecurity, (
      SELECT coalesce(json_agg(json_build_object(
        'name', attname, 'type', ({_TYPE.format("atttypid")}), 'is_nullable', NOT attnotnull,
        'has_default', atthasdef OR attidentity <> '', 'is_generated', attgenerated <> '',
        'is_identity', attidentity = 'a'
      ) ORDER BY attnum), '[]')
      FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
    ), ARRAY(
      SELECT attname::text
      FROM pg_index, unnest(indkey) WITH ORDINALITY AS _ (number, place), pg_attribute
      WHERE indrelid = c.oid AND indisprimary AND attrelid = c.oid AND attnum = number
      ORDER BY place
    ), (
      SELECT coalesce(json_agg(json_build_object(
        'name', conname, 'table', other.relname, 'schema', other.relnamespace::regnamespace,
        'columns', ARRAY(SELECT attname FROM unnest(conkey) n, pg_attribute
                         WHERE attrelid = c.oid AND attnum = n),
        'to', ARRAY(SELECT attname FROM unnest(confkey) n, pg_attribute
                    WHERE attrelid = other.oid AND attnum = n),
        'is_unique', EXISTS (SELECT FROM pg_constraint u WHERE u.conrelid = c.oid
                             AND u.contype IN ('p', 'u') AND u.conkey = k.conkey)
      ) ORDER BY conname), '[]')
      FROM pg_constraint k JOIN pg_class other ON other.oid = confrelid WHERE conrelid = c.oid
    )
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm') AND nspname = %s AND {_NOT_AN_EXTENSIONS.format("c")}
    ORDER BY relname"""
_FUNCTIONS = f"""
    SELECT proname, prosecdef, proretset, pronargdefaults, ({_TYPE.format("prorettype")}), (
      SELECT coalesce(json_agg(json_build_object(
        'name', coalesce(proargnames[place], ''), 'type', ({_TYPE.format("one")}),
        'mode', coalesce(proargmodes[place], 'i')) ORDER BY place), '[]')
      FROM unnest(coalesce(proallargtypes, proargtypes::oid[])) WITH ORDINALITY AS _ (one, place)
    )
    FROM pg_proc p
    WHERE pronamespace = 'public'::regnamespace AND prokind = 'f'
      AND prorettype <> 'trigger'::regtype AND {_NOT_AN_EXTENSIONS.format("p")}
    ORDER BY proname, oid"""


@dataclass(frozen=True)
class Type:
    name: str
    """The name of the type, or of an array's elements, such as "int4"."""
    is_array: bool
    category: str
    """PostgreSQL's `typcategory`, such as N for numbers and S for strings."""
    sql: str
    labels: list[str]
    """An enum's values."""

    @property
    def is_number(self) -> bool:
        return self.category == "N" and not self.is_array


@dataclass(frozen=True)
class Column:
    name: str
    type: Type
    is_nullable: bool = False
    has_default: bool = False
    is_generated: bool = False
    is_identity: bool = False
    """Whether it is `GENERATED ALWAYS AS IDENTITY`."""


@dataclass(frozen=True)
class Reference:
    name: str
    columns: list[str]
    schema: str
    table: str
    to: list[str]
    is_unique: bool


@dataclass(frozen=True)
class Table:
    schema: str
    name: str
    is_view: bool
    is_protected: bool
    """Whether row-level security is on."""
    columns: list[Column]
    key: list[str]
    references: list[Reference]

    @property
    def sql(self) -> Identifier:
        return Identifier(self.schema, self.name)


@dataclass(frozen=True)
class Function:
    name: str
    is_definer: bool
    """Whether it runs with its owner's rights, which no policy restricts."""
    returns_rows: bool
    returns: Type
    arguments: list[Column]
    outputs: list[Column]


async def tables(connection: Connection, schema: str = "public") -> list[Table]:
    return [
        Table(
            *facts,
            columns=[Column(**one | {"type": Type(**one["type"])}) for one in columns],
            key=key,
            references=[Reference(**one) for one in references],
        )  # type: ignore[misc]
        for *facts, columns, key, references in await rows(connection, _TABLES, schema)
    ]


async def functions(connection: Connection) -> list[Function]:
    found = []
    for name, is_definer, is_set, defaults, returns, every in await rows(connection, _FUNCTIONS):
        inputs = [one for one in every if one["mode"] in "ibv"]
        arguments = [
            Column(one["name"], Type(**one["type"]), has_default=place >= len(inputs) - defaults)
            for place, one in enumerate(inputs)
        ]
        outputs = [
            Column(one["name"], Type(**one["type"])) for one in every if one["mode"] in "obt"
        ]
        found.append(Function(name, is_definer, is_set, Type(**returns), arguments, outputs))
    return found


async def enums(connection: Connection) -> dict[str, list[str]]:
    query = """SELECT typname, array_agg(enumlabel::text ORDER BY enumsortorder)
        FROM pg_enum JOIN pg_type t ON t.oid = enumtypid
        WHERE typnamespace = 'public'::regnamespace GROUP BY 1 ORDER BY 1"""
    return dict(await rows(connection, query))
