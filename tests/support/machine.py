"""Asks the system for what makes a test run cheaper. Child processes inherit both."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

MEMORY = Path("/dev/shm")
ROOM = 12 << 30
"""A run leaves about 2 GB there. A machine that offers less than this needs its memory."""


def keep_temporary_files_in_memory():
    """Those files go when the run ends. Set `TMPDIR` to look at what a test has left."""
    if "TMPDIR" in os.environ or not MEMORY.is_dir():
        return
    if shutil.disk_usage(MEMORY).free < ROOM or os.statvfs(MEMORY).f_flag & os.ST_NOEXEC:
        return
    os.environ["TMPDIR"] = tempfile.tempdir = folder = tempfile.mkdtemp(dir=MEMORY)
    os.chmod(folder, 0o711)  # Under root, PostgreSQL and Redis run as another user.
    atexit.register(shutil.rmtree, folder, ignore_errors=True)


def switch_threads_less_often():
    """A thread that wakes then waits for its turn, and does not interrupt the one that woke it."""
    if hasattr(os, "SCHED_BATCH"):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
