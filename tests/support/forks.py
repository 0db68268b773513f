"""`slopweb` processes that are forks of one which has done the importing, as that takes seconds."""

import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
from multiprocessing.connection import Connection

from slopweb.inspection.on_demand import OnDemand
from slopweb.preview.bundler import Bundler
from tests.support.bundler import over, with_type_checker

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.imported"])


class Fork:
    """What the tests use of a `Popen` whose output is a pipe of text."""

    bundler = type_checker = None
    """The sockets of those that it shares with the test's process. `conftest.py` sets them."""

    def __init__(self, arguments, env, errors, module="slopweb"):
        """`errors` is the file to add its standard error to."""
        reading, writing = os.pipe()
        self.stdout = os.fdopen(reading)
        with Connection(writing, readable=False) as output:
            given = [module, *arguments], env, output, errors, self.bundler, self.type_checker
            self._process = _forks.Process(target=_run, args=given, daemon=True)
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


def _run(command, env, output, errors, bundler, type_checker):
    if bundler:
        Bundler._ask = staticmethod(over(bundler))
    if type_checker:
        OnDemand.ask = with_type_checker(over(type_checker))
    os.environ.clear()
    os.environ.update(env)
    os.dup2(output.fileno(), 1)
    output.close()
    with errors.open("a") as file:
        os.dup2(file.fileno(), 2)
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115 (The old one takes it for a file.)
    sys.argv = command
    gc.enable()
    runpy.run_module(command[0], run_name="__main__")
