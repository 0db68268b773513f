"""Asks the system for what makes a test run cheaper. Child processes inherit both."""

import os
import shutil
import tempfile
from pathlib import Path

MEMORY = "/dev/shm"
ROOM = 4 << 30
"""A container's is often 64 MB, which would not hold one app's packages."""


def keep_temporary_files_in_memory():
    if "TMPDIR" in os.environ or not Path(MEMORY).is_dir():
        return
    if shutil.disk_usage(MEMORY).free > ROOM and not os.statvfs(MEMORY).f_flag & os.ST_NOEXEC:
        os.environ["TMPDIR"] = tempfile.tempdir = MEMORY


def switch_threads_less_often():
    """A thread that wakes then waits for its turn, and does not interrupt the one that woke it."""
    if hasattr(os, "SCHED_BATCH"):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
