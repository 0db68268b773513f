"""Reads an app's page title.

That is public, unlike a project's title, which comes from a prompt.
"""

import html
import re
from collections.abc import Mapping

from sqlmodel import Session

from slopweb.store.apps import files
from slopweb.store.tables import Tree
from slopweb.trajectory.wording import plain_name

_PAGE = "index.html"
_TITLE = re.compile(r"<title\b[^<>]*>([^<]*)", re.IGNORECASE)
_ROOT_ROUTE = "src/routes/__root.tsx"
_HEAD_TITLE = re.compile(r'\{\s*title:\s*"([^"\n]*)"')
"""Where a TanStack Start app has its title."""
_LONGEST = 80


def title_of(app: Mapping[str, bytes]) -> str:
    found = _TITLE.search(app.get(_PAGE, b"").decode(errors="replace"))
    found = found or _HEAD_TITLE.search(app.get(_ROOT_ROUTE, b"").decode(errors="replace"))
    return " ".join(html.unescape(found[1] if found else "").split())[:_LONGEST] or "An app"


def slug(title: str) -> str:
    """Returns a title as a file or host name, too short to be mistaken for a preview's key."""
    return plain_name(title.casefold().replace("'", ""), 30) or "app"


def previewed_title(session: Session, project_id: str) -> str:
    shown = session.get_one(Tree, project_id).previewed
    return title_of(
        {at: files.blob(session, shown[at]) for at in (_PAGE, _ROOT_ROUTE) if at in shown}
    )
