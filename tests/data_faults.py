"""Kills slopweb, its sidecar and its PostgreSQL during writes and migrations, at seeded moments."""

import itertools
import json
import random
import re
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import httpx
import psutil
from websockets.exceptions import WebSocketException

from slopweb.supabase_layout import migrations_in
from tests import faults
from tests.support.backends import NOTES, migration, using
from tests.support.provider import Reply, say
from tests.support.server import KEY, Server, environment
from tests.support.services import eventually
from tests.support.tabs import ACTIONS, Tab

VICTIMS = ("sidecar", "postgres", "slopweb")
LONGEST_LIFE = 1.5
"""Seconds from a prompt for a migration to the kill."""
SEED = "insert into notes (body) values ('{}'); select pg_sleep(0.3);"


@dataclass
class Tally:
    acknowledged: list = field(default_factory=list)
    migrations: int = 0
    lost: list = field(default_factory=list)
    doubled: list = field(default_factory=list)

    @property
    def harm(self):
        return self.lost + self.doubled


def run(home, provider, kills, seed):
    chance, tally, numbers = random.Random(seed), Tally(), itertools.count()
    provider.improvise = _migrate
    project, sides = using(home, _make_app, checks=False)
    env = environment(home, provider) | {"SLOPWEB_LEASE": "1", "SLOPWEB_CHECKS": "off"}
    server = Server(env)

    def write(side):
        label, key = sides[side]
        url = f"http://{label}.slopweb.localhost:{server.port}/rest/v1/notes"
        body = f"row-{next(numbers)}"
        with suppress(httpx.HTTPError):
            headers = {"apikey": key, "content_type": "application/json"}
            if server.request(url, "POST", json.dumps({"body": body}), **headers).is_success:
                tally.acknowledged.append((side, body))
                return True
        return False

    def keep_writing(side, is_over):
        while not is_over.wait(0.02):
            write(side)

    try:
        for number, victim in zip(range(kills), itertools.cycle(VICTIMS)):
            eventually(lambda: all(map(write, sides)))
            is_over = threading.Event()
            writers = [threading.Thread(target=keep_writing, args=[s, is_over]) for s in sides]
            for writer in writers:
                writer.start()
            _ask_for(f"seed_{number}", server, project)
            time.sleep(chance.uniform(0, LONGEST_LIFE))
            _kill(server, victim)
            is_over.set()
            for writer in writers:
                writer.join()
            server = Server(env) if victim == "slopweb" else server
    finally:
        server.stop()
    model = {"base_url": provider.url, "model": "test-model", "api_key": KEY, "lease": 1}
    using(home, lambda app: _audit(app, tally), project, checks=False, **model)
    return tally


async def _make_app(app):
    await (await app.create(NOTES)).publish()
    return app.id, {
        side: (re.split(r"//|\.", await app.origin(side))[1], (await app.keys(side)).publishable)
        for side in ("preview", "published")
    }


def _migrate(request):
    """Plays a model that adds the migration that was asked for, until it hears that it has."""
    items = [json.dumps(item) for item in request["input"]]
    name = re.findall(r"Add (seed_\d+)", " ".join(items))[-1]
    is_done = any("function_call_output" in item and f"_{name}.sql" in item for item in items)
    return Reply((say("Done.") if is_done else migration(SEED.format(name), name),))


def _ask_for(name, server, project):
    with (
        suppress(OSError, WebSocketException),
        Tab(server, f"/projects/{project}", cookie=server.cookie()) as tab,
    ):
        tab.call(f"{ACTIONS}.send", message={"text": f"Add {name}"})
        tab.hear("slopweb:sent")


def _kill(server, victim):
    if victim == "slopweb":
        return server.kill()
    mark = {"sidecar": "main.js", "postgres": "-D"}[victim]
    for child in psutil.Process(server.process.pid).children():
        if mark in child.cmdline():
            return child.kill()
    raise AssertionError(f"There is no {victim} to kill.")


async def _audit(app, tally):
    await app.ended()
    await app.publish()
    paths = migrations_in(await app.files())
    seeds = [found[0] for path in paths if (found := re.search(r"seed_\d+", path))]
    tally.migrations = len(seeds)
    for side in ("preview", "published"):
        bodies = Counter(await app.bodies(side))
        expected = [body for where, body in tally.acknowledged if where == side] + seeds
        tally.lost += [f"{side}: {body}" for body in expected if body not in bodies]
        tally.doubled += [f"{side}: {body}" for body, times in bodies.items() if times > 1]


if __name__ == "__main__":
    faults.main(run, __doc__, kills=90)
