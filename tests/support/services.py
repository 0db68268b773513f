"""Real PostgreSQL and Redis servers, on loopback."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psycopg

from slopweb.store.engine import postgres

PASSWORD = "service-password-7d21"
NEEDLESS = ("fsync", "synchronous_commit", "full_page_writes", "wal_init_zero", "autovacuum")
"""What PostgreSQL does for data that has to outlast a power cut, or a long time."""

_ports = itertools.count(10_000 + os.getpid() % 200 * 100)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It did not happen."
        time.sleep(0.05)
    return result


def free_port():
    """Below those that the system hands out, or another connection could take it meanwhile."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", next(_ports))) as listener:
            return listener.getsockname()[1]


class _Service:
    def __enter__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="slopweb-service-"))
        self._set_up()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        self._process = self._run(*self._command())
        eventually(lambda: self._process.poll() is not None or self._answers())
        assert self._process.poll() is None, (self.folder / "log").read_text()

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait(30)

    def _set_up(self): ...

    def _run(self, *command):
        # PostgreSQL refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(self.folder, user)
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(command, cwd=self.folder, user=user, stdout=log, stderr=log)


class Postgres(_Service):
    _numbers = itertools.count()
    _template = None

    def url(self, name):
        return f"postgresql://slopweb:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def new_database(self, *, migrated=True):
        """Its owner is no superuser, as on a hosted server."""
        if migrated and not self._template:
            url = self.new_database(migrated=False)
            with closing(postgres.Postgres(url)) as db:
                db.migrate()
            self._template = url.rpartition("/")[2]
        name, template = f"d{next(self._numbers)}", self._template if migrated else "template0"
        self.execute(f"CREATE DATABASE {name} OWNER slopweb TEMPLATE {template} STRATEGY FILE_COPY")
        return self.url(name)

    def execute(self, statement):
        admin = f"postgresql://admin@127.0.0.1:{self.port}/postgres"
        with psycopg.connect(admin, autocommit=True) as connection:
            connection.execute(statement)

    def __enter__(self):
        super().__enter__().execute(f"CREATE ROLE slopweb LOGIN PASSWORD '{PASSWORD}'")
        return self

    def _set_up(self):
        initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self._programs = Path(initdb).resolve().parent
        options = ("-U", "admin", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        assert self._run(initdb, *options, "data").wait() == 0, (self.folder / "log").read_text()

    def _command(self):
        place = ("-h", "127.0.0.1", "-p", str(self.port), "-k", "")
        options = [f"--{name}=off" for name in NEEDLESS]
        return self._programs / "postgres", "-D", "data", *options, *place

    def _answers(self):
        with suppress(psycopg.OperationalError):
            self.execute("SELECT 1")
            return True
        return False


class Redis(_Service):
    @property
    def url(self):
        return f"redis://:{PASSWORD}@127.0.0.1:{self.port}"

    def _command(self):
        place = ("--bind", "127.0.0.1", "--port", str(self.port))
        return "redis-server", *place, "--save", "", "--requirepass", PASSWORD

    def _answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False
