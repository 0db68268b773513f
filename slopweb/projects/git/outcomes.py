"""How a sync ends, and what it keeps of a merge that has not been pushed."""

from typing import Literal

from pydantic import BaseModel

from slopweb.errors import SlopwebError

Cause = Literal["credentials", "unreachable", "missing", "moved", "host_key", "refused", "other"]
State = Literal["synced", "ahead", "waiting", "conflict", "marked", "failed"]
Choice = Literal["ours", "theirs", "model"]


class GitError(SlopwebError):
    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class KeyNeededError(GitError):
    """The remote does not know the deploy key yet, or does not let it write."""

    def __init__(self, message: str, public_key: str) -> None:
        super().__init__("credentials", message)
        self.public_key = public_key


class OvertakenError(GitError):
    """The branch or the project moved during a sync, which then begins again."""

    def __init__(self) -> None:
        super().__init__("other", "Both sides kept changing during the sync. Sync again.")


class Conflict(BaseModel):
    """A file that both sides changed in the same place."""

    path: str
    id: str
    """Stands for both contents, so that a choice applies only to what its maker saw."""
    ours: str = ""
    theirs: str = ""
    """Each side's diff from what the two last had in common."""
    deleted_by: Literal["ours", "theirs"] | None = None
    is_text: bool = True


class Outcome(BaseModel):
    state: State = "ahead"
    cause: Cause | None = None
    message: str = ""
    conflicts: list[Conflict] = []
    marked: list[str] = []
    """The files that hold conflict markers. Nothing is pushed while there are any."""


class Merge(BaseModel):
    """The versions after `after`, up to `version`, which go out as one merge commit."""

    after: int
    version: int
    commit: str | None
    """The remote's commit that was merged. None if the merge was undone before it was finished."""
    paths: list[str] = []
    """The files that were written to settle its conflicts."""
    is_open: bool = False
    """Whether its conflict markers have yet to be settled."""
