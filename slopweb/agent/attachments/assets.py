"""Brings an attached picture, SVG, font or recording into the app when the app first uses it."""

import asyncio
import re
from collections.abc import Container
from pathlib import PurePosixPath

from slopweb.agent.attachments.notes import ASSET_KINDS
from slopweb.agent.outcomes import ToolError
from slopweb.images import FORMATS, web_picture
from slopweb.store.apps import files
from slopweb.store.chat import attachments
from slopweb.store.engine.database import Database
from slopweb.trajectory.events import AttachedFile, Image

FOLDER = "src/assets"

_SERVED = (FOLDER, "public/assets")
"""The folders that a reference to `assets/NAME` can mean."""
_CODE = re.compile(r".*\.([cm]?[jt]sx?|s?css|sass|html)")
_REFERENCE = re.compile(rb"""[/'"`(]assets/([a-z0-9-]+\.[a-z0-9]+)[?#'"`)]""")


async def newly_used(
    db: Database, project_id: str, present: Container[str], writes: files.Changes
) -> dict[str, bytes]:
    """Returns the attachments that the written code refers to, and that the app does not have."""
    code = (one for path, one in writes.items() if isinstance(one, bytes) and _CODE.fullmatch(path))
    names = {name.decode() for text in code for name in _REFERENCE.findall(text)}
    missing = [
        f"{FOLDER}/{name}"
        for name in sorted(names)
        if not any(f"{folder}/{name}" in paths for folder in _SERVED for paths in (present, writes))
    ]
    return await contents(db, project_id, missing) if missing else {}


async def contents(db: Database, project_id: str, paths: list[str]) -> dict[str, bytes]:
    """Returns the assets that were attached under any of these paths, as the app is to get them."""
    attached = await db.read(attachments.in_conversation, project_id)
    found = {
        path: await for_app(asset, await db.read(files.blob, asset.hash), path)
        for path in paths
        if (asset := attached.get(path)) and (isinstance(asset, Image) or asset.kind in ASSET_KINDS)
    }
    for path, content in found.items():
        require_size(path, content)
    return found


def require_size(path: str, content: bytes) -> None:
    """Refuses a file that would keep the app's export from being imported again."""
    if len(content) > files.MAX_ASSET_BYTES:
        raise ToolError(
            f"Nothing was saved: {path} is larger than the {files.MAX_ASSET_BYTES // 10**6} MB "
            "that a file in an app can have. Use a smaller file or, for rows, the backend."
        )


async def for_app(attachment: Image | AttachedFile, content: bytes, path: str) -> bytes:
    """Returns a picture at a size for the web, in its path's format. Other files are unchanged."""
    if isinstance(attachment, AttachedFile):
        return content
    suffix = PurePosixPath(path).suffix.lower()
    return (
        await asyncio.to_thread(web_picture, content, suffix=suffix if suffix in FORMATS else "")
    ).content
