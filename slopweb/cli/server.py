"""`slopweb serve`: one process and one port for the pages, the socket and the previews."""

import asyncio
import errno
import gc
import logging
import os
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import uvicorn
from reflex.constants import Env
from reflex.environment import environment

from slopweb.addresses import Address
from slopweb.backend import programs as postgres
from slopweb.backend import sidecar
from slopweb.backend.functions import deno
from slopweb.cli.logs import Log
from slopweb.errors import SlopwebError
from slopweb.inspection import programs
from slopweb.preview.toolchain import Progress, Toolchain
from slopweb.settings import Settings, load_settings
from slopweb.store.engine import backups
from slopweb.store.engine.connect import database_of
from slopweb.ui import frontend
from slopweb.web.health import ping_redis


def prepare(settings: Settings, progress: Progress, *, backend: bool = False) -> Path:
    """Installs the toolchain, builds the interface, and returns the interface's folder."""
    tools = Toolchain(settings.cache, progress)
    tools.prepare()
    if settings.checks:
        programs.scripts(tools)
        tools.node()
    if backend:
        sidecar.folder(tools)
        postgres.folder(tools)
        deno.program(tools)
    return frontend.build(tools)


def serve(host: str, port: int, *, open_browser: bool) -> None:
    settings = load_settings()
    listener = _listen(host, port)
    port = listener.getsockname()[1]
    log = Log(settings).install()
    with closing(database_of(settings)) as db:
        backups.migrate(db, settings.home)
    if settings.redis_url:
        asyncio.run(ping_redis(settings))
    folder = prepare(settings, log.progress)
    with suppress(OSError):  # With PostgreSQL, a server needs no home that it can write to.
        settings.last_port.write_text(str(port))

    # Reflex takes its configuration from the working directory, as it is imported.
    os.environ.update(SLOPWEB_HOME=str(settings.home), SLOPWEB_CACHE=str(settings.cache))
    os.chdir(folder)
    environment.REFLEX_ENV_MODE.set(Env.PROD)
    environment.REFLEX_SKIP_COMPILE.set(True)
    environment.REFLEX_MOUNT_FRONTEND_COMPILED_APP.set(True)
    from slopweb.slopweb import app
    from slopweb.ui.state.access import sign_in, studio

    log.redactor = lambda: studio().models.redactor

    def ready() -> None:
        gc.freeze()
        # At the default of 700, what waits for one update is soon promoted, and full collections
        # then pause 500 tabs for half a second, every few seconds.
        gc.set_threshold(10_000)
        gc.enable()
        public = Address.public(settings)
        print("Open", sign_in().link((public or Address.local(f":{port}")).ui_origin), flush=True)
        if settings.database_url:
            log.say("Turns stay queued until a `slopweb worker` takes them.")
        if public:
            log.say(f"Listening on {host}:{port}, for your proxy. Ctrl-C stops.")
            return
        log.say(f"If that does not open, http://localhost:{port} says why. Ctrl-C stops.")
        if open_browser:
            # By way of localhost, which can explain itself to a browser that cannot follow.
            link = sign_in().link(f"http://localhost:{port}")
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    config = uvicorn.Config(
        app(),
        log_config=None,
        # An access log would record sign-in and share links.
        access_log=False,
        timeout_graceful_shutdown=1,
    )
    # Uvicorn raises the signal again after its shutdown. Either is a clean end.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        _Server(config, ready).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._ready = ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self._ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        logging.getLogger("uvicorn.error").addFilter(_is_no_cancellation)
        await super().shutdown(sockets)


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """Uvicorn says how many requests its shutdown cuts off, and would then log each as a crash."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _listen(host: str, port: int) -> socket.socket:
    """Opens the listening socket. This comes first, to report a busy port before any slow step."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
        # asyncio sets this only on sockets of its own making. Without it, a reply can wait 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return listener
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SlopwebError(
                f"Port {port} is in use. Stop what holds it, or pick another with --port "
                f"(with make: make run PORT={port + 1})."
            ) from None
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown address"
        raise SlopwebError(
            f"Cannot listen on {host}:{port}: {cause}. Check --host and --port."
        ) from None
