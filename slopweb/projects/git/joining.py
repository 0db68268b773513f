"""Finds where a project and a branch last had the same files, when nothing is on record."""

import functools
from collections.abc import Mapping
from itertools import islice

from dulwich.objects import Commit, ObjectID
from dulwich.walk import Walker
from sqlmodel import Session, col, select

from slopweb.projects.git.trees import Trees, is_shared
from slopweb.store.apps import files
from slopweb.store.tables import Manifest, Version

MOST_COMMITS = 200

_is_shared = functools.lru_cache(10_000)(is_shared)


def fingerprints(session: Session, project_id: str, latest: int) -> dict[str, int]:
    """Returns the number of the last version with each set of files, by its fingerprint."""
    ours = select(Version.number, Version.manifest).where(
        Version.project_id == project_id, Version.number <= latest
    )
    rows = session.exec(ours.order_by(col(Version.number)).execution_options(yield_per=20))
    return {_fingerprint(dict(manifest)): number for number, manifest in rows}


def last_in_common(
    trees: Trees, tip: ObjectID, versions: Mapping[str, int]
) -> tuple[ObjectID, int] | None:
    """Returns the newest commit that has the files of a version, and that version's number."""

    def parents(commit: Commit) -> list[ObjectID]:
        return [parent for parent in commit.parents if parent in trees.store]

    for entry in islice(Walker(trees.store, [tip], get_parents=parents), MOST_COMMITS):
        number = versions.get(_fingerprint(trees.view(entry.commit.id).manifest))
        if number is not None:
            return entry.commit.id, number
    return None


def _fingerprint(manifest: Manifest) -> str:
    shared = sorted(item for item in manifest.items() if _is_shared(item[0]))
    return files.blob_hash(repr(shared).encode())
