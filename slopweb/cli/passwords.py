"""`slopweb reset-password`."""

import sys

import typer

from slopweb.cli import terminal
from slopweb.settings import load_settings
from slopweb.studio import Studio


async def reset(name: str | None) -> None:
    async with Studio(load_settings()).open(stays=False) as studio:
        account = await studio.team.find(name)
        name = await studio.team.reset_password(account.id, ask())
    terminal.say(f"Sign in as “{name}” with the new password. Its browsers are signed out.")


def ask() -> str:
    """Reads a password from stdin. As an argument, `ps` and the shell's history would show it."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("New password", hide_input=True, confirmation_prompt=True, err=True))
