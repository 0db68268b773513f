"""`slopweb why`."""

import json
import textwrap
from dataclasses import asdict
from urllib.parse import urlencode

from slopweb.addresses import Address
from slopweb.cli import terminal
from slopweb.errors import SlopwebError
from slopweb.projects.reasons import Reason
from slopweb.settings import load_settings
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.trajectory.wording import gist


async def why(project_id: str, place: str, earlier: int, *, as_json: bool) -> None:
    path, _, line = place.rpartition(":")
    if not (path and line.isdecimal()):
        raise SlopwebError("Name a line as PATH:LINE, such as src/App.tsx:12.")
    async with Studio(load_settings(), terminal.progress).open(stays=False) as studio:
        answer = await studio.why.of_line(
            OWNER, project_id, path.removeprefix("./"), int(line[:20]), earlier=earlier
        )
    reason, *before = answer.reasons
    if as_json:
        more = {"earlier": list(map(asdict, before)), "has_more": answer.has_more}
        print(json.dumps(asdict(reason) | more, indent=2))
        return
    page = f"{Address.usual(studio.settings).ui_origin}/projects/{project_id}"
    listed = [f"- {gist(one.prompt or one.summary, 90)} {_link(page, one)}" for one in before]
    sections = {
        "Prompt": reason.prompt,
        "Added during the turn": reason.message,
        "Thought": reason.thought,
        f"Change to {reason.path}": reason.diff,
        "Details": _link(page, reason),
        "Earlier changes": "\n".join([*listed, *["- More with --earlier"] * answer.has_more]),
    }
    blocks = [f"{name}:\n{textwrap.indent(text, '  ')}" for name, text in sections.items() if text]
    print(terminal.inert("\n\n".join([reason.summary, *blocks])))


def _link(page: str, reason: Reason) -> str:
    return f"{page}?{urlencode({'turn': reason.turn, 'row': reason.row})}" if reason.row else ""
