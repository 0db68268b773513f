"""The latest bundles, so that the build which checked an app also serves its preview."""

from collections.abc import Mapping

from cachetools import LRUCache

from slopweb.app_files import AppFiles
from slopweb.preview.bundle import Bundle

MAX_BYTES = 48_000_000

Digests = frozenset[tuple[str, str]]
"""Each file's path, and the SHA-256 of its content."""


def digests(files: Mapping[str, bytes]) -> Digests:
    return frozenset(AppFiles.of(files).manifest().items())


class BundleCache:
    """Keeps bundles in memory. Any process can make one again from the stored files."""

    def __init__(self) -> None:
        self._bundles = LRUCache[Digests, Bundle](MAX_BYTES, _size)

    def find(self, key: Digests) -> Bundle | None:
        return self._bundles.get(key)

    def keep(self, key: Digests, bundle: Bundle) -> None:
        self._bundles[key] = bundle


def _size(bundle: Bundle) -> int:
    """Returns a bundle's size, capped so that one larger than the whole cache is kept, alone."""
    return min(MAX_BYTES, bundle.size)
