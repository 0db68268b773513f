"""What an app calls itself. Unlike a project's title, which comes from a prompt, that is public."""

import html
import re
import unicodedata
from collections.abc import Mapping

from sqlmodel import Session

from slopweb.store import files
from slopweb.store.tables import Tree

_PAGE = "index.html"
_TITLE = re.compile(r"<title\b[^<>]*>([^<]*)", re.IGNORECASE)
_LONGEST = 80


def title_of(app: Mapping[str, bytes]) -> str:
    found = _TITLE.search(app.get(_PAGE, b"").decode(errors="replace"))
    return " ".join(html.unescape(found[1] if found else "").split())[:_LONGEST] or "An app"


def slug(title: str) -> str:
    """For a file's name or a host's. It is too short to pass for a preview's key."""
    letters = unicodedata.normalize("NFKD", title.casefold()).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", letters.replace("'", ""))[:30].strip("-") or "app"


def previewed_title(session: Session, project_id: str) -> str:
    shown = session.get_one(Tree, project_id).previewed
    return title_of(files.contents(session, {_PAGE: shown[_PAGE]} if _PAGE in shown else {}))
