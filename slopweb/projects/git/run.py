"""One sync of one project: bring the remote's commits in, and then push.

What comes in is stored before anything goes out, and a push is recorded before it is made. So a
crash at any point neither loses nor repeats a change.
"""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from dulwich.objects import ObjectID
from dulwich.repo import Repo
from sqlmodel import Session

from slopweb.app_files import Asset, Content, is_asset
from slopweb.backend.backends import Backends
from slopweb.errors import SlopwebError
from slopweb.projects.git import commits, joining, lines
from slopweb.projects.git.bridge import Bridge
from slopweb.projects.git.merging import Merged, Merger
from slopweb.projects.git.outcomes import Choice, GitError, Merge, Outcome, OvertakenError
from slopweb.projects.git.remote import Remote
from slopweb.projects.git.trees import Trees, changed
from slopweb.store.apps import files, remotes, versions
from slopweb.store.chat import turns
from slopweb.store.engine.database import Database, allow_long_transaction
from slopweb.store.tables import GitRemote, Manifest
from slopweb.supabase_layout import MARKER
from slopweb.trajectory.redaction import Redactor
from slopweb.trajectory.wording import count, gist

T = TypeVar("T")

MOST_VERSIONS = 50
"""The most versions that one sync makes. Earlier commits come in together, as the first of them."""
_MOST_LEFT_OUT = 100


