import json

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy.exc import IntegrityError
from sqlmodel import select

from slopweb.errors import SlopwebError
from slopweb.store.apps import images, projects, versions
from slopweb.store.chat import log
from slopweb.store.engine import schema
from slopweb.store.engine.database import StorageError
from slopweb.store.engine.sqlite import Sqlite
from slopweb.store.people import access
from slopweb.store.people.access import Role
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import TurnRow


@pytest.fixture
def db(tmp_path):
    db = Sqlite(tmp_path / "a home?%" / "slopweb.db")
    yield db
    db.close()


def test_only_its_owner_can_read_it_and_readers_do_not_hold_up_writers(db):
    db.migrate()
    assert db.path.stat().st_mode & 0o077 == 0
    with db.engine.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


async def test_a_full_disk_is_named_and_loses_nothing(db):
    def outgrow_the_disk(session):
        session.connection().exec_driver_sql("PRAGMA max_page_count = 1")
        projects.create(session, OWNER, "Too much", {"a": bytes(100_000)})

    db.migrate()
    await db.write(projects.create, OWNER, "Kept", {})
    with pytest.raises(StorageError, match="disk is full"):
        await db.write(outgrow_the_disk)
    assert [one.project.title for one in await db.read(projects.recent, OWNER, 9)] == ["Kept"]


def test_a_file_that_is_no_database_is_named_and_left_alone(db):
    db.path.parent.mkdir()
    db.path.write_bytes(b"my notes " * 100)
    with pytest.raises(SlopwebError, match="not a database"):
        db.migrate()
    assert db.path.read_bytes() == b"my notes " * 100


async def test_a_migration_can_rebuild_a_table_but_not_orphan_its_rows(db):
    db.migrate()
    project = await db.write(projects.create, OWNER, "Kept", {})
    with db.altering() as connection:
        operations = Operations(MigrationContext.configure(connection))
        with operations.batch_alter_table("project", recreate="always") as table:
            table.alter_column("title", nullable=True)

    def delete_projects():
        with db.altering() as connection:
            connection.exec_driver_sql("CREATE TABLE scratch (id)")
            connection.exec_driver_sql("DELETE FROM project")

    with pytest.raises(SlopwebError, match="unchanged"):
        delete_projects()
    assert (await db.read(access.project, OWNER, project.id, Role.OWNER)).title == "Kept"
    with pytest.raises(IntegrityError):
        await db.write(projects.create, "nobody", "Refused", {})


async def test_a_home_of_the_first_schema_opens_with_its_turns_tied_to_their_versions(db):
    db.path.parent.mkdir()
    with db.altering() as connection:
        schema.upgrade(connection, "0001")
        run = connection.exec_driver_sql
        run(
            "INSERT INTO project (id, owner_id, title, head_turn_id, last_seq, preview_key,"
            " preview_revision, build_problems, created_at_ms, updated_at_ms)"
            " VALUES ('p', 'owner', 'Old', 'c', 3, 'k', 0, '[]', 0, 0)"
        )
        for seq, (turn, parent) in enumerate([("a", None), ("b", "a"), ("c", "b")], 1):
            columns = "id, project_id, parent_id, status, heartbeat_at_ms, stop_requested"
            run(
                f"INSERT INTO turn ({columns}) VALUES (?, 'p', ?, 'completed', 0, 0)",
                (turn, parent),
            )
            payload = json.dumps({"kind": "turn_started", "prompt": f"Prompt {turn}"})
            run(
                "INSERT INTO event VALUES ('p', ?, ?, ?, 0, 'Turn started', ?)",
                (seq, seq, turn, payload),
            )
        shown = json.dumps({"kind": "tool_finished", "image": {"path": "a.png", "hash": "h"}})
        run("INSERT INTO event VALUES ('p', 4, 4, 'c', 0, 'Tool finished', ?)", (shown,))
        told = json.dumps({"type": "instructions", "text": "Be brief"})
        run("INSERT INTO transcript VALUES (1, 'b', ?)", (told,))
        for number, turn in enumerate([None, "a", "c"]):
            run("INSERT INTO version VALUES (?, 'p', ?, ?, '{}', 0)", (number, number, turn))
    db.migrate()

    turns = await db.read(lambda session: session.exec(select(TurnRow).order_by(TurnRow.seq)).all())
    assert [(t.first_version, t.last_version) for t in turns] == [(0, 1), (1, 1), (1, 2)]
    titles = [version.title for version in await db.read(versions.newest, "p")]
    assert titles == ["Prompt c", "Prompt a", "A new app"]
    assert await db.read(images.shown_in, "p") == {"h"}
    assert await db.read(log.latest_text, "p", "instructions") == "Be brief"
