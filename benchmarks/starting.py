"""A second start of `slopweb serve`, beside Reflex's own production mode on this app."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.apps import answers
from benchmarks.rig import Result, Rig, alternating, now
from tests.support.server import environment
from tests.support.services import eventually, free_port

ROOT = Path(__file__).parents[1]


def starting(rig: Rig) -> Iterator[Result]:
    """Until each answers a request. Both have been started before."""

    def ours() -> float:
        started = now()
        with rig.server() as server:
            server.request(server.link)
            return now() - started

    def reflex() -> float:
        port, started = str(free_port()), now()
        command = [sys.executable, "-m", "reflex", "run", "--env", "prod", "--single-port"]
        with subprocess.Popen(
            [*command, "--frontend-port", port],
            cwd=checkout,
            env=environment(rig.folder / "home"),
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        ) as process:
            try:
                eventually(lambda: answers(f"http://127.0.0.1:{port}/healthz"), 600)
                return now() - started
            finally:
                os.killpg(process.pid, signal.SIGTERM)

    checkout = rig.folder / "checkout"
    for name in ("assets", "reflex.lock", "slopweb"):
        shutil.copytree(ROOT / name, checkout / name)
    shutil.copy(ROOT / "rxconfig.py", checkout)
    alternating(1, ours, reflex)
    yield Result("Second start to ready", *alternating(3, ours, reflex), "ms", 1 / 4)
