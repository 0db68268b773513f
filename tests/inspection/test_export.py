"""An exported app's scenarios pass as Playwright tests, and fail when the app is broken."""

import os
import subprocess

from slopweb.inspection import programs, scenarios
from slopweb.inspection.scenarios import Scenario
from slopweb.preview import toolchain
from slopweb.settings import Settings
from tests.inspection.apps import ADD_A_TASK, TASKS, app
from tests.support.services import free_port


def test_npx_playwright_test_runs_each_scenario(tmp_path):
    files = app(TASKS)
    files |= scenarios.test_runner(files)
    files["playwright.config.js"] = files["playwright.config.js"].replace(
        b"4179", b"%d" % free_port()
    )
    kept = {"sound": ADD_A_TASK, "broken": [{"action": "goto"}, {"action": "press", "value": "No"}]}
    for name, steps in kept.items():
        files[scenarios.path_of(name)] = Scenario(name=name, steps=steps).as_file()
    toolchain.write_files(tmp_path, files)
    tools = toolchain.Toolchain(Settings().cache)
    registry = {"NPM_CONFIG_REGISTRY": toolchain.registry()}
    toolchain.run(
        [str(tools.bun()), "install", "--ignore-scripts"], tmp_path, "Installing", registry
    )

    env = os.environ | {"CHROMIUM": programs.chromium(tools, None)}
    command = ["npx", "playwright", "test", "--reporter=line"]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout + done.stderr
    assert "1 failed" in done.stdout
    assert 'Unknown key: "No"' in done.stdout
