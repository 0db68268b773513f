"""Shows a site's owner its visits, and its visitors' errors."""

from dataclasses import dataclass
from datetime import date, timedelta

from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.projects.sites.tally import Tally
from slopweb.runs.messages import Message
from slopweb.store.apps import site_reports
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Role
from slopweb.store.tables import SiteError

_DAY_0 = date(1970, 1, 1)


@dataclass(frozen=True)
class Visits:
    total: int
    days: dict[str, int]
    """Each day's visits, by its date in UTC."""
    pages: dict[str, int]
    """The visits of the most visited paths, in that order."""
    other_pages: int


class SiteReports:
    def __init__(self, db: Database, tally: Tally) -> None:
        self._db = db
        self._tally = tally

    async def visits(self, account_id: str, project_id: str, days: int) -> Visits:
        await self._catch_up(account_id, project_id)
        if not 1 <= days <= site_reports.KEPT_DAYS:
            raise SlopwebError(f"Visits are kept for 1 to {site_reports.KEPT_DAYS} days.")
        tomorrow = site_reports.today() + 1
        return await self._db.read(_visits, project_id, range(tomorrow - days, tomorrow))

    async def errors(self, account_id: str, project_id: str) -> list[dict[str, object]]:
        await self._catch_up(account_id, project_id)
        groups = await self._db.read(site_reports.errors, project_id)
        return [group.model_dump(exclude={"project_id"}) for group in groups]

    async def dismiss(self, account_id: str, project_id: str, error_id: str) -> None:
        """Forgets a group of errors. It is back when a visitor meets it again."""
        await self._db.write_to(
            project_id,
            lambda session: session.delete(_error(session, account_id, project_id, error_id)),
        )

    async def request_to_fix(self, account_id: str, project_id: str, error_id: str) -> Message:
        """Returns the prompt for Try to fix. What the visitor wrote is no part of its text."""
        error = await self._db.read(_error, account_id, project_id, error_id)
        place = f" at {error.file}:{error.line} of version {error.version}" if error.file else ""
        return Message(
            text=f"Fix the error that visitors of the published app run into{place}.",
            visitor_error=f"On {error.path}: {error.message}",
        )

    async def _catch_up(self, account_id: str, project_id: str) -> None:
        await self._db.read(access.require, account_id, project_id, Role.OWNER)
        await self._tally.store_for(project_id)


def _visits(session: Session, project_id: str, days: range) -> Visits:
    by_day = site_reports.visits_by_day(session, project_id, days)
    pages = site_reports.visits_by_path(session, project_id, days)
    pages.pop(site_reports.OTHER_PATHS, None)
    total = sum(by_day.values())
    dated = {str(_DAY_0 + timedelta(day)): count for day, count in by_day.items()}
    return Visits(total, dated, pages, total - sum(pages.values()))


def _error(session: Session, account_id: str, project_id: str, error_id: str) -> SiteError:
    access.require(session, account_id, project_id, Role.OWNER)
    found = session.get(SiteError, (project_id, error_id)) if error_id.isalnum() else None
    if found is None:
        raise SlopwebError("The site has no such error. It may have been dismissed.")
    return found
