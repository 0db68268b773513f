"""Checks the app that a turn has made, and puts what was found into an event."""

from collections.abc import Container, Iterable

from sqlmodel import Session

from slopweb.agent.journal import Journal, note
from slopweb.agent.outcomes import Files
from slopweb.images import of_screenshot
from slopweb.inspection.findings import Finding, Report
from slopweb.inspection.inspector import Inspector
from slopweb.inspection.pages import PLACEHOLDER
from slopweb.store.apps import files, versions
from slopweb.trajectory.events import CheckFinished, CheckStarted, Image, Problem
from slopweb.trajectory.transcript import Entry

MOST_PROBLEMS = 20

_FAILED = (
    "Your answer is held back, because the check of the app failed. Fix the cause of each problem, "
    "then answer again, as if for the first time:"
)
_MOST_ACCESS = 60
_ACCESS = (
    "The check tried the database as a stranger, and as one user against another's rows. If this "
    "allows more than the app needs, close it with your next change:"
)
_SCENARIOS = (
    "A scenario is behaviour that the user has had so far. Change its file, or delete it, only if "
    "they asked for that behaviour to change. Otherwise mend the app."
)


async def check_turn(journal: Journal, inspector: Inspector) -> CheckFinished:
    """Checks the app as it is now. If it fails, the model is told why."""
    await journal.record(CheckStarted())
    first = await journal.db.read(versions.get, journal.lease.project_id, 0)
    report = await inspector.check(await journal.files(), first.manifest, journal.lease.project_id)
    inherited = await _inherited(journal, inspector) if report.findings else set()
    screenshots = [
        Image(path=caption, hash=await journal.keep(of_screenshot(image)))
        for caption, image in report.screenshots.items()
    ]
    check = as_event(report, inherited).model_copy(update={"screenshots": tuple(screenshots)})
    await journal.record(check, entries=_told(check))
    return check


def as_event(report: Report, inherited: Container[object] = ()) -> CheckFinished:
    """Returns a report without its screenshots. An `inherited` finding is only a warning."""
    return CheckFinished(
        problems=problems_of(one for one in report.findings if one.identity not in inherited),
        warnings=problems_of(one for one in report.findings if one.identity in inherited),
        not_checked=report.not_checked,
        pages=report.pages,
        pages_left=report.pages_left,
        scenarios=report.scenarios,
        blocked=report.blocked[:MOST_PROBLEMS],
        access=tuple(map(str, report.access)),
        open_data=tuple(one.name for one in report.access if one.is_open),
    )


def problems_of(findings: Iterable[Finding]) -> tuple[Problem, ...]:
    return tuple(
        Problem(
            message=f"{one.message} ({one.seen})" if one.seen else one.message,
            file=one.file,
            line=one.line,
            source=one.source,
        )
        for one in findings
    )[:MOST_PROBLEMS]


async def _inherited(journal: Journal, inspector: Inspector) -> set[object]:
    """Returns the identities of the problems that an imported or remixed app came with."""
    first = await journal.db.read(_first_files, journal.lease.project_id)
    if PLACEHOLDER.encode() in first.get("src/pages/Home.tsx", b""):
        return set()
    report = await inspector.check(first, first, journal.lease.project_id)
    return {finding.identity for finding in report.findings}


def _first_files(session: Session, project_id: str) -> Files:
    return files.app(session, versions.get(session, project_id, 0).manifest)


def _told(check: CheckFinished) -> list[Entry]:
    advice = [_SCENARIOS] * any("scenario" in problem.message for problem in check.problems)
    failure = note("\n".join([_FAILED, *map(str, check.problems), *advice]))
    access = note("\n".join([_ACCESS, *check.access[:_MOST_ACCESS]]))
    return [access] * bool(check.access) + [failure] * bool(check.problems)
