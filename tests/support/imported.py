"""Imports what `slopweb serve` does, in the same surroundings. `forks.py` starts from here."""

import gc
import os
from contextlib import nullcontext
from importlib import import_module

from reflex.constants import Env
from reflex.environment import environment
from sqlalchemy.orm import configure_mappers

from slopweb.accounts import passwords
from slopweb.agent import tools
from slopweb.cli import server
from slopweb.demo import scripted
from slopweb.runs import feed
from slopweb.settings import Settings
from slopweb.store.engine import schema
from tests.support import databases
from tests.support.hashes import QUICK_HASHES

gc.disable()
os.chdir(server.prepare(Settings(), nullcontext))
environment.REFLEX_ENV_MODE.set(Env.PROD)
environment.REFLEX_SKIP_COMPILE.set(True)
for name in ("slopweb.slopweb", "slopweb.runs.cluster", "alembic.command"):
    import_module(name)
passwords._ARGON2 = QUICK_HASHES
scripted._PACE = 0
feed.COALESCE = 0.2  # A scripted turn is then drawn two or three times, not ten.
schema.upgrade = databases.quick_upgrade
databases.new_database()
tools.every()
configure_mappers()
gc.freeze()
gc.set_threshold(20_000, 20, 50)
