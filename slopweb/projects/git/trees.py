"""The app within a git tree: what of the tree it holds, and how its changes go into one.

Trees are only read and written as objects. Nothing is checked out, so no link is followed and no
hook or filter runs. Whatever the app does not hold stays in the tree as it is.
"""

import io
import stat
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from dotenv.parser import parse_stream
from dulwich.object_store import BaseObjectStore, commit_tree_changes, iter_tree_contents
from dulwich.objects import S_ISGITLINK, Blob, Commit, ObjectID, Tree

from slopweb.exchange import apps
from slopweb.exchange.apps import NOT_SOURCE
from slopweb.exchange.archives import MAX_DEPTH, MAX_LISTED, Member
from slopweb.preview import environment
from slopweb.projects.git.outcomes import GitError
from slopweb.store.apps import files, paths
from slopweb.store.tables import Manifest

_FILE_MODE = stat.S_IFREG | 0o644


@dataclass
class View:
    """The files of one commit, as the app would hold them."""

    manifest: Manifest = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)


def changed(before: Manifest, after: Manifest) -> set[str]:
    return {path for path, _ in before.items() ^ after.items()}


def is_shared(path: str) -> bool:
    """Returns whether a file of this name goes between the app and the remote."""
    try:
        return paths.app_path(path) == path and not NOT_SOURCE.match(path)
    except paths.PathError:
        return False


