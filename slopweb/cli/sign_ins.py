"""`slopweb sign-ins`."""

import json
from datetime import datetime

from slopweb.cli import terminal
from slopweb.settings import load_settings
from slopweb.studio import Studio


async def show(name: str | None, *, as_json: bool) -> None:
    async with Studio(load_settings()).open(stays=False) as studio:
        browsers = await studio.sign_ins.of((await studio.team.find(name)).id)
    if as_json:
        fields = ("id", "browser", "signed_in_at_ms")
        print(json.dumps([{field: getattr(one, field) for field in fields} for one in browsers]))
        return
    for one in browsers:
        when = datetime.fromtimestamp(one.signed_in_at_ms / 1000).astimezone()
        print(f"{one.id}  {when:%Y-%m-%d %H:%M}  {one.browser}")
    if not browsers:
        terminal.say("No browser is signed in.")


async def end(name: str | None, sign_in_id: str) -> None:
    async with Studio(load_settings()).open(stays=False) as studio:
        account = await studio.team.find(name)
        if sign_in_id == "all":
            await studio.sign_ins.end_all(account.id)
        else:
            await studio.sign_ins.end(account.id, sign_in_id)
    terminal.say("Signed out.")
