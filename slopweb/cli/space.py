"""`slopweb space` and `slopweb prune`."""

import json

from slopweb.cli import terminal
from slopweb.projects.pruning import KEPT_DAYS
from slopweb.projects.space import TITLES
from slopweb.settings import load_settings
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.trajectory.wording import size


async def report(*, as_json: bool) -> None:
    async with Studio(load_settings()).open(stays=False) as studio:
        found = await studio.space.report(OWNER)
    rows = [
        *((taken, TITLES[key]) for key, taken in found.parts.items()),
        *([] if found.free is None else [(found.free, "Free on the home's disk")]),
        *((taken, f"The projects of {name}") for name, taken in found.members.items()),
    ]
    lines = "\n".join(f"{size(taken):>9}  {title}" for taken, title in rows)
    print(json.dumps(vars(found), indent=2) if as_json else terminal.inert(lines))


async def prune(days: int | None, *, dry: bool, as_json: bool) -> None:
    async with Studio(load_settings(), terminal.progress).open(stays=False) as studio:
        pruned = await studio.pruning.prune(OWNER, KEPT_DAYS if days is None else days, dry=dry)
    outcome = f"That would free {size(pruned.freed)}." if dry and pruned.removed else str(pruned)
    print(json.dumps(vars(pruned), indent=2) if as_json else "\n".join([*pruned.removed, outcome]))
