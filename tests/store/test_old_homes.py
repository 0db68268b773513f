import json
from zipfile import ZipFile

import pytest

from slopweb.store.engine import backups, schema
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from tests.store.homes import FOLDER, PASSWORD, contents, without_additions
from tests.support.provider import say
from tests.support.turns import Project


def test_the_current_schema_has_its_home():
    assert (FOLDER / f"{schema.CURRENT}.zip").exists(), "Run: python -m tests.store.homes"


@pytest.mark.parametrize("home", sorted(FOLDER.glob("*.zip")), ids=lambda path: path.stem)
async def test_an_old_home_opens_whole_and_goes_on(home, settings, database, provider):
    studio = Studio(settings)
    if database == "sqlite":
        with ZipFile(home) as archive:
            archive.extractall(settings.home)
    else:
        backups.restore(studio.db, home, settings.home)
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
