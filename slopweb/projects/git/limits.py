"""How much slopweb takes from a remote."""

import io
import zlib
from collections.abc import Iterator
from typing import IO

from dulwich.pack import OFS_DELTA, REF_DELTA

from slopweb.projects.git.outcomes import GitError

PATIENCE = 60
"""Seconds that a remote may stay silent."""
MAX_DOWNLOAD = 500_000_000
MAX_LISTING = 50_000_000
"""The most bytes in a remote's list of branches."""
MAX_OBJECT = 200_000_000
"""The largest file in a repository's history. dulwich unpacks each one whole, in memory."""

_PIECE = 8192


def too_much(limit: int) -> GitError:
    return GitError("other", f"The remote sends more than {limit // 10**6} MB, which is the limit.")


def require_small_objects(pack: IO[bytes]) -> None:
    """Refuses a pack that has too large an object, without holding any in memory."""
    for _ in range(int.from_bytes(pack.read(12)[8:])):
        first, *more = _number(pack)
        kind, size = first >> 4, first & 15 | _value(more) << 4
        if kind == OFS_DELTA:
            _number(pack)
        elif kind == REF_DELTA:
            pack.read(20)
        pieces = _inflated(pack)
        start = next(pieces, b"")
        if kind in (OFS_DELTA, REF_DELTA):
            # A delta begins with the sizes of its base and of its result.
            _number(delta := io.BytesIO(start))
            size = max(size, _value(_number(delta)))
        if size > MAX_OBJECT:
            raise GitError(
                "other", f"The repository has a file of over {MAX_OBJECT // 10**6} MB, the limit."
            )
        for piece in pieces:
            if (size := size - len(piece)) < 0:
                raise ValueError("An object is larger than it says.")


def _number(file: IO[bytes]) -> list[int]:
    """Reads the groups of seven bits that git writes a number as."""
    groups = []
    for _ in range(10):
        [byte] = file.read(1)
        groups.append(byte & 127)
        if byte < 128:
            return groups
    raise ValueError("A number has no end.")


def _value(groups: list[int]) -> int:
    return sum(group << 7 * place for place, group in enumerate(groups))


def _inflated(pack: IO[bytes]) -> Iterator[bytes]:
    stream = zlib.decompressobj()
    while not stream.eof:
        if not (packed := pack.read(_PIECE)):
            raise ValueError("The pack is cut short.")
        if piece := stream.decompress(packed):
            yield piece
    pack.seek(-len(stream.unused_data), io.SEEK_CUR)
