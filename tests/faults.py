"""Kills a working server at seeded random moments, and counts what that cost."""

import argparse
import asyncio
import itertools
import random
import re
import shutil
import sys
import tempfile
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from websockets.exceptions import WebSocketException

from slopweb.errors import SlopwebError
from slopweb.preview import starter
from slopweb.projects import exporting
from slopweb.settings import Settings
from slopweb.store.apps import projects
from slopweb.store.chat import pending
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from tests.support import errands
from tests.support.provider import Provider
from tests.support.server import KEY, Server, environment
from tests.support.tabs import ACTIONS, Tab
from tests.support.turns import Project

LONGEST_LIFE = 4.0
"""Seconds from a server's being ready to its death."""


@dataclass
class Tally:
    acknowledged: list = field(default_factory=list)
    interruptions: int = 0
    out_of_tries: int = 0
    lost_prompts: list = field(default_factory=list)
    lost_steps: list = field(default_factory=list)
    doubled: list = field(default_factory=list)
    unreadable: list = field(default_factory=list)
    complaints: list = field(default_factory=list)

    @property
    def harm(self):
        return [
            *self.lost_prompts,
            *self.lost_steps,
            *self.doubled,
            *self.unreadable,
            *self.complaints,
        ]


def run(home, provider, kills, seed):
    chance, numbers, tally = random.Random(seed), itertools.count(), Tally()
    tally.complaints = errands.Errands(provider, pace=0.05).complaints
    settings = Settings(
        home=home, base_url=provider.url, model="test-model", api_key=KEY, lease=1, checks=False
    )
    env = environment(home, provider) | {"SLOPWEB_LEASE": "1", "SLOPWEB_CHECKS": "off"}
    ids = asyncio.run(make_projects(settings))
    for _ in range(kills):
        server = Server(env)
        cookie, life = server.cookie(), chance.uniform(0, LONGEST_LIFE)
        plan = [(chance.choice(ids), f"errand-{next(numbers)}") for _ in range(3)]
        moments = [chance.uniform(0, life) for _ in plan]
        # One prompt races the kill.
        moments[0] = max(0, life - chance.uniform(0, 0.2))
        timers = [threading.Timer(life, server.kill)] + [
            threading.Timer(moment, _send, [server, cookie, *order, tally])
            for moment, order in zip(moments, plan, strict=True)
        ]
        for timer in timers:
            timer.start()
        for timer in timers:
            timer.join()
    asyncio.run(_audit(settings, ids, tally))
    return tally


async def make_projects(settings):
    async with Studio(settings).open() as studio:
        make = studio.db.write
        return [(await make(projects.create, OWNER, "P", starter.files())).id for _ in "abc"]


def _send(server, cookie, project_id, errand, tally):
    """A prompt is acknowledged when the composer is told to let go of it."""
    with (
        suppress(OSError, WebSocketException),
        Tab(server, f"/projects/{project_id}", cookie=cookie) as tab,
    ):
        tab.call(f"{ACTIONS}.send", message={"text": errand})
        if re.search(r'slopweb:sent.*?"error\\": \\"(.)', tab.hear("slopweb:sent"))[1] == "\\":
            tally.acknowledged.append(errand)


async def _audit(settings, ids, tally):
    prompts, lines = Counter(), Counter()
    async with Studio(settings).open() as studio:
        tally.unreadable += filter(None, [studio.db.damage()])
        for project in (Project(studio, project_id) for project_id in ids):
            try:
                await _finish(project)
                turns = (await project.snapshot()).turns
                await studio.db.read(exporting.export, OWNER, project.id, "zip", with_history=True)
                assert await project.previewed() == await project.files()
            except Exception as error:
                tally.unreadable.append(f"{project.id}: {error!r}")
                continue
            lines.update(errands.ledger(await project.files()))
            for turn in turns:
                prompts.update(
                    [turn.prompt, *(p.content for p in turn.parts if p.type == "message")]
                )
                causes = [part.cause for part in turn.parts if part.type == "notice"]
                tally.interruptions += causes.count("interrupted")
                tally.out_of_tries += causes.count("resumed") + (turn.status == "failed")
                steps = Counter(str(part.arguments) for part in turn.parts if part.type == "tool")
                tally.doubled += [step for step, times in steps.items() if times > 1]
    tally.doubled += [text for text, times in (prompts + lines).items() if times > 1]
    tally.lost_prompts = [errand for errand in tally.acknowledged if errand not in prompts]
    expected = (line for errand in prompts for line in errands.expected_lines(errand))
    tally.lost_steps = [line for line in expected if line not in lines]


async def _finish(project):
    """Do what a user would: Retry a turn that ran out of tries, and send what was left waiting."""
    studio = project.studio
    while (await project.snapshot()).turns:
        if (turn := await project.ended()).status == "failed":
            assert "interrupted 3 times" in turn.error, turn.error
            await project.retry(turn)
        elif waiting := await studio.db.read(pending.of, project.id):
            with suppress(SlopwebError):  # The studio was first.
                await studio.prompts.send_pending(OWNER, project.id, waiting[0].id)
        elif not (await project.snapshot()).running:
            return


def main(run, description, kills):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--kills", type=int, default=kills)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp())
    tally = run(folder / "home", Provider(), options.kills, options.seed)
    print(f"{options.kills} kills, seed {options.seed}")
    for name, value in vars(tally).items():
        print(f"{name.replace('_', ' '):>14}: {value if isinstance(value, int) else len(value)}")
    if tally.harm:
        sys.exit("\n".join([*tally.harm, f"The home and its log are in {folder}."]))
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(run, __doc__, kills=150)
