"""`slopweb secret` and `slopweb ai`."""

import asyncio
import getpass
import json
import sys
from collections.abc import Awaitable, Callable
from typing import TypeVar

from slopweb.backend import app_secrets
from slopweb.backend.names import Side
from slopweb.cli import terminal, turns
from slopweb.errors import SlopwebError
from slopweb.projects.app_settings import Overview
from slopweb.settings import load_settings
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio

T = TypeVar("T")


def set_secret(project_id: str, name: str, only: Side | None) -> None:
    async def store(studio: Studio) -> None:
        await studio.app_settings.set_secret(OWNER, project_id, name, value, only)
        terminal.say(f"{name} is set.")
        try:
            if only != "published" and (
                turn_id := await studio.app_settings.go_on(OWNER, project_id, name)
            ):
                turns.report(project_id, await turns.follow(studio, project_id, turn_id))
        except SlopwebError as error:
            terminal.say(f"The turn that asked for it did not go on. {error}", "yellow")

    app_secrets.require_name(name)
    value = getpass.getpass(f"{name}: ") if sys.stdin.isatty() else _piped()
    _run(store)


def list_secrets(project_id: str, *, as_json: bool) -> None:
    secrets = _run(lambda studio: studio.app_settings.overview(OWNER, project_id)).secrets
    listed = [{"name": name, "sides": sorted(sides)} for name, sides in secrets.items()]
    lines = (f"{name}  {', '.join(sorted(sides)) or 'not set'}" for name, sides in secrets.items())
    print(
        json.dumps({"secrets": listed}) if as_json else "\n".join(lines) or "The app has no secret."
    )


def delete_secret(project_id: str, name: str, only: Side | None) -> None:
    _run(lambda studio: studio.app_settings.delete_secret(OWNER, project_id, name, only))
    terminal.say(f"{name} is deleted.")


def allow_ai(project_id: str, daily_tokens: int | None, *, as_json: bool) -> None:
    async def allow(studio: Studio) -> Overview:
        if daily_tokens is not None:
            await studio.app_settings.allow_ai(OWNER, project_id, daily_tokens)
        return await studio.app_settings.overview(OWNER, project_id)

    now = _run(allow)
    used = f"{now.tokens_today:,} of {now.daily_tokens:,} tokens have been used today."
    document = {"daily_tokens": now.daily_tokens, "tokens_today": now.tokens_today}
    print(
        json.dumps(document) if as_json else used if now.daily_tokens else "AI is off for this app."
    )


def _piped() -> str:
    try:
        return sys.stdin.buffer.read(4 * app_secrets.LONGEST + 4).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SlopwebError("The value is not text in UTF-8, or is too long.") from None


def _run(work: Callable[[Studio], Awaitable[T]]) -> T:
    async def run() -> T:
        async with Studio(load_settings(), terminal.progress).open(stays=False) as studio:
            return await work(studio)

    return asyncio.run(run())
