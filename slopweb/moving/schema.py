"""Gives an app migrations that make its schema here, and says how they differ from its own."""

import asyncio
import re
from collections.abc import Iterator

from slopweb.backend import migrations
from slopweb.backend.databases import Databases
from slopweb.backend.migrations import MigrationError
from slopweb.backend.names import AppDatabase
from slopweb.backend.server import Connection, rows
from slopweb.moving import described, migration_names, outside
from slopweb.moving.changes import Changes, listed, text_of
from slopweb.moving.guessed import Present
from slopweb.moving.migration_text import Migration
from slopweb.moving.outside import Files
from slopweb.moving.replay import Kept, Replay
from slopweb.store.tables import new_id
from slopweb.supabase_layout import MIGRATIONS, TYPES

ORIGINALS = "supabase/original-migrations/"
"""Holds each migration that was skipped or changed, as it came. Nothing applies these."""

_MIGRATION = re.compile(rf"{MIGRATIONS}([^/]+\.sql)")
_BUCKET = re.compile(r"""\.storage\s*\.from\(\s*["'`]([\w.-]+)["'`]""")
_ATTEMPTS = 4
_WITHOUT_POLICY = """SELECT relname FROM pg_class c WHERE relnamespace = 'public'::regnamespace
    AND relrowsecurity AND NOT EXISTS (SELECT FROM pg_policy WHERE polrelid = c.oid)"""
_OPEN = """SELECT relname FROM pg_class
    WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND NOT relrowsecurity"""


async def rebuild(app: Files, databases: Databases) -> Changes:
    every, schema = await asyncio.to_thread(_read, app)
    # The app may have no project yet, so the scratch databases get logins of their own.
    like, refused = AppDatabase(new_id(), "preview"), dict[str, str]()
    try:
        while True:
            async with databases.scratch(like) as copy, databases.server.connect(copy) as scratch:
                await (replay := Replay(scratch, schema, every)).run(refused)
            names = migration_names.sortable([one.name for one in replay.kept])
            kept = {MIGRATIONS + name: one for name, one in zip(names, replay.kept, strict=True)}
            # Publishing applies them to an empty database all at once, which can go differently.
            async with databases.scratch(like) as copy, databases.server.connect(copy) as fresh:
                try:
                    await migrations.apply(fresh, {path: one.content for path, one in kept.items()})
                except MigrationError as error:
                    if len(refused) == _ATTEMPTS or kept[error.path].original is None:
                        raise
                    refused[kept[error.path].name] = f"It fails. {error.message}"
                    continue
                changes = _changes(every, kept, replay)
                changes.remarks += await _gaps(fresh, app, replay)
                return changes
    finally:
        await databases.drop_project(like.project_id)


def _read(app: Files) -> tuple[list[Migration], described.Schema]:
    names = (found[1] for found in map(_MIGRATION.fullmatch, app) if found)
    ordered = sorted(names, key=migration_names.order)
    every = [Migration(name, app[MIGRATIONS + name]) for name in ordered]
    return every, described.read(app.get(TYPES, b"").decode(errors="replace"))


def _changes(every: list[Migration], kept: dict[str, Kept], replay: Replay) -> Changes:
    changes = Changes({MIGRATIONS + one.name: None for one in every})
    changes.files |= {path: one.content for path, one in kept.items()}
    changed = [
        one.original
        for one in kept.values()
        if one.original and one.content != one.original.content
    ]
    changes.files |= {ORIGINALS + one.name: one.content for one in (*replay.skipped, *changed)}
    changes.skipped += [f"the migration {one.name}. {why}" for one, why in replay.skipped.items()]
    changes.skipped += [line for one in kept.values() for line in _left_out(one)]
    if every:
        ran = f"{len(every) - len(replay.skipped)} of its {len(every)} migrations run here."
        originals = f" Those that were skipped or changed are in {ORIGINALS}, as they came."
        changes.remarks.append(ran + originals * bool(replay.skipped or changed))
    if renamed := [
        one.name for path, one in kept.items() if one.original and path != MIGRATIONS + one.name
    ]:
        changes.remarks.append(f"To keep their order, these have new numbers: {listed(renamed)}.")
    return changes


def _left_out(kept: Kept) -> Iterator[str]:
    if kept.left_out:
        first = min(kept.left_out, key=lambda step: step.line)
        many = len(kept.left_out)
        which = "a statement" if many == 1 else f"{many} statements"
        yield f"{which} of {kept.name}. Line {first.line}: {kept.left_out[first]}"


async def _gaps(connection: Connection, app: Files, replay: Replay) -> list[str]:
    """Says what was guessed, and what the app expects and the database lacks."""

    async def names(query: str) -> set[str]:
        return {name for (name,) in await rows(connection, query)}

    present, filling = await Present.of(connection), replay.filling
    scripts = (text_of(app[path]) for path in app if outside.SCRIPT.fullmatch(path))
    code = "\n".join(scripts)
    used = set(re.findall(r"""\.(?:rpc|from)\(\s*["'`](\w+)["'`]""", code))
    buckets = set(_BUCKET.findall(code))
    absent = used - buckets - present.tables.keys() - {name[:-2] for name in present.names}
    told = {
        "Made these tables from types.ts, with guessed column types and with row-level security "
        "on: {}. Triggers that no migration makes, as for sign-up, are missing.": filling.tables,
        "Added these columns from types.ts, with guessed types: {}.": {
            f"{table}.{name}" for table, name in filling.columns
        },
        "No policy is known for {}, so the app can neither read nor change them. Ask the builder "
        "for policies.": filling.tables & await names(_WITHOUT_POLICY),
        "Anyone can read and change {}, as row-level security is off.": await names(_OPEN),
        "The app uses tables, views or SQL functions that no migration makes: {}.": absent,
        "The app uses storage buckets that no migration makes: {}.": buckets
        - await names("SELECT id FROM storage.buckets"),
    }
    return [text.format(listed(found)) for text, found in told.items() if found]
