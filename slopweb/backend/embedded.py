"""The PostgreSQL that slopweb runs itself. Whichever process of a home needs it first starts it."""

import asyncio
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psycopg
from filelock import AsyncFileLock

from slopweb.backend import programs
from slopweb.errors import SlopwebError
from slopweb.preview.toolchain import Toolchain
from slopweb.processes import Command, ProcessGroup, Supervisor, as_user

STARTING_SECONDS = 120

_ADMIN = "slopweb_admin"
_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "max_connections": "300",
    "shared_buffers": "64MB",
    "max_wal_size": "256MB",
    "min_wal_size": "32MB",
    "temp_file_limit": "1GB",
    "jit": "off",
    # Every password is 256 random bits, so more rounds would only slow each connection down.
    "scram_iterations": "1",
    "timezone": "UTC",
    # A statement whose client has died ends too, or it would keep the next server from starting.
    "client_connection_check_interval": "1s",
    # Errors and their statements quote visitors' data.
    "log_min_messages": "fatal",
    "log_min_error_statement": "panic",
}


class Embedded:
    def __init__(self, home: Path, tools: Toolchain, supervisor: Supervisor) -> None:
        self.folder = home / "apps"
        self._data = self.folder / "data"
        self._log = home / "apps.log"
        self._tools = tools
        self._child = supervisor.child("postgres", self._command, restarts=False)
        # PostgreSQL refuses to run as root.
        self._user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None

    async def url(self) -> str:
        """Returns the administrator's URL, once the server answers."""
        if url := await self._answering():
            return url
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        async with AsyncFileLock(self.folder.with_suffix(".lock")):
            deadline = time.monotonic() + STARTING_SECONDS
            process, starts = None, 0
            while not (url := await self._answering()):
                if process is None or process.returncode is not None:
                    # A server that was killed a moment ago can still hold the folder.
                    if (starts := starts + 1) > 5:
                        raise await self._failure()
                    process = await self._child.running()
                    deadline = time.monotonic() + STARTING_SECONDS
                if time.monotonic() > deadline:
                    raise await self._failure()
                await asyncio.sleep(0.03)
            self._child.worked()
            return url

    async def _answering(self) -> str | None:
        with suppress(FileNotFoundError, IndexError, psycopg.OperationalError):
            port = (self._data / "postmaster.pid").read_text().splitlines()[3]
            password = (self.folder / "password").read_text()
            url = f"postgresql://{_ADMIN}:{password}@127.0.0.1:{port}/postgres"
            await (await psycopg.AsyncConnection.connect(url, connect_timeout=5)).close()
            return url
        return None

    async def _failure(self) -> SlopwebError:
        await self._child.stop()
        return SlopwebError(
            f"The apps' database does not start. {self._log.name} in the home says why."
        )

    async def _command(self) -> Command:
        binaries = await asyncio.to_thread(programs.folder, self._tools)
        if not self.folder.exists():
            await asyncio.to_thread(self._create, binaries)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            settings = _SETTINGS | {"port": str(listener.getsockname()[1])}
        options = [f"--{name}={value}" for name, value in settings.items()]
        return Command(
            [binaries / "postgres", "-D", self._seen_from_inside(self._data), *options],
            self._data,
            {"LC_ALL": "C"},
            user=self._user,
            log=self._log,
            stop_signal=signal.SIGINT,
        )

    def _create(self, binaries: Path) -> None:
        """Makes the server's files in another folder first, so that a crash leaves none."""
        draft = self.folder.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        (data := draft / "data").mkdir(mode=0o700, parents=True)
        draft.chmod(0o700)
        (draft / "password").write_text(password := secrets.token_hex(32))
        if self._user:
            os.chown(data, self._user.pw_uid, self._user.pw_gid)

        def run(program: str, *arguments: str, sql: str = "") -> None:
            with ProcessGroup() as group:
                done = subprocess.run(
                    [binaries / program, *arguments],
                    input=sql,
                    cwd=data,
                    env={"PGDATA": self._seen_from_inside(data), "LC_ALL": "C"},
                    capture_output=True,
                    text=True,
                    process_group=group.id,
                    **as_user(self._user),
                )
            if done.returncode:
                raise SlopwebError(f"The apps' database could not be made: {done.stderr.strip()}")

        collation = ("--encoding=UTF8", "--locale-provider=icu", "--icu-locale=en-US")
        run("initdb", f"--username={_ADMIN}", "--auth=reject", *collation)
        rounds = f"--scram_iterations={_SETTINGS['scram_iterations']}"
        alter = f"ALTER ROLE {_ADMIN} PASSWORD '{password}'"
        run("postgres", "--single", rounds, "postgres", sql=alter)
        (data / "pg_hba.conf").write_text("host all all 127.0.0.1/32 scram-sha-256\n")
        draft.rename(self.folder)

    def _seen_from_inside(self, cwd: Path) -> str:
        """`nobody` cannot pass through root's home, but can stay in a folder that it starts in."""
        return "/proc/self/cwd" if self._user else str(cwd)
