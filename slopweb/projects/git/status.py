"""What a project's members are told of its remote. It holds no credentials."""

import base64
import hashlib

from sqlmodel import Session

from slopweb.projects.git.outcomes import Outcome
from slopweb.store.apps import versions
from slopweb.store.people import access
from slopweb.store.people.access import Reader, Role
from slopweb.store.tables import GitRemote


class Status(Outcome):
    url: str
    branch: str
    folder: str
    commit: str | None
    host_key: str
    """The fingerprint of the SSH host's key."""
    left_out: list[str]
    tried_at_ms: int
    pulled: int = 0
    pushed: int = 0
    """How many versions came in and how many commits went out, in the sync that returns this."""


def read(session: Session, reader: Reader, project_id: str) -> Status | None:
    access.require(session, reader, project_id, Role.VIEWER)
    if (row := session.get(GitRemote, project_id)) is None:
        return None
    status = Status(
        **row.outcome,
        **row.model_dump(include={"url", "branch", "folder", "commit", "left_out", "tried_at_ms"}),
        host_key=_fingerprint(row.host_key) if row.host_key else "",
    )
    if status.state == "synced" and versions.latest_number(session, project_id) > row.version:
        status.state = "ahead"
    return status


def _fingerprint(public_key: str) -> str:
    """Returns the form that `ssh-keygen -l` prints, and that hosts publish."""
    digest = hashlib.sha256(base64.b64decode(public_key.split()[1])).digest()
    return f"SHA256:{base64.b64encode(digest).decode().rstrip('=')}"
