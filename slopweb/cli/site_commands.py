"""The arguments of `slopweb site`. Each imports its work late."""

import asyncio
from pathlib import Path
from typing import Annotated, Literal

import typer

from slopweb.cli.data_commands import AsJson, Project

ErrorId = Annotated[str, typer.Argument(metavar="ERROR", help="As `site errors` lists it.")]

app = typer.Typer(help="Set up a published app, and see how it is used.", no_args_is_help=True)


@app.command()
def show(project: Project, as_json: AsJson = False) -> None:
    """Print a site's address and settings."""
    from slopweb.cli import sites

    asyncio.run(sites.show(project, as_json=as_json))


@app.command("set")
def change(
    project: Project,
    name: Annotated[str | None, typer.Option(help="The old name redirects to it.")] = None,
    title: Annotated[str | None, typer.Option(help="Empty: the page's own.")] = None,
    description: Annotated[str | None, typer.Option(help="Empty: the page's own.")] = None,
    audience: Annotated[
        Literal["public", "members", "password"] | None,
        typer.Option(help="Who gets in. A password is read from stdin."),
    ] = None,
    webhooks: Annotated[
        str | None,
        typer.Option(help="The functions that anyone may call on a private site, with commas."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Change a site's settings. They take effect with no new build."""
    from slopweb.cli import passwords, sites

    change = sites.Change(
        name=name,
        title=title,
        description=description,
        audience=audience,
        password=passwords.ask() if audience == "password" else None,
        webhooks=None if webhooks is None else webhooks.replace(",", " ").split(),
    )
    asyncio.run(sites.change(project, change, as_json=as_json))


@app.command()
def image(
    project: Project,
    kind: Literal["icon", "picture"],
    path: Annotated[
        Path | None, typer.Argument(exists=True, dir_okay=False, help="PNG, JPEG, WebP or GIF.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Go back to the page's own.")] = False,
) -> None:
    """Set a site's icon, or its picture for link previews."""
    from slopweb.cli import sites

    if remove == (path is not None):
        raise typer.BadParameter("Give either a path or --remove.")
    asyncio.run(sites.set_image(project, kind, path))


@app.command()
def domain(
    project: Project,
    domain: str,
    remove: Annotated[bool, typer.Option("--remove", help="Take the domain away.")] = False,
    as_json: AsJson = False,
) -> None:
    """Give a site a domain. Until DNS proves it, prints the records to add and exits with 1."""
    from slopweb.cli import sites

    asyncio.run(sites.set_domain(project, domain, removes=remove, as_json=as_json))


@app.command()
def unpublish(project: Project) -> None:
    """Take a site down. It keeps its names, its settings and its data."""
    from slopweb.cli import sites

    asyncio.run(sites.unpublish(project))


@app.command()
def visits(
    project: Project,
    days: Annotated[int, typer.Option(help="How far back, up to 90.")] = 30,
    as_json: AsJson = False,
) -> None:
    """Print a site's visits, by day and by page."""
    from slopweb.cli import sites

    asyncio.run(sites.visits(project, days, as_json=as_json))


@app.command()
def errors(project: Project, as_json: AsJson = False) -> None:
    """List the errors that visitors have run into."""
    from slopweb.cli import sites

    asyncio.run(sites.errors(project, as_json=as_json))


@app.command()
def fix(project: Project, error: ErrorId, as_json: AsJson = False) -> None:
    """Have the model try to fix an error, in a turn like that of `build`."""
    from slopweb.cli import sites

    if not asyncio.run(sites.fix(project, error, as_json=as_json)):
        raise typer.Exit(1)


@app.command()
def dismiss(project: Project, error: ErrorId) -> None:
    """Forget an error, until a visitor runs into it again."""
    from slopweb.cli import sites

    asyncio.run(sites.dismiss(project, error))
