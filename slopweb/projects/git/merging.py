"""Works out what the app's files become when a commit's changes are merged into them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from slopweb.projects.git import lines
from slopweb.projects.git.outcomes import Choice, Conflict, GitError
from slopweb.projects.git.trees import Trees, changed
from slopweb.store.apps import files, paths
from slopweb.store.tables import Manifest
from slopweb.trajectory.diffs import diff
from slopweb.trajectory.redaction import Redactor

_MOST_DIFFS = 50
"""Further conflicts are listed without their diffs."""


@dataclass
class Merged:
    manifest: Manifest
    conflicts: list[Conflict] = field(default_factory=list)
    settled: list[str] = field(default_factory=list)
    """The files whose conflict a choice has decided."""
    is_marked: bool = False
    left_out: list[str] = field(default_factory=list)


@dataclass
class Merger:
    trees: Trees
    base: Manifest
    ours: Manifest
    ever_held: Collection[str]
    """The paths that the app had when the sides last agreed. It cannot have deleted any other."""
    read: Callable[[str], bytes]
    """Returns one of the app's files, by its hash."""
    is_fixed: Callable[[str], bool]
    """Returns whether the app's data depends on a file, which then stays as it is."""
    redactor: Redactor
    _made: dict[str, bytes] = field(default_factory=dict)

    def merge(self, theirs: Manifest, choices: Mapping[str, Choice]) -> Merged:
        """Returns the merged files. `choices` are keyed by the ids of conflicts."""
        merged, due = Merged(dict(self.ours)), sorted(changed(self.base, theirs))
        if self.trees.size(theirs[path] for path in due if path in theirs) > files.MAX_APP_BYTES:
            limit = files.MAX_APP_BYTES // 10**6
            raise GitError("other", f"The remote's files are over the {limit} MB that an app has.")
        for path in due:
            base, mine, other = self.base.get(path), self.ours.get(path), theirs.get(path)
            if mine == other:
                continue
            if mine and self.is_fixed(path):
                merged.left_out.append(f"the change to {path}, as the app's data depends on it")
                continue
            if mine == base or (mine is None and path not in self.ever_held):
                result = other
            else:
                result = self._merge_file(merged, path, base, mine, other, choices)
            if result:
                merged.manifest[path] = result
            else:
                merged.manifest.pop(path, None)
        self._leave_out_what_does_not_fit(merged)
        return merged

    def new_content(self, digest: str) -> bytes | None:
        """Returns a file of any merge so far, by its hash, unless only the app has it."""
        return self.trees.content(digest) if self.trees.has(digest) else self._made.get(digest)

    def _merge_file(
        self,
        merged: Merged,
        path: str,
        base: str | None,
        mine: str | None,
        other: str | None,
        choices: Mapping[str, Choice],
    ) -> str | None:
        old, theirs = (self.trees.content(one) if one else b"" for one in (base, other))
        ours = self.read(mine) if mine else b""
        is_text = not any(b"\0" in content for content in (old, ours, theirs))
        has_lines = is_text and mine and other
        if has_lines and (text := lines.merge(old, ours, theirs)) is not None:
            return self._keep(text)

        conflict_id = files.blob_hash(f"{path} {mine} {other}".encode())[:16]
        choice = choices.get(conflict_id)
        if choice is None or (choice == "model" and not is_text):
            conflict = Conflict(path=path, id=conflict_id, is_text=is_text)
            conflict.deleted_by = "ours" if not mine else "theirs" if not other else None
            if len(merged.conflicts) < _MOST_DIFFS:
                conflict.ours = diff(old, ours, self.redactor).text
                conflict.theirs = diff(old, theirs, self.redactor).text
            merged.conflicts.append(conflict)
            return mine
        merged.settled.append(path)
        merged.is_marked |= choice == "model"
        if has_lines or choice == "model":
            return self._keep(lines.merge(old, ours, theirs, choice) or b"")
        return mine if choice == "ours" else other

    def _keep(self, content: bytes) -> str:
        self._made[digest := files.blob_hash(content)] = content
        return digest

    def _leave_out_what_does_not_fit(self, merged: Merged) -> None:
        try:
            paths.require_all_fit(merged.manifest)
        except paths.PathError:
            new = {path: merged.manifest.pop(path) for path in merged.manifest.keys() - self.ours}
            for path in sorted(new):
                try:
                    paths.require_new_path(path, merged.manifest)
                    merged.manifest[path] = new[path]
                except paths.PathError as why:
                    merged.left_out.append(f"{path}: {why}")
