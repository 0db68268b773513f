"""Gathers what a project's history file holds: its branches, its versions and their files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlmodel import Session

from slopweb.exchange.history import schema, writing
from slopweb.store.apps import documents, files, images, version_records, versions
from slopweb.store.chat import log, records, turns
from slopweb.store.tables import Project, now_ms
from slopweb.trajectory.record import TurnRecord, VersionRecord
from slopweb.trajectory.wording import gist


def beside_app(session: Session, project: Project, app: Mapping[str, bytes]) -> dict[str, bytes]:
    """Returns the history for a ZIP. Only this has files, so a chat can be handed on without them.

    It has even the current ones, so that it stays whole when someone edits those beside it.
    """
    return {schema.FILE_NAME: write(session, project, with_files=True) + schema.mark_of(app)}


def write(session: Session, project: Project, *, with_files: bool = False) -> bytes:
    tree, saved, hashes = _gather(session, project.id)
    past = writing.Past(list(tree.values()), saved, too_large=with_files and hashes is None)
    if with_files and hashes:
        past = replace(past, contents=version_records.contents_of(session, hashes))
    shown = {image.hash for turn in past.tree for image in turn.images}
    rows = (images.find(session, project.owner_id, digest) for digest in sorted(shown))
    pictures = {(row.hash, row.view): files.blob(session, row.hash) for row in rows if row}
    room = schema.MAX_CONTENTS - sum(map(len, [*pictures.values(), *past.contents.values()]))
    past = replace(past, attachments=_attachments(session, project.id, past.tree, room))
    conversation = [tree[turn_id] for turn_id in log.conversation(session, project.id)]
    return writing.write(project.title, project.instructions, conversation, pictures, past)


def is_too_large(session: Session, project_id: str) -> bool:
    """Returns whether the history goes without its files, as no import would take it with them."""
    return _gather(session, project_id)[2] is None


def _attachments(
    session: Session, project_id: str, tree: Sequence[TurnRecord], room: int
) -> dict[tuple[str, str], bytes]:
    """Returns the attached files, the latest first, as far as they fit in `room` bytes."""
    attached = (file for turn in reversed(tree) for file in turn.files if file.hash)
    rows = (documents.in_project(session, project_id, one.hash, one.name) for one in attached)
    fitting = {}
    for digest, name in dict.fromkeys((row.hash, row.name) for row in rows if row):
        if (size := version_records.size_of(session, [digest])) <= room:
            fitting[digest, name], room = files.blob(session, digest), room - size
    return fitting


def _gather(
    session: Session, project_id: str
) -> tuple[dict[str, TurnRecord], list[VersionRecord], Sequence[str] | None]:
    """Returns the turns, the versions, and the hashes of their files, unless those are too many."""
    tree = records.every(session, project_id)
    saved, listed = version_records.of(session, project_id)
    if running := turns.running(session, project_id):
        # It is written as stopped, and a turn that stops leaves its files as a version.
        now, turn = files.listing(session, project_id), tree[running.id]
        changes = version_records.difference(versions.latest(session, project_id).manifest, now)
        if changes and turn.place:
            left = VersionRecord(
                number=len(saved),
                kind="turn",
                title=gist(" ".join(turn.prompt.split()), 100) or "An attachment",
                at_ms=now_ms(),
                turn_id=running.id,
                changes=changes,
            )
            saved, listed = [*saved, left], listed + len(now)
            turn.place = replace(turn.place, last_version=left.number)

    named = {digest for version in saved for digest in version.changes.values()}
    # A file that was rewritten within its turn is in no version.
    steps = (change for turn in tree.values() for change in turn.changes)
    named.update(digest for change in steps for digest in (change.before, change.after))
    hashes = sorted(filter(None, named))
    shown = sorted({image.hash for turn in tree.values() for image in turn.images})
    size = version_records.size_of(session, hashes) + version_records.size_of(session, shown)
    fits = (
        len(saved) <= schema.MAX_VERSIONS
        and listed <= schema.MAX_LISTED
        and size <= schema.MAX_CONTENTS
    )
    return tree, saved, hashes if fits else None
