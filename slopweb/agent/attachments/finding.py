"""Finds the attachment that a tool call names."""

from pathlib import PurePosixPath

from slopweb.agent.attachments import notes
from slopweb.agent.journal import Journal
from slopweb.agent.outcomes import ToolError
from slopweb.store.apps import files
from slopweb.store.chat import attachments
from slopweb.trajectory.events import AttachedFile, Image


async def every(journal: Journal) -> list[Image | AttachedFile]:
    found = await journal.db.read(attachments.in_conversation, journal.lease.project_id)
    return list(found.values())


async def named(journal: Journal, given: str) -> tuple[Image | AttachedFile, bytes]:
    """Returns an attachment and its content. The user may know it by the name that it came with."""
    attached, wanted = await every(journal), PurePosixPath(given.strip()).name.casefold()
    by_name: dict[str, Image | AttachedFile] = {
        one.name.casefold(): one for one in attached if isinstance(one, AttachedFile)
    }
    by_name |= {notes.name_of(one): one for one in attached}
    if (found := by_name.get(wanted)) is None:
        raise ToolError(f"There is no attachment {given[:200]!r}. {notes.listing(attached)}")
    return found, await journal.db.read(files.blob, found.hash)
