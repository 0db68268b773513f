"""A project's files: content-addressed blobs, and the manifests that name them."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from cachetools import LRUCache
from sqlalchemy import Function, Integer, LargeBinary
from sqlmodel import Session, col, func, literal_column, select

from slopweb.app_files import HEAD_BYTES, AppFiles, Asset, Content, is_asset, may_be_asset
from slopweb.app_files import blob_hash as blob_hash
from slopweb.errors import SlopwebError
from slopweb.store.engine.database import insert_into
from slopweb.store.tables import Blob, Manifest, Project, Tree, Version
from slopweb.trajectory.events import Problem

MAX_APP_BYTES = 200_000_000
MAX_ASSET_BYTES = 25_000_000
"""The limit on one file that is imported or attached, and not typed."""

Changes = Mapping[str, Content | None]
"""New content by path, or an asset that is in the store already. None deletes the file."""

_BATCH_BYTES = 4_000_000
_CACHE_BYTES = 32_000_000

_Key = tuple[str, bool]
"""A file's hash, and whether its name allows it to be an asset."""


def _weight(content: Content) -> int:
    return min(_CACHE_BYTES, 300 + (len(content) if isinstance(content, bytes) else 0))


_recent = LRUCache[_Key, Content](_CACHE_BYTES, _weight)
_recent_lock = threading.Lock()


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
    written = {path: content for path, content in changes.items() if content is not None}
    new = put_all(session, AppFiles(written, partial(blob, session)))
    _require_room(session, tree.current, kept | new)
    tree.current = kept | new


def listing(session: Session, project_id: str) -> Manifest:
    return session.get_one(Tree, project_id).current


def current(session: Session, project_id: str) -> AppFiles:
    return app(session, listing(session, project_id))


def read(session: Session, project_id: str, path: str) -> bytes | None:
    digest = listing(session, project_id).get(path)
    return blob(session, digest) if digest else None


def blob(session: Session, digest: str) -> bytes:
    return session.exec(select(Blob.content).where(Blob.hash == digest)).one()


def size_of_blob(session: Session, digest: str) -> int:
    return int(session.exec(select(func.length(Blob.content)).where(Blob.hash == digest)).one())


def part_of_blob(session: Session, digest: str, start: int, length: int) -> bytes:
    if session.get_bind().dialect.name != "sqlite":
        return session.exec(select(_part(start, length)).where(Blob.hash == digest)).one()
    # SQLite's `substr` would load the whole blob for each part.
    row = session.exec(select(literal_column("rowid", Integer)).where(Blob.hash == digest)).one()
    with session.connection().connection.blobopen("blob", "content", row, readonly=True) as file:
        return bytes(file[start : start + length])


def previewed(session: Session, project_id: str) -> AppFiles:
    return app(session, session.get_one(Tree, project_id).previewed)


def previewed_hash(session: Session, project_id: str, path: str) -> tuple[int, str | None]:
    """Returns the preview's revision, and the hash that the file has in it."""
    revision = session.get_one(Project, project_id).preview_revision
    return revision, session.get_one(Tree, project_id).previewed.get(path)


def app(session: Session, manifest: Manifest) -> AppFiles:
    """Returns an app's files. It reads only the sources that no recent call has, and no asset."""
    keys = {path: (digest, may_be_asset(path)) for path, digest in sorted(manifest.items())}
    with _recent_lock:
        found = {key: _recent[key] for key in keys.values() if key in _recent}
    new = _load(session, set(keys.values()) - found.keys())
    with _recent_lock:
        _recent.update(new)
    found |= new
    return AppFiles({path: found[key] for path, key in keys.items()}, partial(_asset, session))


def contents(session: Session, manifest: Manifest) -> dict[str, bytes]:
    """Reads all of these files. For a whole app, use `app`."""
    wanted = select(Blob.hash, Blob.content).where(col(Blob.hash).in_(manifest.values()))
    by_hash = dict(session.exec(wanted).all()) if manifest else {}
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


def put(session: Session, content: bytes) -> str:
    return put_all(session, {"": content})[""]


def put_all(session: Session, files: Mapping[str, bytes]) -> Manifest:
    """Stores the contents that are new, and reads only those, a few megabytes at a time."""
    given = AppFiles.of(files)
    manifest = given.manifest()
    known = set(session.exec(select(Blob.hash).where(col(Blob.hash).in_(manifest.values()))))
    new = {digest: path for path, digest in manifest.items() if digest not in known}
    insert = insert_into(session, Blob).on_conflict_do_nothing()
    # Another project can be storing the same content. In one order, the two cannot deadlock.
    for batch in _batches({digest: given.size_of(new[digest]) for digest in sorted(new)}):
        session.exec(insert, params=[{"hash": one, "content": given[new[one]]} for one in batch])
    return manifest


def _batches(sizes: Mapping[str, int]) -> Iterator[list[str]]:
    batch, total = list[str](), 0
    for digest, size in sizes.items():
        if batch and total + size > _BATCH_BYTES:
            yield batch
            batch, total = [], 0
        batch.append(digest)
        total += size
    if batch:
        yield batch


def _load(session: Session, keys: set[_Key]) -> dict[_Key, Content]:
    assets: dict[_Key, Content] = {}
    if doubtful := [digest for digest, may_be in keys if may_be]:
        heads = select(Blob.hash, func.length(Blob.content), _part(0, HEAD_BYTES))
        for digest, size, head in session.exec(heads.where(col(Blob.hash).in_(doubtful))):
            if is_asset(head, size):
                assets[digest, True] = Asset(digest, size)
    others = keys - assets.keys()
    by_hash = contents(session, {digest: digest for digest, _ in others})
    return assets | {key: by_hash[key[0]] for key in others}


def _part(start: int, length: int) -> Function[bytes]:
    return func.substr(Blob.content, start + 1, length, type_=LargeBinary)


def _asset(session: Session, digest: str) -> bytes:
    """Reads in the transaction that listed the files while it lasts, and then in a new one."""
    if session.in_transaction():
        return blob(session, digest)
    with Session(session.get_bind()) as later:
        return blob(later, digest)


def _require_room(session: Session, before: Manifest, after: Manifest) -> None:
    def size(manifest: Manifest) -> int:
        lengths = select(Blob.hash, func.length(Blob.content))
        by_hash = dict(session.exec(lengths.where(col(Blob.hash).in_(manifest.values()))).all())
        return sum(by_hash.get(digest, 0) for digest in manifest.values())

    if (grown := size(after)) > MAX_APP_BYTES and grown > size(before):
        raise SlopwebError(
            f"An app can have at most {MAX_APP_BYTES // 10**6} MB of files.\n\nDelete some first."
        )
