"""Finds the screenshot that stands for a project on the home page."""

import re
from collections.abc import Sequence

from sqlalchemy import bindparam
from sqlmodel import Session, and_, col, exists, select

from slopweb.store.tables import EventRow, Version
from slopweb.trajectory.events import CheckFinished, Image

_MOST_STEPS = 20
_OF_THE_FIRST_PAGE = re.compile(r"/ at (\d{1,5}) px")
_IS_ITS_CHECK = and_(
    col(EventRow.turn_id) == Version.turn_id,
    col(EventRow.title) == CheckFinished.title,
    # A turn that is retried, or that waits, makes several versions.
    col(EventRow.at_ms) <= Version.created_at_ms,
)
_LATEST_TELLING = (
    select(Version.id, Version.number, Version.restores)
    .where(
        Version.project_id == bindparam("project_id"),
        Version.number <= bindparam("at"),
        col(Version.restores).is_not(None) | exists().where(_IS_ITS_CHECK),
    )
    .order_by(col(Version.number).desc())
    .limit(1)
)
_ANY_NUMBER = 2**31 - 1


def of(session: Session, project_id: str) -> str | None:
    """Returns the hash of the latest screenshot of the app, on the way to its present files.

    So after an undo or a restore, it is that of the version that came back.
    """
    at = _ANY_NUMBER
    for _ in range(_MOST_STEPS):
        found = session.exec(_LATEST_TELLING, params={"project_id": project_id, "at": at}).first()
        if found is None:
            break
        version_id, number, restores = found
        if restores is None and (digest := _widest(_screenshots(session, version_id))):
            return digest
        at = number - 1 if restores is None else restores
    return None


def _screenshots(session: Session, version_id: str) -> Sequence[Image]:
    checks = select(EventRow.payload).where(Version.id == version_id, _IS_ITS_CHECK)
    last = session.exec(checks.order_by(col(EventRow.seq).desc()).limit(1)).one()
    return CheckFinished.model_validate(last).screenshots


def _widest(screenshots: Sequence[Image]) -> str | None:
    widths = {
        int(caption[1]): image.hash
        for image in screenshots
        if (caption := _OF_THE_FIRST_PAGE.fullmatch(image.path))
    }
    return widths[max(widths)] if widths else None
