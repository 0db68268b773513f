"""`slopweb` processes that are forks of one which has done the importing, as that takes seconds."""

import gc
import multiprocessing
import os
import subprocess
import sys
from multiprocessing.connection import Connection

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.imported"])


class Fork:
    """What the tests use of a `Popen` whose output is a pipe of text."""

    def __init__(self, arguments, env, errors):
        """`errors` is the file to add its standard error to."""
        reading, writing = os.pipe()
        self.stdout = os.fdopen(reading)
        with Connection(writing, readable=False) as output:
            self._process = _forks.Process(
                target=_run, args=(arguments, env, output, errors), daemon=True
            )
            self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def communicate(self, timeout):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired("slopweb", timeout)
        with self.stdout:
            return self.stdout.read(), None


def _run(arguments, env, output, errors):
    from slopweb.cli import main

    os.environ.clear()
    os.environ.update(env)
    os.dup2(output.fileno(), 1)
    output.close()
    with errors.open("a") as file:
        os.dup2(file.fileno(), 2)
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115 (The old one takes it for a file.)
    sys.argv = ["slopweb", *arguments]
    gc.enable()
    main()
