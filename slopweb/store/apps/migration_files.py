"""What a move between versions does to an app's migrations, and so to its data."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sqlmodel import Session, col, select

from slopweb.errors import SlopwebError
from slopweb.store.tables import Manifest, Release, Tree, Version
from slopweb.supabase_layout import CLIENT, MARKER, TYPES, has_backend, migrations_in

_BACK = (
    "This takes back {}. The preview's data goes back to how it was when the app last had those "
    "tables, without the rows added since. It starts empty if no snapshot of that is kept."
)
_FORWARD = (
    "This brings back {}. The preview gets the data that it last had with those tables, if a "
    "snapshot of that is kept."
)
_KEPT = "Its present data is kept as a snapshot, in Data. Published data does not change."


class CrossesMigrationError(SlopwebError):
    """A change was not made, as its author must first hear what it does to the preview's data."""


def published(session: Session, project_id: str) -> Manifest:
    """Returns the migrations that have been published, with the marker that they need."""
    found: Manifest = {}
    for manifest in _released(session, project_id):
        if migrations := migrations_in(manifest):
            found = {MARKER: manifest[MARKER], **migrations, **found}
    return found


def with_published(session: Session, project_id: str, manifest: Manifest) -> Manifest:
    """Returns files with the published migrations, and with their client if there is none."""
    clients = {
        path: released[path]
        for released in filter(has_backend, _released(session, project_id))
        for path in released.keys() & {CLIENT, TYPES}
    }
    return ({} if has_backend(manifest) else clients) | manifest | published(session, project_id)


def require_present(session: Session, project_id: str, number: int) -> None:
    """Refuses to publish a migration that has been undone, as the app would then lack its file."""
    its = select(Version.manifest).where(Version.project_id == project_id, Version.number == number)
    current = migrations_in(session.get_one(Tree, project_id).current)
    if not migrations_in(session.exec(its).one()).items() <= current.items():
        raise SlopwebError(
            f"Version {number} has a migration that has been undone, so it was not published."
        )


def ever_had_backend(session: Session, project_id: str) -> bool:
    manifests = select(Version.manifest).where(Version.project_id == project_id)
    current = session.get_one(Tree, project_id).current
    return has_backend(current) or any(map(has_backend, session.exec(manifests)))


@contextmanager
def refusing_to_cross(session: Session, project_id: str) -> Iterator[None]:
    """Raises if the block has changed which migrations the app has."""
    before = migrations_in(session.get_one(Tree, project_id).current).items()
    yield
    after = migrations_in(session.get_one(Tree, project_id).current).items()
    if crossed := before - after or after - before:
        names = sorted(path.rpartition("/")[2] for path, _ in crossed)
        which = f"the migration {names[0]}" if len(names) == 1 else f"{len(names)} migrations"
        raise CrossesMigrationError(
            f"{(_BACK if before - after else _FORWARD).format(which)} {_KEPT}"
        )


def _released(session: Session, project_id: str) -> Iterable[Manifest]:
    its_release = (col(Release.project_id) == project_id) & (col(Release.number) == Version.number)
    released = select(Version.manifest).join(Release, its_release).order_by(col(Version.number))
    return map(dict, session.exec(released.where(Version.project_id == project_id)))
