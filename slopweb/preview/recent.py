"""The latest bundles, so that the build which checked an app also serves its preview."""

import hashlib
from collections.abc import Mapping

from slopweb.preview.bundle import Bundle

MAX_BYTES = 48_000_000

Digests = frozenset[tuple[str, str]]
"""Each file's path, and the SHA-256 of its content."""


def digests(files: Mapping[str, bytes]) -> Digests:
    return frozenset((path, hashlib.sha256(data).hexdigest()) for path, data in files.items())


class Recent:
    """Only a cache: any process can make a bundle again from the stored files."""

    def __init__(self) -> None:
        self._bundles: dict[Digests, tuple[Bundle, int]] = {}

    def find(self, key: Digests) -> Bundle | None:
        if key not in self._bundles:
            return None
        self._bundles[key] = self._bundles.pop(key)
        return self._bundles[key][0]

    def keep(self, key: Digests, bundle: Bundle) -> None:
        size = sum(len(data) for data in bundle.resources.values() if isinstance(data, bytes))
        self._bundles.pop(key, None)
        room = MAX_BYTES - size - sum(size for _, size in self._bundles.values())
        while room < 0 and self._bundles:
            room += self._bundles.pop(next(iter(self._bundles)))[1]
        self._bundles[key] = bundle, size