class Trees:
    def __init__(self, store: BaseObjectStore, folder: str = "") -> None:
        self.store = store
        self._folder = folder.encode()
        self._known: dict[tuple[ObjectID, bool], tuple[str, int]] = {}
        self._sources: dict[str, tuple[ObjectID, bool]] = {}

    def commit(self, commit_id: ObjectID) -> Commit:
        found = self.store[commit_id]
        if not isinstance(found, Commit):
            raise GitError("other", "The remote's branch does not lead to a commit.")
        return found

    def path_between(self, old: ObjectID, new: ObjectID) -> list[ObjectID] | None:
        """Returns the commits that lead from `old` to `new`, or None if `new` is no descendant."""
        children: dict[ObjectID, ObjectID | None] = {}
        ahead: list[tuple[ObjectID, ObjectID | None]] = [(new, None)]
        while ahead and old not in children:
            one, child = ahead.pop()
            if one not in children and one in self.store:
                children[one] = child
                ahead += [(parent, one) for parent in reversed(self.commit(one).parents)]
        if old not in children:
            return None
        path = [old]
        while child := children[path[-1]]:
            path.append(child)
        return path[1:]

    def app_folder(self, commit_id: ObjectID) -> str:
        names = (path for path, mode, _ in self._entries(commit_id) if stat.S_ISREG(mode))
        members = {path: Member(path, 0, bytes) for path in names if is_shared(path)}
        return apps.root_of(members) or ""

    def view(self, commit_id: ObjectID | None) -> View:
        view, left_out = View(), dict[str, None]()
        for path, mode, blob_id in self._entries(commit_id) if commit_id else ():
            if not_source := NOT_SOURCE.match(path):
                left_out[not_source[0][-200:].encode(errors="replace").decode()] = None
            elif not is_shared(path) or path.count("/") > MAX_DEPTH:
                left_out[f"{path[:80]!r}, whose name is not allowed"] = None
            elif not stat.S_ISREG(mode):
                left_out[f"{path}, a {'submodule' if S_ISGITLINK(mode) else 'link'}"] = None
            else:
                digest, size = self._identify(blob_id, is_env := environment.is_env_file(path))
                if size > apps.MAX_ASSET:
                    left_out[f"{path}, which is over {apps.MAX_ASSET // 10**6} MB"] = None
                    continue
                view.manifest[path] = digest
                if is_env and environment.public_part(self._raw(blob_id))[1]:
                    left_out[f"values other than VITE_* in {path}"] = None
        view.left_out = list(left_out)
        return view

    def has(self, digest: str) -> bool:
        return digest in self._sources

    def content(self, digest: str) -> bytes:
        """Returns a file of any view so far, by its hash."""
        blob_id, is_env = self._sources[digest]
        return environment.public_part(self._raw(blob_id))[0] if is_env else self._raw(blob_id)

    def size(self, digests: Iterable[str]) -> int:
        return sum(self._known[self._sources[digest]][1] for digest in digests)

    def with_changes(
        self,
        commit_id: ObjectID | None,
        changes: Mapping[str, str | None],
        read: Callable[[str], bytes],
    ) -> tuple[ObjectID, list[str]]:
        """Returns a commit's tree with the app's changes, and the paths that it could not take.

        A change is a hash, or None to delete. Each is `read` in turn, so only one is held at once.
        """
        self.store.add_object(empty := Tree())
        tree, refused = self.commit(commit_id).tree if commit_id else empty.id, list[str]()
        # Deletions go first, as a file may give its name to a folder.
        for is_deletion in (True, False):
            entries: list[tuple[bytes, int | None, ObjectID | None]] = []
            for path, digest in changes.items():
                if (digest is None) != is_deletion or not is_shared(path):
                    continue
                name = self._folder + path.encode()
                mode, old = self._replaceable(tree, name)
                if mode is None:
                    refused += [] if is_deletion else [path]
                    continue
                content = read(digest) if digest else None
                if environment.is_env_file(path):
                    content = _with_private_part(content, old or b"")
                if content is not None:
                    self.store.add_object(blob := Blob.from_string(content))
                    entries.append((name, mode, blob.id))
                elif old is not None:
                    entries.append((name, None, None))
            tree = commit_tree_changes(self.store, tree, entries) if entries else tree
        return tree, refused

    def _replaceable(self, tree: ObjectID, name: bytes) -> tuple[int | None, bytes | None]:
        """Returns a file's mode and content. It has no mode if something else is in its way."""
        mode, found = stat.S_IFDIR, tree
        for part in name.split(b"/"):
            if not (stat.S_ISDIR(mode) and isinstance(folder := self.store[found], Tree)):
                return None, None
            if part not in folder:
                return _FILE_MODE, None
            mode, found = folder[part]
        if stat.S_ISREG(mode) and len(content := self._raw(found)) <= apps.MAX_ASSET:
            return mode, content
        return None, None

    def _entries(self, commit_id: ObjectID) -> Iterable[tuple[str, int, ObjectID]]:
        listing = iter_tree_contents(self.store, self.commit(commit_id).tree, include_trees=True)
        for count, (name, mode, entry_id) in enumerate(listing):
            if count > MAX_LISTED:
                raise GitError("other", f"The repository has more than {MAX_LISTED:,} files.")
            if name.startswith(self._folder) and not stat.S_ISDIR(mode):
                # A name that is not UTF-8 becomes one that is not printable, and so is left out.
                yield name[len(self._folder) :].decode(errors="surrogateescape"), mode, entry_id

    def _identify(self, blob_id: ObjectID, is_env: bool) -> tuple[str, int]:
        if (key := (blob_id, is_env)) not in self._known:
            size = len(content := self._raw(blob_id))
            if is_env and size <= apps.MAX_ASSET:
                content = environment.public_part(content)[0]
            self._known[key] = (digest := files.blob_hash(content)), size
            self._sources[digest] = key
        return self._known[key]

    def _raw(self, blob_id: ObjectID) -> bytes:
        return self.store.get_raw(blob_id)[1]


def _with_private_part(ours: bytes | None, theirs: bytes) -> bytes | None:
    """Returns an env file with the app's VITE_ values, and with all the rest of the remote's."""
    text = io.StringIO(theirs.decode("utf-8-sig", "surrogateescape"), newline="")
    lines = []
    for binding in parse_stream(text):
        if not (binding.key or "").startswith("VITE_"):
            lines.append(binding.original.string)
    kept = "".join(lines).encode(errors="surrogateescape")
    if ours is None:
        return kept if kept.strip() else None
    gap = b"\n" if kept and not kept.endswith(b"\n") else b""
    return kept + gap + environment.public_part(ours)[0]
