"""Imports and exports pass through a file on disk, so their size costs no memory."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO

from starlette.responses import Response, StreamingResponse

from slopweb.store.engine.database import StorageError

_PART_BYTES = 1_000_000


@contextmanager
def spool() -> Iterator[IO[bytes]]:
    """Yields a file with no name, so that no crash leaves it behind."""
    try:
        with TemporaryFile() as file:
            yield file
    except OSError as error:
        raise StorageError(
            f"The server cannot use its temporary folder: {error.strerror}. Check its TMPDIR."
        ) from error


def download(file: IO[bytes], name: str, media_type: str, cleanup: ExitStack) -> Response:
    """Sends a file, and takes over `cleanup`, which closes it."""
    closing = cleanup.pop_all()

    async def parts() -> AsyncIterator[bytes]:
        with closing:
            file.seek(0)
            while part := await asyncio.to_thread(file.read, _PART_BYTES):
                yield part

    headers = {
        "Content-Disposition": f'attachment; filename="{name}"',
        "Content-Length": str(file.seek(0, os.SEEK_END)),
    }
    return StreamingResponse(parts(), 200, headers, media_type)
