"""Reads a history file's versions, and checks that each is an app that could exist here."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

from slopweb.exchange import lenient
from slopweb.exchange.history import schema
from slopweb.exchange.parsed import UnreadableError
from slopweb.preview import environment
from slopweb.store.apps import files, paths
from slopweb.store.tables import now_ms
from slopweb.trajectory.record import VersionRecord


class Contents:
    """The files that a history brings. A hash means one of these, never a blob that is here."""

    def __init__(self, listed: Sequence[schema.Content]) -> None:
        self._by_hash = {one.hash: one.content for one in listed}
        self._public: dict[str, str] = {}
        self.used: dict[str, bytes] = {}
        """Those that something names. Any other would be stored for good."""
        self.had_secrets = False
        for number, one in enumerate(listed, 1):
            if files.blob_hash(one.content) != one.hash:
                raise UnreadableError(f"Content {number} is damaged: it does not match its hash.")

    def __bool__(self) -> bool:
        return bool(self._by_hash)

    def take(self, path: str, digest: str, place: str) -> str:
        """Returns the hash to store for a file. An env file loses its secrets, as in any import."""
        try:
            if paths.app_path(path) != path:
                raise paths.PathError(f"{path!r} is not a usable file name.")
        except paths.PathError as error:
            raise UnreadableError(f"In {place}: {error}") from None
        if (content := self._by_hash.get(digest)) is None:
            raise UnreadableError(
                f"In {place}: the content of {path} is missing. The file may have been cut short. "
                "Without any of its [[contents]], it imports as a chat."
            )
        if not environment.is_env_file(path):
            self.used[digest] = content
            return digest
        if digest not in self._public:
            public, secrets = environment.public_part(content)
            self._public[digest] = files.blob_hash(public)
            self.used[self._public[digest]] = public
            self.had_secrets |= bool(secrets)
        return self._public[digest]

    def change(self, change: dict[str, Any], place: str) -> dict[str, Any]:
        """Returns a step's change, with the hashes of its file before and after, if it has any."""
        path = lenient.text(change, "path")
        old_path = lenient.text(change, "old_path") or path
        old, new = lenient.text(change, "old_content"), lenient.text(change, "new_content")
        return change | {
            "before": self.take(old_path, old, place) if self and old else None,
            "after": self.take(path, new, place) if self and new else None,
        }


def read(
    listed: Sequence[schema.Version], turn_ids: Mapping[int | None, str], contents: Contents
) -> list[VersionRecord]:
    """Without contents the versions only tell what happened, so they need not be complete."""
    if contents and len(listed) > schema.MAX_VERSIONS:
        raise UnreadableError(f"A history can have at most {schema.MAX_VERSIONS:,} versions.")
    if contents and not listed:
        raise UnreadableError("It has contents, but no versions.")
    records, app, total = [], _App(), 0
    for number, version in enumerate(listed):
        changes: dict[str, str | None] = {}
        if contents:
            place = f"version {version.number}"
            _require_links(version, number, turn_ids)
            changes |= dict.fromkeys(version.deleted)
            changes |= {p: contents.take(p, digest, place) for p, digest in version.files.items()}
            try:
                app.change(changes, contents.used)
            except paths.PathError as error:
                raise UnreadableError(f"In {place}: {error}") from None
            if (total := total + len(app.sizes)) > schema.MAX_LISTED:
                raise UnreadableError(
                    f"A history's versions can have at most {schema.MAX_LISTED:,} files in all."
                )
        record = VersionRecord(
            number=version.number,
            kind=version.kind,
            title=version.title[:1000],
            at_ms=lenient.moment(version.at) or now_ms(),
            turn_id=turn_ids.get(version.turn),
            after_turn_id=turn_ids.get(version.after_turn),
            restores=version.restores,
            changes=changes,
        )
        records.append(record)
    return records


def _require_links(
    version: schema.Version, expected: int, turn_ids: Mapping[int | None, str]
) -> None:
    if version.number != expected:
        raise UnreadableError(f"Version {expected} is missing or out of order.")
    if version.restores is not None and version.restores >= expected:
        raise UnreadableError(f"In version {expected}, restores: that is not an earlier version.")
    for turn in (version.turn, version.after_turn):
        if turn is not None and not (expected and turn in turn_ids):
            raise UnreadableError(f"In version {expected}: no turn before it is numbered {turn}.")


class _App:
    """The paths and sizes of one version after another. A change costs only its own files."""

    def __init__(self) -> None:
        self.sizes: dict[str, int] = {}
        self._names: set[str] = set()
        self._folders = Counter[str]()
        self._bytes = 0

    def change(self, changes: Mapping[str, str | None], contents: Mapping[str, bytes]) -> None:
        for path in filter(self.sizes.__contains__, changes):
            self._bytes -= self.sizes.pop(path)
            self._names.remove(path.lower())
            self._folders.subtract(_folders_of(path))
        for path, digest in changes.items():
            if digest:
                self._add(path, len(contents[digest]))

    def _add(self, path: str, size: int) -> None:
        name, folders = path.lower(), list(_folders_of(path))
        if name in self._names or self._folders[name] or not self._names.isdisjoint(folders):
            paths.require_room(path, self.sizes)
        self.sizes[path] = size
        self._names.add(name)
        self._folders.update(folders)
        self._bytes += size
        if len(self.sizes) > paths.MAX_FILES or self._bytes > files.MAX_APP_BYTES:
            raise paths.PathError(
                f"An app can have at most {paths.MAX_FILES:,} files, "
                f"and {files.MAX_APP_BYTES // 10**6} MB."
            )


def _folders_of(path: str) -> Iterator[str]:
    return accumulate(path.lower().split("/")[:-1], "{}/{}".format)
