import json
import pickle
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from slopweb.cli.turns import as_document
from slopweb.exchange import inbound
from slopweb.store.engine import backups
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from tests.store.homes import contents, without_additions
from tests.support.commands import command
from tests.support.provider import say
from tests.support.server import environment
from tests.support.turns import Project, on_both_databases

HERE = Path(__file__).parent
each_release = pytest.mark.parametrize(
    "release", sorted(path.parent for path in HERE.glob("*/names.json")), ids=lambda path: path.name
)


def stored(release):
    return json.loads((release / "contents.json").read_text())


@each_release
def test_each_name_still_imports_and_takes_the_calls_that_it_took(release, tmp_path):
    names = json.loads((release / "names.json").read_text())
    # These two prove that the check can fail.
    names |= {"slopweb.errors:Gone": None, "slopweb.store.files:put": "(session, other)"}
    (tmp_path / "names.json").write_text(json.dumps(names))
    checked = subprocess.check_output(
        [sys.executable, "-m", "tests.released.names", tmp_path / "names.json"],
        env=environment(tmp_path / "home"),
        cwd=HERE.parents[1],
    )
    broken = [line.partition(": ")[0] for line in json.loads(checked)]
    assert sorted(broken) == ["slopweb.errors:Gone", "slopweb.store.files:put"]


def test_an_old_name_is_the_same_object_as_todays_also_in_a_pickle():
    from slopweb.exchange.haul import Haul

    from slopweb.exchange.parsed import ParsedImport

    assert Haul is ParsedImport
    assert pickle.loads(b"cslopweb.exchange.haul\nHaul\n.") is ParsedImport


async def test_a_program_written_against_the_first_release_runs(settings, provider):
    from slopweb.exchange.haul import Haul
    from slopweb.exchange.scribe import Scribe
    from slopweb.runs.studio import Studio

    from slopweb.agent import tools
    from slopweb.trajectory.transcript import ToolCall

    scribe = Scribe(haul=Haul())
    scribe.prompt("Hello")
    scribe.haul.branches = [scribe.finish()]
    async with Studio(settings).open() as studio:
        project_id = (await studio.importing.store(OWNER, haul=scribe.haul)).project
        await studio.shelf.rename(OWNER, project_id, "Old")
        assert (await studio.snapshot(OWNER, project_id)).standing.project.title == "Old"
    _, order = tools.run(ToolCall("1", "add_dependency", '{"name": "a@1"}'), {})
    assert (order.name, order.version) == ("a", "1")


@each_release
async def test_its_home_opens_whole(release, settings):
    with ZipFile(release / "home.zip") as archive:
        archive.extractall(settings.home)
    sqlite = settings.model_copy(update={"database_url": None})
    async with Studio(sqlite).open(stays=False) as studio:
        assert without_additions(await contents(studio), stored(release)) == stored(release)


@each_release
def test_each_line_in_its_home_has_a_reason(release, settings):
    with ZipFile(release / "home.zip") as archive:
        archive.extractall(settings.home)
    [project] = stored(release)["projects"]
    asked = ("why", project["project"], "src/main.ts:1")
    answer = json.loads(command(*asked, "--json", env=environment(settings.home)).stdout)
    told = [(one["source"], one["thought"]) for one in (answer, *answer["earlier"])]
    assert told == [("user", None), ("model", "Edit first."), ("starter", None)]
    assert "By hand" in command(*asked, env=environment(settings.home)).stdout


@each_release
@on_both_databases
async def test_its_backup_restores_whole(release, settings):
    backups.restore((studio := Studio(settings)).db, release / "backup.zip", settings.home)
    async with studio.open(stays=False):
        assert without_additions(await contents(studio), stored(release)) == stored(release)


@each_release
async def test_its_history_file_imports_whole_and_goes_on(release, studio, provider):
    parsed = inbound.from_path(release / "project_history.toml")
    summary = await studio.importing.store(OWNER, parsed)
    project, [original] = Project(studio, summary.project), stored(release)["projects"]
    turns = json.loads(as_document("", (await project.snapshot()).turns))["turns"]

    def shown(turns):
        fields = ("type", "content", "name", "arguments", "result", "image", "duration_ms")
        return [
            [turn[name] for name in ("prompt", "status", "answer", "images")]
            + [[part.get(name) for name in fields] for part in turn["parts"]]
            for turn in turns
        ]

    assert (shown(turns), summary.skipped) == (shown(original["turns"]), [])
    raws = [entry["raw"] for entry in original["transcript"] if entry["raw"]]
    assert [entry.raw for entry in await project.transcript() if entry.raw] == raws
    provider.reply(say("Going on."))
    assert (await project.send("More")).status == "completed"
