"""Stores an import's chat in a project, with the versions that belong to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from sqlmodel import Session

from slopweb.exchange import merging
from slopweb.exchange.history import schema
from slopweb.store.apps import version_records, versions
from slopweb.store.chat import log, records
from slopweb.store.tables import Project
from slopweb.trajectory.record import TurnRecord, VersionRecord
from slopweb.trajectory.transcript import Entry, MarkType

CHANGED_OUTSIDE = "Changed outside slopweb"
"""The title of the version that has the files of a ZIP, if they are not its history's last."""


@dataclass(frozen=True)
class ImportedChat:
    turns: list[TurnRecord]
    """The turns of all branches, oldest first, each with its place."""
    last_id: str | None
    """The id of the turn that the shown branch ends with."""
    versions: list[VersionRecord]
    contents: Mapping[str, bytes]
    """The versions' files, if they are to be stored, which is only in a new project."""

    def store(self, session: Session, project: Project, notes: list[Entry]) -> list[TurnRecord]:
        """Stores the turns that the project lacks, and returns them. `notes` end each branch."""
        stored = list(records.every(session, project.id, with_entries=False).values())
        conversation = log.conversation(session, project.id)
        merge = merging.merge(self.turns, self.last_id, stored, conversation)
        parents = {merging.place_of(turn).parent_id for turn in merge.new} - {merge.head_id}
        # A mark counts the entries before it, which are others after the project's own turns.
        marks = get_args(MarkType) if stored else ()
        for turn in merge.new:
            turn.entries = [entry for entry in turn.entries if entry.type not in marks]
            turn.entries += notes * (merging.place_of(turn).id not in parents)
        if merge.new:
            records.append(session, project, [merge.new])
            project.head_turn_id = merge.head_id

        ours = [
            replace(
                version,
                turn_id=merge.ids.get(version.turn_id),
                after_turn_id=merge.ids.get(version.after_turn_id),
            )
            for version in self.versions
        ]
        if self.contents:
            version_records.replace_all(session, project.id, ours, self.contents)
            versions.save(session, project.id, "edit", CHANGED_OUTSIDE)
        elif by_hand := [version for version in ours if version.after_turn_id]:
            _add_notes(session, project, by_hand)
        return merge.new


def _add_notes(session: Session, project: Project, by_hand: Sequence[VersionRecord]) -> None:
    """Keeps the notes between turns, such as that one was undone, where their files cannot be."""
    here = versions.newest(session, project.id)
    told = {(version.after_turn_id, version.created_at_ms) for version in here}
    new = [one for one in by_hand if (one.after_turn_id, one.at_ms) not in told]
    listed = len(versions.latest(session, project.id).manifest)
    room = min(schema.MAX_VERSIONS, schema.MAX_LISTED // max(listed, 1))
    notes = [
        replace(one, number=number, turn_id=None, restores=None)
        for number, one in enumerate(new[-room:], here[0].number + 1)
    ]
    if notes:
        version_records.add_unchanged(session, project.id, notes)
        project.touch()
