"""The system prompts. A project's depends only on how it began, so it never changes."""

from importlib.resources import files

from sqlmodel import Session

from slopweb.store.apps import versions


def _text(name: str) -> str:
    return files("slopweb.agent").joinpath(f"{name}_prompt.md").read_text(encoding="utf-8")


SYSTEM_PROMPT = _text("system").replace("{app}\n", _text("starter"))
IMPORTED_PROMPT = _text("system").replace("{app}\n", _text("imported"))
SUMMARY_PROMPT = _text("summary")

_OF_THE_STARTER = {"src/theme.css", "src/index.css", "src/lib/utils.ts"}


def is_built_on_starter(session: Session, project_id: str) -> bool:
    """Returns whether the app began with the starter's theme, as a remix or an export can too."""
    return versions.get(session, project_id, 0).manifest.keys() >= _OF_THE_STARTER
