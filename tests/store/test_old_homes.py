import json
from contextlib import closing
from zipfile import ZipFile

import pytest
from pydantic import SecretStr
from sqlalchemy import insert

from slopweb.store.engine import backups, schema
from slopweb.store.engine.postgres import Postgres
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import Secret
from slopweb.studio import Studio
from tests.store.homes import FOLDER, PASSWORD, contents, without_additions
from tests.support.provider import say
from tests.support.turns import Project

HOMES = sorted(FOLDER.glob("*.zip"))


def on(database):
    return pytest.mark.parametrize("database", [database])


def each_of(homes):
    return pytest.mark.parametrize("home", homes, ids=lambda path: path.stem)


def test_the_current_schema_has_its_home():
    assert (FOLDER / f"{schema.CURRENT}.zip").exists(), "Run: python -m tests.store.homes"


async def require_whole(home, studio, provider):
    expected = json.loads(home.with_suffix(".json").read_text())
    # One that stays would purge the deleted project.
    async with studio.open(stays=False):
        assert without_additions(await contents(studio), expected) == expected
        member = await studio.team.authenticate("Member", PASSWORD, "here")
        project = Project(studio, expected["projects"][0]["project"], member.id)
        provider.reply(say("Going on."))
        assert (await project.send("More")).status == "completed"
        assert "Plan less" in str(provider.requests[0])
        await studio.library.duplicate(OWNER, project.id)


@on("sqlite")
@each_of(HOMES)
async def test_an_old_home_opens_whole_and_goes_on(home, settings, provider):
    with ZipFile(home) as archive:
        archive.extractall(settings.home)
    await require_whole(home, Studio(settings), provider)


@on("postgres")
@each_of([HOMES[0], HOMES[-1]])  # A restore migrates its copy in SQLite, as the test above does.
async def test_an_old_backup_is_restored_into_postgres(home, settings, provider):
    studio = Studio(settings)
    backups.restore(studio.db, home, settings.home)
    await require_whole(home, studio, provider)


@on("postgres")
async def test_the_first_releases_rows_are_migrated_inside_postgres(
    settings, provider, postgres, tmp_path, monkeypatch
):
    with ZipFile(home := HOMES[0]) as archive:
        archive.extractall(old := tmp_path / "old")
    with closing(Postgres(url := postgres.new_database(migrated=False))) as db:
        with db.altering() as connection:
            schema.upgrade(connection, home.stem)
            models = {"name": "models.json", "content": (old / "models.json").read_bytes()}
            connection.execute(insert(Secret), models)
        monkeypatch.setattr(db, "migrate", lambda: None)
        db.load_from(old / "slopweb.db")
        assert db.revision() == "0005"
    studio = Studio(settings.model_copy(update={"database_url": SecretStr(url)}))
    await require_whole(home, studio, provider)
