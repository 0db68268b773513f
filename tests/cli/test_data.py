import json
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

from slopweb.exchange.outbound import zipped
from slopweb.preview import starter
from slopweb.store.engine.sqlite import Sqlite
from tests.store.homes import FOLDER, without_additions
from tests.support.commands import command
from tests.support.server import environment

[PROJECT] = json.loads((FOLDER / "0005.json").read_text())["projects"]


def shows_the_project(env):
    turns = json.loads(command("show", PROJECT["project"], "--json", env=env).stdout)["turns"]
    return without_additions(turns, PROJECT["turns"]) == PROJECT["turns"]


def test_a_home_moves_into_postgres_and_comes_back_as_a_backup(tmp_path, postgres):
    with ZipFile(FOLDER / "0005.zip") as archive:
        archive.extractall(tmp_path / "home")
    url = {"SLOPWEB_DATABASE_URL": postgres.new_database(migrated=False)}
    moving, team = (environment(tmp_path / name) | url for name in ("home", "elsewhere"))
    with closing(Sqlite(tmp_path / "home" / "slopweb.db")) as serving:
        serving.revision()
        assert "Stop the slopweb" in command("move-to-postgres", env=moving).stderr
    assert command("move-to-postgres", env=moving).returncode == 0
    assert "already" in command("move-to-postgres", env=moving).stderr

    over_the_database = command("backup", str(tmp_path / "home" / "slopweb.db"), env=team)
    assert "is not a backup" in over_the_database.stderr
    backup = Path(command("backup", f"{tmp_path}/new/", env=team).stdout.strip())
    assert backup.parent == tmp_path / "new"
    laptop = environment(tmp_path / "laptop")
    restored = command("restore", str(backup), env=laptop)
    assert restored.returncode == 0
    assert "Member as a member of" in restored.stderr.partition("live again")[2]
    assert shows_the_project(laptop)
    assert "a-saved-key" in (tmp_path / "laptop" / "models.json").read_text()


def test_an_import_names_unset_variables_and_a_zip_comes_back_without_what_it_gained(tmp_path):
    env, archive = environment(tmp_path / "home"), tmp_path / "app.zip"
    reads = {"src/a.ts": b"import.meta.env.VITE_A + import.meta.env.VITE_B"}
    archive.write_bytes(zipped({**starter.files(), **reads}))
    imported = command("import", archive, env=env)
    assert "reads VITE_A, VITE_B, which nothing sets" in imported.stderr
    project = imported.stdout.strip()
    assert command("variables", project, "VITE_A=a=b", env=env).stdout == "VITE_B\n"

    command("export", project, "--format", "zip", "--with-history", "--output", archive, env=env)
    assert {"README.md", "package-lock.json"} <= set(ZipFile(archive).namelist())
    again = command("import", archive, env=env).stdout.strip()
    assert "no file" in command("why", again, "README.md:1", env=env).stderr
    assert "Set VITE_A" in command("why", again, ".env:1", env=env).stdout
