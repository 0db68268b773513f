import re
import subprocess
import sys
from pathlib import Path

import pytest

from slopweb.errors import SlopwebError
from slopweb.preview.toolchain import Toolchain

ROOT = Path(__file__).parents[2]


def test_an_install_that_failed_halfway_starts_afresh_and_then_never_runs_again(tmp_path):
    def fail(folder):
        (folder / "half").touch()
        raise SlopwebError("Offline")

    tools = Toolchain(tmp_path)
    with pytest.raises(SlopwebError):
        tools.provide("thing", "Installing", fail)
    folder = tools.provide("thing", "Installing", lambda folder: (folder / "whole").touch())
    assert tools.provide("thing", "Installing", fail) == folder
    assert [path.name for path in folder.glob("[!.]*")] == ["whole"]


@pytest.mark.parametrize(
    "lock",
    [
        "requirements.lock",
        "reflex.lock/bun.lock",
        "slopweb/preview/js/bun.lock",
        "slopweb/preview/starter.lock",
        "slopweb/preview/node.lock",
        "slopweb/preview/programs.lock",
        "tests/support/js/bun.lock",
    ],
)
def test_a_lock_file_names_no_registry(lock):
    assert not re.search(r"\w+://", (ROOT / lock).read_text())


def test_the_conda_installer_ends_before_a_shutdown_that_rattler_could_crash(tmp_path):
    (lock := tmp_path / "a.lock").write_text("Not JSON")
    code = "import atexit, runpy; atexit.register(print, 'Shutting down'); "
    code += "runpy.run_module('slopweb.preview.conda', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", code, lock, tmp_path], capture_output=True)
    assert (done.returncode, done.stdout) == (1, b"")
    assert done.stderr.startswith(b"Expecting value")
