"""A project's files: content-addressed blobs, and the manifests that name them."""

import hashlib
from collections.abc import Mapping, Sequence

from sqlmodel import Session, col, func, select

from slopweb.errors import SlopwebError
from slopweb.store.engine.database import insert_into
from slopweb.store.tables import Blob, Manifest, Project, Tree, Version
from slopweb.trajectory.events import Problem

MAX_APP_BYTES = 200_000_000
MAX_ASSET_BYTES = 25_000_000
"""The limit on one file that is imported or attached, and not typed."""

Changes = Mapping[str, bytes | None]
"""New content by path. None deletes the file."""


def create_initial(
    session: Session, project_id: str, files: Mapping[str, bytes], title: str
) -> None:
    """Gives a new project its first files, as version 0."""
    manifest = put_all(session, files)
    session.add(Tree(project_id=project_id, current=manifest, built=manifest, previewed=manifest))
    session.add(Version(project_id=project_id, number=0, title=title, manifest=manifest))


def change(session: Session, project_id: str, changes: Changes) -> None:
    tree = session.get_one(Tree, project_id)
    kept = {path: digest for path, digest in tree.current.items() if path not in changes}
    new = put_all(session, {path: data for path, data in changes.items() if data is not None})
    _require_room(session, tree.current, kept | new)
    tree.current = kept | new


def listing(session: Session, project_id: str) -> Manifest:
    return session.get_one(Tree, project_id).current


def current(session: Session, project_id: str) -> dict[str, bytes]:
    return contents(session, session.get_one(Tree, project_id).current)


def read(session: Session, project_id: str, path: str) -> bytes | None:
    digest = listing(session, project_id).get(path)
    return blob(session, digest) if digest else None


def blob(session: Session, digest: str) -> bytes:
    return session.get_one(Blob, digest).content


def previewed(session: Session, project_id: str) -> dict[str, bytes]:
    return contents(session, session.get_one(Tree, project_id).previewed)


def previewed_hash(session: Session, project_id: str, path: str) -> tuple[int, str | None]:
    """Returns the preview's revision, and the hash that the file has in it."""
    revision = session.get_one(Project, project_id).preview_revision
    return revision, session.get_one(Tree, project_id).previewed.get(path)


def contents(session: Session, manifest: Manifest) -> dict[str, bytes]:
    blobs = session.exec(select(Blob).where(col(Blob.hash).in_(manifest.values())))
    by_hash = {row.hash: row.content for row in blobs}
    return {path: by_hash[digest] for path, digest in sorted(manifest.items())}


def need_build(session: Session, project_id: str) -> bool:
    tree = session.get_one(Tree, project_id)
    return tree.current != tree.built


def problems(session: Session, project_id: str) -> tuple[Problem, ...]:
    return tuple(Problem(**one) for one in session.get_one(Project, project_id).build_problems)


def record_build(session: Session, project_id: str, problems: Sequence[Problem]) -> None:
    """Records a build's result. Only a good build updates the preview."""
    tree, project = session.get_one(Tree, project_id), session.get_one(Project, project_id)
    tree.built = tree.current
    project.build_problems = [problem.model_dump() for problem in problems]
    if not problems and tree.previewed != tree.current:
        tree.previewed = tree.current
        project.preview_revision += 1


def blob_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def put(session: Session, content: bytes) -> str:
    return put_all(session, {"": content})[""]


def put_all(session: Session, files: Mapping[str, bytes]) -> Manifest:
    """Stores the contents that are new, with one query and one insert for all."""
    manifest = {path: blob_hash(content) for path, content in files.items()}
    known = set(session.exec(select(Blob.hash).where(col(Blob.hash).in_(manifest.values()))))
    new = {digest: files[path] for path, digest in manifest.items() if digest not in known}
    # Another project can be storing the same content. In one order, neither waits for the other.
    if rows := [{"hash": digest, "content": new[digest]} for digest in sorted(new)]:
        session.exec(insert_into(session, Blob).on_conflict_do_nothing(), params=rows)
    return manifest


def _require_room(session: Session, before: Manifest, after: Manifest) -> None:
    def size(manifest: Manifest) -> int:
        lengths = select(Blob.hash, func.length(Blob.content))
        by_hash = dict(session.exec(lengths.where(col(Blob.hash).in_(manifest.values()))).all())
        return sum(by_hash.get(digest, 0) for digest in manifest.values())

    if (grown := size(after)) > MAX_APP_BYTES and grown > size(before):
        raise SlopwebError(
            f"An app can have at most {MAX_APP_BYTES // 10**6} MB of files.\n\nDelete some first."
        )
