"""Writes an app as a ZIP, and its versions as a git repository."""

import io
import stat
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from dulwich.index import build_index_from_tree, commit_tree
from dulwich.object_store import MemoryObjectStore
from dulwich.objects import Blob, Commit, ObjectID
from dulwich.refs import HEADREF
from dulwich.repo import Repo

from slopweb.store.tables import Version

_AUTHOR = b"slopweb <slopweb@localhost>"
_FILE_MODE = stat.S_IFREG | 0o644
_LARGEST_PACKED = 32_000
"""A pack is made in memory, so larger files go to disk one by one, as loose objects."""

BlobReader = Callable[[str], bytes]


def write_zip(file: IO[bytes], files: Mapping[str, bytes]) -> None:
    """Looks the files up one at a time, so a mapping that reads on demand is never held whole."""
    with _archive(file) as archive:
        for path in sorted(files):
            archive.writestr(path, files[path])


def zipped(files: Mapping[str, bytes]) -> bytes:
    write_zip(buffer := io.BytesIO(), files)
    return buffer.getvalue()


def write_repository(folder: Path, versions: Sequence[Version], content_of: BlobReader) -> None:
    """Commits `versions`, given oldest first. The same versions always give the same commits."""
    objects, blob_ids = MemoryObjectStore(), dict[str, ObjectID]()
    parents: list[ObjectID] = []
    with Repo.init(folder, default_branch=b"main") as repo:
        for version in versions:
            for digest in set(version.manifest.values()) - blob_ids.keys():
                blob = Blob.from_string(content_of(digest))
                is_large = blob.raw_length() > _LARGEST_PACKED
                (repo.object_store if is_large else objects).add_object(blob)
                blob_ids[digest] = blob.id
            listing = ((p.encode(), blob_ids[d], _FILE_MODE) for p, d in version.manifest.items())
            commit = _commit(version, commit_tree(objects, listing), parents)
            objects.add_object(commit)
            parents = [commit.id]

        repo.object_store.add_objects([(objects[one], None) for one in objects])
        repo.refs[HEADREF] = commit.id
        # This runs no hook and no filter, whatever the app's .gitattributes asks for.
        build_index_from_tree(repo.path, repo.index_path(), repo.object_store, commit.tree)
        Path(repo.controldir(), "info", "exclude").write_text("node_modules/\ndist/\n")


def write_zipped_repository(
    file: IO[bytes], versions: Sequence[Version], content_of: BlobReader
) -> None:
    with tempfile.TemporaryDirectory() as scratch, _archive(file) as archive:
        write_repository(folder := Path(scratch), versions, content_of)
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            archive.write(path, path.relative_to(folder))


def zipped_repository(versions: Sequence[Version], content_of: BlobReader) -> bytes:
    write_zipped_repository(buffer := io.BytesIO(), versions, content_of)
    return buffer.getvalue()


def _commit(version: Version, tree: ObjectID, parents: list[ObjectID]) -> Commit:
    commit = Commit()
    commit.tree, commit.parents = tree, parents
    commit.author = commit.committer = _AUTHOR
    commit.author_time = commit.commit_time = version.created_at_ms // 1000
    commit.author_timezone = commit.commit_timezone = 0
    title = version.title.replace("\0", "")
    commit.message = f"{title}\n\nVersion {version.number}\n".encode(errors="replace")
    return commit


@contextmanager
def _archive(file: IO[bytes]) -> Iterator[zipfile.ZipFile]:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        yield archive
        for entry in archive.infolist():
            entry.external_attr = _FILE_MODE << 16
