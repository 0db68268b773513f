import json

from slopweb.exchange.outbound import zipped
from tests.inspection.apps import ADD_A_TASK, HOME, TASKS, app
from tests.support.commands import command
from tests.support.server import environment


def test_check_scenarios_and_publish(tmp_path):
    env = environment(tmp_path / "home") | {"SLOPWEB_CHECKS": "on"}
    scenario = json.dumps({"name": "Add a task", "steps": ADD_A_TASK})
    broken = TASKS.replace("onClick={add}", "onClick={() => save()}")
    (tmp_path / "app.zip").write_bytes(
        zipped(app(broken, {"scenarios/add.scenario.json": scenario}))
    )
    project = command("import", tmp_path / "app.zip", env=env).stdout.strip()

    checked = command("check", project, "--json", env=env)
    report = json.loads(checked.stdout)
    assert (checked.returncode, report["ok"], report["scenarios"]) == (1, False, ["Add a task"])
    assert [(one["file"], one["line"]) for one in report["problems"]] == [(HOME, 5)]

    assert 'click "Add task"' in command("scenarios", project, env=env).stdout
    assert "no scenario" in command("scenarios", project, "--delete", "add", env=env).stdout
    assert command("scenarios", project, "--run", "add", env=env).returncode == 1

    refused = command("publish", project, env=env)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "Cannot find name 'save'" in refused.stderr
    published = command("publish", project, "--yes", "--json", env=env)
    assert json.loads(published.stdout)["url"].endswith(".slopweb.localhost:7570")

    unchecked = command("check", project, env=env | {"SLOPWEB_CHECKS": "off"})
    assert (unchecked.returncode, unchecked.stdout.split("\n")[0]) == (1, "Not checked.")
