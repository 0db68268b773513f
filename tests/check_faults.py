"""Kills slopweb, its browser and its type checker during checks, at seeded moments.

Each turn first writes an app that crashes, so a check that a kill has cut short must not pass it.
"""

import asyncio
import itertools
import json
import random
import time
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from slopweb.settings import Settings
from slopweb.studio import Studio
from tests import faults
from tests.support.provider import Reply, say, write_app
from tests.support.server import Server, environment
from tests.support.tabs import ACTIONS, Tab
from tests.support.turns import Project

VICTIMS = {"chromium": "--headless", "slopweb": "", "driver": "browser.js", "types": "types.js"}
LONGEST_LIFE = 1.5
"""Seconds from the start of a check to the kill."""
RUNNING, ENDED = '"running_rx_state_":true', '"running_rx_state_":false'


@dataclass
class Tally:
    turns: int = 0
    interruptions: int = 0
    crash_passed: list = field(default_factory=list)
    not_checked: list = field(default_factory=list)
    doubled: list = field(default_factory=list)
    orphans: list = field(default_factory=list)

    @property
    def harm(self):
        return self.crash_passed + self.not_checked + self.doubled + self.orphans


def run(home, provider, kills, seed):
    chance, tally, settings = random.Random(seed), Tally(), Settings(home=home)
    provider.improvise = _crash_then_mend
    project, *_ = asyncio.run(faults.make_projects(settings))
    env = environment(home, provider) | {"SLOPWEB_LEASE": "1", "SLOPWEB_CHECKS": "on"}
    server = Server(env)
    try:
        for number, victim in zip(range(kills), itertools.cycle(VICTIMS)):
            with Tab(server, f"/projects/{project}", cookie=server.cookie()) as tab:
                tab.call(f"{ACTIONS}.send", message={"text": f"Round {number}"})
                tab.hear("Checking the app")
                time.sleep(chance.uniform(0, LONGEST_LIFE))
                tally.orphans += _kill(server, victim)
            server = Server(env) if victim == "slopweb" else server
            with Tab(server, f"/projects/{project}", cookie=server.cookie()) as tab:
                tab.hear(f"Mended {number}.")
                while tab.heard.rfind(RUNNING) > tab.heard.rfind(ENDED):
                    tab.heard += tab.socket.recv(120)
    finally:
        server.stop()
    asyncio.run(_audit(settings, project, tally))
    return tally


def _crash_then_mend(request):
    items = [json.dumps(item) for item in request["input"]]
    start = max(at for at, item in enumerate(items) if '"content": "Round ' in item)
    number, since = request["input"][start]["content"].split()[1], " ".join(items[start:])
    if "Mended" in since:
        return Reply((say(f"Mended {number}."),))
    if "the check of the app failed" in since:
        return Reply((write_app(f"Mended {number}"),))
    return Reply((say("Done.") if "JSON.parse" in since else write_app('{JSON.parse("")}'),))


def _kill(server, victim):
    """Returns the processes that outlive slopweb, if that was the victim."""
    children = psutil.Process(server.process.pid).children(recursive=True)
    if victim == "slopweb":
        server.kill()
        return [str(one) for one in psutil.wait_procs(children, 20)[1] if _is_alive(one)]
    while True:
        for child in psutil.Process(server.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if any(word.startswith(VICTIMS[victim]) for word in child.cmdline()):
                    child.kill()
                    return []
        time.sleep(0.05)


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


async def _audit(settings, project_id, tally):
    async with Studio(settings).open(stays=False) as studio:
        turns = (await Project(studio, project_id).snapshot()).turns
    tally.turns = len(turns)
    for turn in turns:
        checks = [part for part in turn.parts if part.type == "check"]
        tally.interruptions += sum(part.type == "notice" for part in turn.parts)
        tally.crash_passed += [turn.prompt] * checks[0].ok
        tally.not_checked += [turn.prompt] * (turn.status != "completed" or not checks[-1].ok)
        tally.doubled += [turn.prompt] * (len(turn.changes) != 2)


if __name__ == "__main__":
    faults.main(run, __doc__, kills=60)
