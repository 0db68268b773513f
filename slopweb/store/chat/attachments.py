"""Lists what has been attached in a conversation, and what of it the app gives away."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlmodel import Session, col, select

from slopweb.store.apps import files
from slopweb.store.chat import log
from slopweb.store.tables import EventRow
from slopweb.trajectory.events import AttachedFile, Image, MessageAdded, ToolFinished, TurnStarted

Attachments = dict[str, Image | AttachedFile]
"""Each attachment, by the path that it would have in the app."""


def in_conversation(session: Session, project_id: str) -> Attachments:
    """Returns those that have reached the model, on the branch that is shown."""
    line = set(log.conversation(session, project_id))
    messages = select(EventRow.turn_id, EventRow.payload).where(
        EventRow.project_id == project_id,
        col(EventRow.title).in_([TurnStarted.title, MessageAdded.title]),
    )
    rows = session.exec(messages.order_by(col(EventRow.seq)))
    return of_messages(payload for turn_id, payload in rows if turn_id in line)


def of_messages(stored: Iterable[Mapping[str, Any]]) -> Attachments:
    found: list[Image | AttachedFile] = []
    for message in stored:
        found += map(Image.model_validate, message.get("images", ()))
        found += map(AttachedFile.model_validate, message.get("files", ()))
    return {one.path: one for one in found if one.hash}


def cautions(session: Session, project_id: str) -> list[str]:
    """Returns the cautions of the steps whose files the app still has, under any name."""
    steps = select(EventRow.payload).where(
        EventRow.project_id == project_id,
        EventRow.title == ToolFinished.title,
        col(EventRow.payload)["caution"].as_string() != "",
    )
    listing = files.listing(session, project_id)
    kept = (
        step.caution
        for step in map(
            ToolFinished.model_validate, session.exec(steps.order_by(col(EventRow.seq)))
        )
        if step.change and (step.change.path in listing or step.change.after in listing.values())
    )
    return list(dict.fromkeys(kept))
