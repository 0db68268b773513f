"""An app's files, of which only the sources are in memory.

Most of a large app is pictures, videos and fonts, and most work on it needs only their names.
"""

import asyncio
import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass

HEAD_BYTES = 8192
"""How much of a file tells whether it is an asset. One that is no longer is simply held."""

_SOURCE = re.compile(r"\.([cm]?[jt]sx?|json|s?css|sass|html?|svg|sql|toml|lock|env(\.\w+)*)$")


@dataclass(frozen=True)
class Asset:
    """A binary file whose content is not in memory."""

    hash: str
    size: int


Content = bytes | Asset


def blob_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def hash_of(content: Content) -> str:
    return content.hash if isinstance(content, Asset) else blob_hash(content)


def may_be_asset(path: str) -> bool:
    """Returns False for what is parsed as source, which is held whatever its encoding."""
    return not _SOURCE.search(path)


def is_asset(head: bytes, size: int) -> bool:
    return size > HEAD_BYTES and b"\0" in head[:HEAD_BYTES]


class AppFiles(MutableMapping[str, bytes]):
    """Maps paths to contents, and reads an asset anew each time that it is looked up.

    That blocks, so the event loop uses `read`. `items`, `values`, `==` and `dict` read them all.
    """

    def __init__(self, entries: Mapping[str, Content], read_asset: Callable[[str], bytes]) -> None:
        self.entries = dict(entries)
        self.read_asset = read_asset
        """Returns the content that has a hash."""

    @staticmethod
    def of(files: Mapping[str, bytes]) -> "AppFiles":
        """Returns any mapping of files as one of these, without reading an asset."""
        if isinstance(files, AppFiles):
            return files
        return AppFiles(files, lambda wanted: {blob_hash(c): c for c in files.values()}[wanted])

    def __getitem__(self, path: str) -> bytes:
        content = self.entries[path]
        return self.read_asset(content.hash) if isinstance(content, Asset) else content

    def __setitem__(self, path: str, content: bytes) -> None:
        self.entries[path] = content

    def __delitem__(self, path: str) -> None:
        del self.entries[path]

    def __contains__(self, path: object) -> bool:
        return path in self.entries

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __or__(self, changes: Mapping[str, bytes | None]) -> "AppFiles":
        """Returns the files with some replaced or added. None deletes one."""
        merged = {**self.entries, **changes}
        return AppFiles({p: c for p, c in merged.items() if c is not None}, self.read_asset)

    async def read(self, path: str) -> bytes:
        return await asyncio.to_thread(self.__getitem__, path)

    def size_of(self, path: str) -> int:
        content = self.entries[path]
        return content.size if isinstance(content, Asset) else len(content)

    def hash_of(self, path: str) -> str:
        return hash_of(self.entries[path])

    def manifest(self) -> dict[str, str]:
        return {path: self.hash_of(path) for path in self}

    def sources(self) -> dict[str, bytes]:
        """Returns the files with one NUL for each asset, for work that skips binary files."""
        return {path: b"\0" if isinstance(c, Asset) else c for path, c in self.entries.items()}

    def only(self, is_wanted: Callable[[str], bool]) -> "AppFiles":
        return self | {path: None for path in self if not is_wanted(path)}
