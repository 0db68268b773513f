"""Describes a file, reads on in it, or gives its table, each time in a process of its own.

The parsers are native code, and the files are anybody's. One that crashes, or that takes too much
time or memory, costs the process that read it and nothing else.
"""

import asyncio
import logging
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar, cast

from slopweb.documents import jobs
from slopweb.documents.formats import FORMATS, MAX_BYTES, document_of
from slopweb.documents.results import (
    Column,
    DateOrder,
    DecimalMark,
    Description,
    DocumentError,
    Excerpt,
    Kind,
    Place,
    Table,
    UnreadableError,
)
from slopweb.processes import ProcessGroup

__all__ = [
    "MAX_BYTES",
    "SUFFIXES",
    "Column",
    "Description",
    "DocumentError",
    "Excerpt",
    "Kind",
    "Table",
    "describe",
    "read_on",
    "table",
]

SUFFIXES = tuple(FORMATS)
WAIT_SECONDS = 120
"""The limit on a reader that is not computing. `jobs.CPU_SECONDS` ends one that is."""

_THREADS = ThreadPoolExecutor(3, "reader")
"""Each waits for one process, so further files wait for their turn."""

T = TypeVar("T")

logger = logging.getLogger(__name__)


async def describe(name: str, content: bytes) -> Description:
    with naming(name):
        return await isolated(partial(jobs.describe, document_of(name, content)))


async def read_on(
    name: str, content: bytes, *, sheet: str = "", start: int = 1, as_pictures: bool = False
) -> Excerpt:
    """Returns an excerpt from a row, a page or a line, which ends by saying where to go on."""
    place = Place(max(start, 1), sheet, as_pictures)
    with naming(name):
        return await isolated(partial(jobs.read_on, document_of(name, content), place))


async def table(
    name: str,
    content: bytes,
    *,
    sheet: str = "",
    date_order: DateOrder = "",
    decimal: DecimalMark = "",
) -> Table:
    """Returns a clean table. `date_order` and `decimal` settle what the file leaves open."""
    with naming(name):
        document = document_of(name, content)
        return await isolated(partial(jobs.table, document, sheet, date_order, decimal))


async def isolated(job: Callable[[], T]) -> T:
    """Runs a job that can be pickled in a new process. Cancelling this kills the process."""
    with ProcessGroup() as group:
        return await asyncio.wrap_future(_THREADS.submit(_run, job, group))


def _run(job: Callable[[], T], group: ProcessGroup) -> T:
    too_slow = UnreadableError("takes too long to read. Use a smaller or simpler file.")
    try:
        ended = subprocess.run(
            [sys.executable, "-m", jobs.__name__],
            input=pickle.dumps(job),
            capture_output=True,
            cwd=Path(__file__).parents[2],
            env={},
            process_group=group.id,
            timeout=WAIT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise too_slow from None
    if ended.returncode == -signal.SIGXCPU:
        raise too_slow
    if ended.returncode:
        logger.warning("A reader ended with status %s: %r", ended.returncode, ended.stderr[-1000:])
        raise UnreadableError("is damaged, or needs too much memory to read. Save it again.")
    result = pickle.loads(ended.stdout)
    if isinstance(result, UnreadableError):
        raise result
    return cast(T, result)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Completes the sentence of a reader's refusal with the name of what it read."""
    try:
        yield
    except UnreadableError as error:
        raise DocumentError(f"{name} {error}") from None