@dataclass
class SyncRun:
    """Its methods block. `row` is the remote as it was claimed, and then as last written."""

    db: Database
    backends: Backends
    bridge: Bridge
    remote: Remote
    row: GitRemote
    redactor: Redactor
    mask: Callable[[str], str]
    choices: Mapping[str, Choice]
    latest: int = -1
    pulled: int = 0
    pushed: int = 0

    def sync(self, open_cache: Callable[[], Repo]) -> Outcome:
        self.latest = self._read(versions.latest_number, self.row.project_id)
        tip = self.remote.tip(self.row.branch)
        if tip and tip == self._merged and self.latest == self.row.version and not self.row.merges:
            return Outcome(state="synced")
        with open_cache() as cache:
            trees = Trees(cache.object_store, self.row.folder)
            if tip:
                self.remote.fetch(cache, self.row.branch, tip)
            self._find_common_ground(trees, tip)
            if marked := self._marked():
                return _still_marked(marked)
            self._close_merge()
            if (coming := self._new_commits(trees, tip)) and (held := self._pull(trees, coming)):
                return held
            self._push(cache, trees, tip)
        return Outcome(state="synced")

    @property
    def _merged(self) -> ObjectID | None:
        """Returns the last of the remote's commits whose changes the app has."""
        known = [self.row.commit, *(merge["commit"] for merge in self.row.merges)]
        return next((ObjectID(one.encode()) for one in reversed(known) if one), None)

    def _find_common_ground(self, trees: Trees, tip: ObjectID | None) -> None:
        if pushing := self.row.pushing:
            sent = ObjectID(pushing["commit"].encode())
            arrived = tip and trees.path_between(sent, tip) is not None
            self._update(pushing=None, **(pushing | {"merges": []} if arrived else {}))
        if tip and not self.row.commit and not self.row.merges:
            ours = self._read(joining.fingerprints, self.row.project_id, self.latest)
            if common := joining.last_in_common(trees, tip, ours):
                left_out = trees.view(common[0]).left_out[:_MOST_LEFT_OUT]
                self._update(commit=common[0].decode(), version=common[1], left_out=left_out)

    def _new_commits(self, trees: Trees, tip: ObjectID | None) -> list[ObjectID]:
        if (merged := self._merged) is None:
            return [tip] if tip else []
        if tip and (path := trees.path_between(merged, tip)) is not None:
            return path
        what = f"was moved: it no longer has commit {merged[:7].decode()}, as after a force-push"
        raise GitError(
            "moved",
            f"The branch {self.row.branch} {what if tip else 'was deleted'}. Nothing was changed. "
            "Put it back, or rejoin it to merge the project with what is there now.",
        )

    def _marked(self) -> list[str]:
        ours = self._manifest(self.latest)
        due = changed(self._manifest(self.row.version), ours) & ours.keys()
        return sorted(path for path in due if lines.has_markers(self._blob(ours[path])))

    def _close_merge(self) -> None:
        """Ends the merge whose markers are gone. If they were undone, its conflict is back."""
        if not (self.row.merges and (merge := Merge(**self.row.merges[-1])).is_open):
            return
        since = self._read(versions.newest, self.row.project_id, self.latest - merge.after)
        since = [one for one in since if one.number <= self.latest and one.restores is not None]
        if since and (since[0].restores or 0) < merge.version:
            merge.commit, merge.version = None, since[0].number - 1
        else:
            written = changed(self._manifest(merge.version), self._manifest(self.latest))
            merge.paths, merge.version = sorted({*merge.paths, *written}), self.latest
        merge.is_open = False
        self._update(merges=[*self.row.merges[:-1], merge.model_dump()])

    def _pull(self, trees: Trees, coming: list[ObjectID]) -> Outcome | None:
        """Stores commits as versions. Returns what holds the sync up, if anything does."""
        if self._read(turns.running, self.row.project_id):
            return Outcome(state="waiting", message="New commits come in when the turn has ended.")
        agreed = [self.row.version, *(merge["version"] for merge in self.row.merges[-1:])]
        merger = Merger(
            trees,
            trees.view(self._merged).manifest,
            self._manifest(self.latest),
            {path for number in agreed for path in self._manifest(number)},
            self._blob,
            functools.cache(self._is_fixed),
            self.redactor,
        )
        view = trees.view(tip := coming[-1])
        merged = merger.merge(view.manifest, self.choices)
        if merged.conflicts:
            both = f"Both sides changed {count(len(merged.conflicts), 'file')} in the same place."
            message = f"{both} Nothing comes in or goes out until that is settled."
            return Outcome(state="conflict", message=message, conflicts=merged.conflicts)

        steps: list[tuple[str, Manifest]] = []
        for commit in coming[-MOST_VERSIONS:-1]:
            step = merger.merge(trees.view(commit).manifest, {})
            if not step.conflicts:
                steps.append((self._title(trees, commit), step.manifest))
        marks = ", with its conflicts marked" * merged.is_marked
        steps.append((self._title(trees, tip) + marks, merged.manifest))
        self._store(merger, steps, merged, tip, [*merged.left_out, *view.left_out])
        return _still_marked(self._marked()) if merged.is_marked else None

    def _store(
        self,
        merger: Merger,
        steps: list[tuple[str, Manifest]],
        merged: Merged,
        tip: ObjectID,
        left_out: list[str],
    ) -> None:
        project_id, before = self.row.project_id, self.latest

        def store(session: Session) -> tuple[GitRemote, int]:
            def content(digest: str) -> Content:
                """An asset is stored at once, so that only one is held."""
                new = merger.new_content(digest)
                whole = files.blob(session, digest) if new is None else new
                is_large = is_asset(whole, len(whole))
                return Asset(files.put(session, whole), len(whole)) if is_large else whole

            allow_long_transaction(session)
            is_as_planned = versions.latest_number(session, project_id) == before
            if turns.running(session, project_id) or not is_as_planned:
                raise OvertakenError
            row = remotes.update(session, self.row, left_out=left_out[:_MOST_LEFT_OUT])
            for title, manifest in steps:
                due = changed(files.listing(session, project_id), manifest)
                contents = {path: content(manifest[path]) for path in due & manifest.keys()}
                files.change(session, project_id, dict.fromkeys(due) | contents)
                number = versions.save(session, project_id, "git", title).number
            if before == row.version and not row.merges and not merged.settled:
                row.commit, row.version = tip.decode(), number
            else:
                merge = Merge(after=before, version=number, commit=tip.decode())
                merge.paths, merge.is_open = merged.settled, merged.is_marked
                row.merges = [*row.merges, merge.model_dump()]
            return row, number

        self.row, self.latest = self.bridge(lambda: self.db.write_to(project_id, store))
        self.pulled += self.latest - before

    def _push(self, cache: Repo, trees: Trees, tip: ObjectID | None) -> None:
        describe = functools.partial(self._read, commits.describe, self.row.project_id)
        writer = commits.CommitWriter(trees, describe, self._blob, self._redacted)
        head = writer.write(self.row, self.latest)
        if head is None or head == tip:
            return
        reached = {"commit": head.decode(), "version": self.latest}
        self._update(pushing=reached)
        self.remote.push(cache, self.row.branch, tip, head)
        kept = [f"the app's {path}, whose place is taken in the remote" for path in writer.refused]
        left_out = list(dict.fromkeys([*sorted(kept), *self.row.left_out]))[:_MOST_LEFT_OUT]
        self._update(**reached, merges=[], pushing=None, left_out=left_out)
        self.pushed += writer.count

    def _title(self, trees: Trees, commit_id: ObjectID) -> str:
        def line(text: bytes, length: int) -> str:
            first = self._redacted(text[:5000].decode(errors="replace")).strip().partition("\n")[0]
            return gist("".join(filter(str.isprintable, first)), length)

        commit = trees.commit(commit_id)
        subject, author = commit.message or b"", (commit.author or b"").partition(b"<")[0]
        by = f"{line(author, 40) or 'someone'}, {commit_id[:7].decode()}"
        return f"From git: “{line(subject, 80) or 'No message'}” ({by})"

    def _is_fixed(self, path: str) -> bool:
        try:
            if path == MARKER or path.endswith(".sql"):
                self.bridge(lambda: self.backends.require_unapplied(self.row.project_id, [path]))
        except SlopwebError as error:
            if path not in str(error):
                raise  # A database is down, which says nothing about the file.
            return True
        return False

    def _redacted(self, text: str) -> str:
        return self.mask(self.redactor.text(text))

    def _manifest(self, number: int) -> Manifest:
        return self._read(versions.get, self.row.project_id, number).manifest if number >= 0 else {}

    def _blob(self, digest: str) -> bytes:
        return self._read(files.blob, digest)

    def _read(self, query: Callable[..., T], *arguments: Any) -> T:
        return self.bridge(lambda: self.db.read(query, *arguments))

    def _update(self, **fields: Any) -> None:
        self.row = self.bridge(
            lambda: self.db.write_to(self.row.project_id, remotes.update, self.row, **fields)
        )


def _still_marked(paths: list[str]) -> Outcome:
    message = (
        f"Both sides are in {count(len(paths), 'file')}, between conflict markers. The merge is "
        "pushed once they are gone."
    )
    return Outcome(state="marked", message=message, marked=paths)
