"""Sites' visits and their visitors' errors. Anyone can add to them, so each is bounded."""

from collections.abc import Iterable, Mapping, Sequence

from sqlmodel import Session, col, delete, func, select

from slopweb.store.tables import DAY_MS, SiteError, SiteVisits, now_ms

KEPT_DAYS = 90
MOST_PATHS = 200
"""The most paths that are told apart, for one site on one day."""
OTHER_PATHS = ""
MOST_ERRORS = 100


def today() -> int:
    return now_ms() // DAY_MS


def add_visits(session: Session, project_id: str, day: int, counts: Mapping[str, int]) -> None:
    that_day = select(SiteVisits).where(SiteVisits.project_id == project_id, SiteVisits.day == day)
    rows = {row.path: row for row in session.exec(that_day)}
    for wanted, count in counts.items():
        path = wanted if wanted in rows or len(rows) < MOST_PATHS else OTHER_PATHS
        if path not in rows:
            rows[path] = SiteVisits(project_id=project_id, day=day, path=path)
            session.add(rows[path])
        rows[path].count += count


def visits_by_day(session: Session, project_id: str, days: range) -> dict[int, int]:
    sums = select(SiteVisits.day, func.sum(SiteVisits.count)).group_by(col(SiteVisits.day))
    found = dict(session.exec(sums.where(SiteVisits.project_id == project_id)).all())
    return {day: int(found.get(day, 0)) for day in days}


def visits_by_path(session: Session, project_id: str, days: range) -> dict[str, int]:
    """Returns the visits of the most visited paths, in that order."""
    total = func.sum(SiteVisits.count)
    sums = select(SiteVisits.path, total).group_by(col(SiteVisits.path))
    ours = sums.where(SiteVisits.project_id == project_id, SiteVisits.day >= days.start)
    found = session.exec(ours.order_by(total.desc(), col(SiteVisits.path)).limit(MOST_PATHS))
    return {path: int(count) for path, count in found}


def add_errors(session: Session, project_id: str, seen: Iterable[SiteError]) -> None:
    """Adds errors to their groups. Past the limit, those with no line go, and then the oldest."""
    groups = {group.id: group for group in errors(session, project_id)}
    for error in seen:
        if group := groups.get(error.id):
            group.count += error.count
            group.version, group.seen_at_ms = error.version, error.seen_at_ms
        else:
            groups[error.id] = SiteError.model_validate(error.model_dump())
    ranked = sorted(groups.values(), key=lambda one: (not one.file, -one.seen_at_ms))
    session.add_all(ranked[:MOST_ERRORS])
    for group in filter(session.__contains__, ranked[MOST_ERRORS:]):
        session.delete(group)


def errors(session: Session, project_id: str) -> Sequence[SiteError]:
    """Returns a site's groups of errors, beginning with the one that was seen last."""
    ours = select(SiteError).where(SiteError.project_id == project_id)
    return session.exec(ours.order_by(col(SiteError.seen_at_ms).desc(), col(SiteError.id))).all()


def drop_old(session: Session) -> None:
    session.exec(delete(SiteVisits).where(col(SiteVisits.day) <= today() - KEPT_DAYS))
    session.exec(delete(SiteError).where(col(SiteError.seen_at_ms) < now_ms() - KEPT_DAYS * DAY_MS))
