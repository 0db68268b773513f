import json
import uuid

import pytest

from slopweb.preview.dependencies import PackageError, parse_spec, with_dependency
from tests.support.provider import Pause, call, say
from tests.support.registry import SCOPE
from tests.support.turns import Project, opened


async def add(project, provider, spec, *more):
    provider.reply(call("add_dependency", name=spec), *more)
    provider.reply(say("Done."))
    return await project.send()


@pytest.mark.parametrize(
    "spec", ["a", "@a/b.js", "a@1.2.3-rc.1", "a@^2", "a@>=1 <3 || 4.x", "a@next", " JSONStream "]
)
def test_a_name_can_have_a_version_or_a_tag(spec):
    assert "@".join(filter(None, parse_spec(spec))) == spec.strip()


@pytest.mark.parametrize(
    "spec",
    [
        *("https://a.test/a.tgz", "a@https://a.test/a", "git+ssh://git@a.test/a.git", "user/repo"),
        *("a@github:user/repo", "a@user/repo", "file:..", "a@file:..", "../a", "a@..", "a@.", "/a"),
        *(
            "a.tgz",
            "a@a.tar.gz",
            "a@1.0.0-a.tgz",
            "a@npm:b",
            "a@workspace:*",
            "--global",
            "a b",
            "",
        ),
    ],
)
def test_any_other_source_is_refused(spec):
    with pytest.raises(PackageError, match="not a package of the npm registry"):
        parse_spec(spec)


def test_a_package_json_as_windows_saves_it_keeps_its_other_fields():
    saved = '\ufeff{"name": "café",\r\n"dependencies": {"b": "1"}}\r\n'.encode()
    text = with_dependency({"package.json": saved}, "a", "2.0.0").decode()
    assert json.loads(text) == {"name": "café", "dependencies": {"a": "2.0.0", "b": "1"}}
    assert "café" in text


async def test_a_package_is_pinned_never_run_and_installed_once(
    project, provider, registry, tmp_path
):
    version, proof = f"1.0.0-r{uuid.uuid4().hex}", tmp_path / "ran"
    script = {"postinstall": f"echo > {proof}"}
    name = registry.publish("once", {"index.js": "export const a = 1"}, version, scripts=script)
    turn = await add(project, provider, name)
    manifest = json.loads((await project.files())["package.json"])
    assert (turn.status, manifest["dependencies"][name]) == ("completed", version)
    assert "vite" in manifest["devDependencies"]
    assert not proof.exists()

    installed = set(project.studio.settings.cache.glob("packages-*"))
    assert (await add(Project(project.studio), provider, name)).status == "completed"
    assert set(project.studio.settings.cache.glob("packages-*")) == installed
    assert sum(path.endswith(".tgz") for path in registry.requests) == 1


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        (f"{SCOPE}/missing", f"registry has no package {SCOPE}/missing"),
        (f"{SCOPE}/server@9", "No version matching"),
        (f"{SCOPE}/server", "does not work in a browser"),
        (f"{SCOPE}/local", "was not added"),
        (f"{SCOPE}/slow", "timed out after 3 seconds"),
        ("github:user/repo", "are refused"),
        ("react@18", "must match"),
    ],
)
async def test_a_package_that_cannot_be_had_leaves_the_app_as_it_was(
    settings, provider, registry, tmp_path, spec, cause
):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "package.json").write_text('{"name": "private", "version": "1.0.0"}')
    registry.publish("server", {"index.js": 'export * from "node:child_process"'})
    registry.publish(
        "local", {"index.js": ""}, dependencies={"private": f"file:{tmp_path}/private"}
    )
    registry.pauses[f"{SCOPE}/slow"] = Pause()
    async with opened(settings, install_timeout=3 if "slow" in spec else 120) as project:
        turn = await add(project, provider, spec)
        assert (turn.status, turn.parts[1].ok, len(await project.versions())) == (
            "completed",
            False,
            1,
        )
    assert cause in turn.parts[1].result


async def test_a_package_json_written_by_hand_cannot_name_another_source(project, provider):
    manifest = '{"dependencies": {\n"react": "19.3.1",\n"a": "github:user/repo"}}'
    provider.reply(call("write_file", path="package.json", content=manifest))
    provider.reply(say("Done."))
    assert "package.json:3: 'a@github:user/repo' is not a package" in (await project.send()).error


async def test_stop_does_not_wait_for_an_install(project, provider, registry):
    pause = registry.pauses[f"{SCOPE}/slow"] = Pause()
    provider.reply(call("add_dependency", name=f"{SCOPE}/slow"))
    await project.begin()
    await project.until(lambda _: pause.reached.is_set())
    assert ((turn := await project.stop()).status, turn.changes) == ("stopped", [])
