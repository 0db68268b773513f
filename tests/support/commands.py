"""The `slopweb` command in the test's own process, which saves the seconds of a start."""

import os
import signal
from subprocess import CompletedProcess

from typer.testing import CliRunner

from slopweb.cli import app


def command(*arguments, env, input=None):
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    only_these = dict.fromkeys(os.environ) | env
    try:
        result = CliRunner().invoke(
            app, list(map(str, arguments)), input, only_these, catch_exceptions=False
        )
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return CompletedProcess(arguments, result.exit_code, result.stdout, result.stderr)
