"""Runs one of the standard library's TCP servers beside a test."""

import socket
import threading
from contextlib import contextmanager, suppress


def start(server):
    threading.Thread(target=server.serve_forever, daemon=True).start()


def stop(server):
    # The server looks for a shutdown twice a second, and looking more often costs 1% of a core.
    with suppress(OSError):  # On Linux, this wakes it.
        server.socket.shutdown(socket.SHUT_RDWR)
    server.shutdown()


@contextmanager
def running(server):
    with server:
        start(server)
        try:
            yield server
        finally:
            stop(server)
