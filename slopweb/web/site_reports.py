"""Takes in a site's visits and errors, which `templates/site_reports.js` sends."""

import re
from contextlib import suppress

from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import Response

from slopweb.errors import SlopwebError
from slopweb.projects.sites.tally import Tally
from slopweb.web.bodies import read_json
from slopweb.web.sites import OWN_PATH

PATHS = _VISITS, _ERRORS = f"{OWN_PATH}visits", f"{OWN_PATH}errors"

_MOST_BYTES = 16_000
_ROBOT = re.compile(r"bot[/;)-]|crawl|spider", re.IGNORECASE)


class _Report(BaseModel):
    path: str
    message: str = ""
    stack: str = ""


def is_visit(request: HTTPConnection) -> bool:
    """Returns whether a person's browser is opening a page. Scanners name no destination."""
    headers = request.headers
    return (
        headers.get("sec-fetch-dest") in ("document", "iframe")
        and "sec-purpose" not in headers
        and not _ROBOT.search(headers.get("user-agent", ""))
    )


async def take(tally: Tally, project_id: str, request: Request) -> Response:
    with suppress(SlopwebError, ValidationError, ClientDisconnect):
        report = await read_json(request, _Report, _MOST_BYTES)
        if request.scope["path"] == _VISITS:
            tally.count_visit(project_id, report.path)
        elif report.message.strip():
            tally.count_error(project_id, report.path, report.message, report.stack)
        return Response(status_code=204)
    return Response(status_code=400)
