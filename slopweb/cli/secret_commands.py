"""The arguments of `slopweb secret` and `slopweb ai`. Each imports its work late."""

from typing import Annotated, Literal

import typer

from slopweb.cli.data_commands import AsJson, Project

Only = Annotated[Literal["preview", "published"] | None, typer.Option(help="Only for this side.")]

app = typer.Typer(help="Set the secrets of an app's functions.", no_args_is_help=True)


@app.command("set")
def set_secret(project: Project, name: str, only: Only = None) -> None:
    """Read a secret's value from stdin. A turn that waits for it goes on."""
    from slopweb.cli import app_settings

    app_settings.set_secret(project, name, only)


@app.command("list")
def list_secrets(project: Project, as_json: AsJson = False) -> None:
    """List the secrets that are set, and those that functions read in vain. No value is shown."""
    from slopweb.cli import app_settings

    app_settings.list_secrets(project, as_json=as_json)


@app.command("delete")
def delete_secret(project: Project, name: str, only: Only = None) -> None:
    """Delete a secret."""
    from slopweb.cli import app_settings

    app_settings.delete_secret(project, name, only)


def ai(
    project: Project,
    daily_tokens: Annotated[int | None, typer.Option(help="The cap. With 0, AI is off.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show or set how many tokens of the default model an app's functions may use a day."""
    from slopweb.cli import app_settings

    app_settings.allow_ai(project, daily_tokens, as_json=as_json)
