"""The real `slopweb` command, in a process of its own."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from tests.support.forks import Fork

KEY = "configured-key-4f9a1c"
COMMAND = [sys.executable, "-m", "slopweb"]


def environment(home, provider=None):
    env = {**os.environ, "SLOPWEB_HOME": str(home)}
    if provider:
        env |= {"SLOPWEB_BASE_URL": provider.url, "SLOPWEB_MODEL": "test-model"}
        env |= {"SLOPWEB_API_KEY": KEY, "SLOPWEB_IMAGE_BASE_URL": provider.url}
    return env


def slopweb(*arguments, env, command=COMMAND, **options):
    return subprocess.run(
        [*command, *arguments], env=env, capture_output=True, text=True, **options
    )


def start(*arguments, env, command=COMMAND, **options):
    return subprocess.Popen(
        [*command, *arguments], env=env, stdout=subprocess.PIPE, text=True, **options
    )


class _Process:
    forks = False
    """Whether one without a `command` is a fork, which starts sooner. `conftest.py` sets this."""

    def __init__(self, arguments, env, command=None, cwd=None):
        self.env = env
        self.log = Path(cwd or "", env["SLOPWEB_HOME"]).with_suffix(".log")
        with self.log.open("a") as log:
            if self.forks and not (command or cwd):
                self.process = Fork(arguments, env, self.log)
            else:
                command = command or COMMAND
                self.process = start(*arguments, env=env, command=command, cwd=cwd, stderr=log)
        self.greeting = self.process.stdout.readline()
        assert self.greeting.startswith(("Open ", "Ready ")), self.greeting + self.log.read_text()

    def stop(self, number=signal.SIGTERM):
        if self.process.returncode is None:
            self.process.send_signal(number)
            self.process.communicate(timeout=30)

    def kill(self):
        self.stop(signal.SIGKILL)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Worker(_Process):
    def __init__(self, env):
        super().__init__(["worker"], env)


class Server(_Process):
    def __init__(self, env, port=0, command=None, cwd=None):
        if "SLOPWEB_REDIS_URL" in env:  # Reflex reads that as it is imported, too early for a fork.
            command = command or COMMAND
        super().__init__(["serve", "--no-browser", "--port", str(port)], env, command, cwd)
        self.link = self.greeting.split()[1]
        self.port = urlsplit(self.link).port
        self.origin = f"http://slopweb.localhost:{self.port}"

    def request(self, url, method="GET", content=None, **headers):
        """Ask as a browser at `url` would, whether or not this system resolves its host."""
        parts = urlsplit(url)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        target = parts._replace(netloc=f"127.0.0.1:{self.port}").geturl()
        return httpx.request(
            method,
            target,
            content=content,
            headers={"host": parts.netloc, **headers},
            timeout=60,
            trust_env=False,
            verify=False,  # It is plain HTTP, and loading the certificates is slow.
        )

    def cookie(self):
        return self.request(self.link).headers["set-cookie"].partition(";")[0]
