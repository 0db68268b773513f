"""Makes the commits for the versions that the remote lacks."""

from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from dulwich.objects import Commit, ObjectID
from sqlmodel import Session

from slopweb.projects.git.outcomes import Merge
from slopweb.projects.git.trees import Trees, changed
from slopweb.store.apps import versions
from slopweb.store.tables import Account, EventRow, GitRemote, Manifest, TurnRow, Version


@dataclass(frozen=True)
class Described:
    version: Version
    author: str = "slopweb"
    prompt: str = ""


def describe(session: Session, project_id: str, number: int) -> Described:
    version = versions.get(session, project_id, number)
    if version.turn_id is None:
        return Described(version)
    turn = session.get_one(TurnRow, version.turn_id)
    payer = session.get(Account, turn.payer_id)
    prompt = session.get_one(EventRow, (project_id, turn.seq)).payload["prompt"]
    return Described(version, payer.name if payer and payer.name else "slopweb", prompt.strip())


@dataclass
class CommitWriter:
    """Writes each version as its changes to the commit before, which keeps all else in the tree."""

    trees: Trees
    describe: Callable[[int], Described]
    read: Callable[[str], bytes]
    redact: Callable[[str], str]
    count: int = 0
    refused: set[str] = field(default_factory=set)
    """The app's files whose place in the remote is taken by something that the app cannot hold."""

    def write(self, remote: GitRemote, latest: int) -> ObjectID | None:
        """Returns the commit of version `latest`. All that was merged is among its ancestors."""
        head = ObjectID(remote.commit.encode()) if remote.commit else None
        number, merges = remote.version, deque(Merge(**one) for one in remote.merges)
        before: Manifest = self.describe(number).version.manifest if head else {}
        touched: set[str] = set()
        while merges or number < latest:
            merge = merges.popleft() if merges and merges[0].after <= number else None
            number = merge.version if merge else number + 1
            if merge and not merge.commit:
                continue
            made = self.describe(number)
            if merge and merge.commit:
                touched.update(merge.paths)
                parents = [ObjectID(merge.commit.encode()), *filter(None, [head])]
                title = f"Merge slopweb's versions into {remote.branch}"
                head = self._commit(parents, made, touched, title)
            else:
                touched |= (paths := changed(before, made.version.manifest))
                head = self._commit([head] if head else [], made, paths, made.version.title)
            before = made.version.manifest
        return head

    def _commit(
        self, parents: list[ObjectID], made: Described, paths: Collection[str], title: str
    ) -> ObjectID:
        manifest, commit = made.version.manifest, Commit()
        changes = {path: manifest.get(path) for path in paths}
        commit.tree, refused = self.trees.with_changes(
            next(iter(parents), None), changes, self.read
        )
        commit.parents = parents
        name = "".join(c for c in made.author if c not in "<>").strip() or "slopweb"
        commit.author = commit.committer = f"{name} <slopweb@localhost>".encode(errors="replace")
        commit.author_time = commit.commit_time = made.version.created_at_ms // 1000
        commit.author_timezone = commit.commit_timezone = 0
        prompt = self.redact(made.prompt)
        # A title is the start of its prompt, and may end in the middle of a secret.
        if prompt != made.prompt and title == made.version.title:
            title = " ".join(prompt.split())[:100]
        blocks = [title := self.redact(title), prompt * (prompt != title)]
        message = "\n\n".join(filter(None, [*blocks, f"Version {made.version.number}\n"]))
        commit.message = message.replace("\0", "").encode(errors="replace")
        self.trees.store.add_object(commit)
        self.refused.update(refused)
        self.count += 1
        return commit.id
