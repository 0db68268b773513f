"""Writes an app as a ZIP, and its versions as a git repository."""

import io
import stat
import tempfile
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from dulwich.index import build_index_from_tree, commit_tree
from dulwich.object_store import MemoryObjectStore
from dulwich.objects import Blob, Commit, ObjectID
from dulwich.refs import HEADREF
from dulwich.repo import Repo

from slopweb.store.tables import Version

_AUTHOR = b"slopweb <slopweb@localhost>"
_FILE_MODE = stat.S_IFREG | 0o644

BlobReader = Callable[[str], bytes]


def zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in sorted(files.items()):
            archive.writestr(path, content)
        for entry in archive.infolist():
            entry.external_attr = _FILE_MODE << 16
    return buffer.getvalue()


def write_repository(folder: Path, versions: Sequence[Version], content_of: BlobReader) -> None:
    """Commits `versions`, given oldest first. The same versions always give the same commits."""
    objects, blob_ids = MemoryObjectStore(), dict[str, ObjectID]()
    parents: list[ObjectID] = []
    for version in versions:
        for digest in set(version.manifest.values()) - blob_ids.keys():
            objects.add_object(blob := Blob.from_string(content_of(digest)))
            blob_ids[digest] = blob.id
        listing = (
            (p.encode(), blob_ids[digest], _FILE_MODE) for p, digest in version.manifest.items()
        )
        commit = Commit()
        commit.tree, commit.parents = commit_tree(objects, listing), parents
        commit.author = commit.committer = _AUTHOR
        commit.author_time = commit.commit_time = version.created_at_ms // 1000
        commit.author_timezone = commit.commit_timezone = 0
        title = version.title.replace("\0", "")
        commit.message = f"{title}\n\nVersion {version.number}\n".encode(errors="replace")
        objects.add_object(commit)
        parents = [commit.id]

    with Repo.init(folder, default_branch=b"main") as repo:
        repo.object_store.add_objects([(objects[one], None) for one in objects])
        repo.refs[HEADREF] = commit.id
        # This runs no hook and no filter, whatever the app's .gitattributes asks for.
        build_index_from_tree(repo.path, repo.index_path(), repo.object_store, commit.tree)
        Path(repo.controldir(), "info", "exclude").write_text("node_modules/\ndist/\n")


def zipped_repository(versions: Sequence[Version], content_of: BlobReader) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        write_repository(folder := Path(scratch), versions, content_of)
        written = (path for path in folder.rglob("*") if path.is_file())
        return zipped({path.relative_to(folder).as_posix(): path.read_bytes() for path in written})
