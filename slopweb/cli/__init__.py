"""The `slopweb` command. Each command imports its own module, so that only `serve` loads Reflex."""

import asyncio
import gc
import io
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperGroup

from slopweb.cli import (
    allocator,
    cost_commands,
    data_commands,
    git_commands,
    mcp_commands,
    secret_commands,
    sign_in_commands,
    site_commands,
    terminal,
)
from slopweb.errors import SlopwebError


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Prints an error that the user can mend as its message alone, and exits with 1."""
        try:
            return super().invoke(ctx)
        except SlopwebError as error:
            terminal.say(str(error))
            raise typer.Exit(1) from None


app = typer.Typer(
    cls=_Commands,
    help="Describe an app, and a model of your choice builds it. With no command: serve.",
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(data_commands.app, name="data")
app.add_typer(git_commands.app, name="git")
app.add_typer(mcp_commands.app, name="mcp")
app.add_typer(secret_commands.app, name="secret")
app.add_typer(site_commands.app, name="site")
app.add_typer(sign_in_commands.app, name="sign-ins")
app.command()(secret_commands.ai)
app.command()(cost_commands.cost)
app.command()(cost_commands.price)

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 7570

Port = Annotated[int, typer.Option(min=0, max=65535, help="The port. 0 picks a free one.")]
Host = Annotated[str, typer.Option(help="The address to listen on.")]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@app.callback(invoke_without_command=True)
def default(
    context: typer.Context,
    port: Port = DEFAULT_PORT,
    host: Host = DEFAULT_HOST,
    no_browser: NoBrowser = False,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if show_version:
        print("slopweb", version("slopweb"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        serve(port, host, no_browser)


@app.command()
def serve(
    port: Port = DEFAULT_PORT, host: Host = DEFAULT_HOST, no_browser: NoBrowser = False
) -> None:
    """Serve the interface and the previews, and print the link that signs you in."""
    # Objects made at startup are never freed. Scanning them for garbage would slow the start by a
    # fifth, and later pause every stream.
    gc.disable()
    from slopweb.cli import server

    server.serve(host, port, open_browser=not no_browser)


@app.command()
def worker() -> None:
    """Run turns from the queue of a server on PostgreSQL."""
    from slopweb.cli.worker import work

    asyncio.run(work())


@app.command()
def build(
    prompt: Annotated[str, typer.Argument(help="What to build or change.")],
    project: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on in this project.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use this one of your models.")
    ] = None,
    images: Annotated[
        list[Path] | None,
        typer.Option("--image", exists=True, dir_okay=False, help="Attach an image. Repeatable."),
    ] = None,
    plan: Annotated[bool, typer.Option("--plan", help="Plan only: change no file.")] = False,
    as_json: AsJson = False,
    max_cost: Annotated[
        str, typer.Option(metavar="USD", help="Pause at this cost, and not at your usual limit.")
    ] = "",
    attach: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="Attach a file of any kind. Repeatable."),
    ] = None,
) -> None:
    """Run one turn without a browser. Exits with 0 only if the turn completed."""
    from slopweb.cli import turns

    turn = turns.build(
        prompt,
        project,
        model,
        images or [],
        plan=plan,
        as_json=as_json,
        max_cost=max_cost,
        files=attach or [],
    )
    if not asyncio.run(turn):
        raise typer.Exit(1)


@app.command()
def answer(
    project: Annotated[str, typer.Argument(metavar="ID")],
    answers: Annotated[
        list[str] | None, typer.Argument(help="One for each question. An empty one skips.")
    ] = None,
    allows: Annotated[
        bool | None, typer.Option("--yes/--no", help="Allow or refuse what the turn asks to do.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Answer a waiting turn, and follow it as `build` does. With no answers, it asks you."""
    from slopweb.cli import turns

    if answers and allows is not None:
        raise typer.BadParameter("Give answers, or --yes or --no, not both.")
    if not asyncio.run(turns.answer(project, answers or [], allows, as_json=as_json)):
        raise typer.Exit(1)


@app.command()
def show(project: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Print a project's turns."""
    from slopweb.cli import turns

    asyncio.run(turns.show(project, as_json=as_json))


@app.command()
def why(
    project: Annotated[str, typer.Argument(metavar="ID")],
    place: Annotated[str, typer.Argument(metavar="PATH:LINE")],
    earlier: Annotated[
        int, typer.Option(min=0, max=100, help="How many earlier changes to list.")
    ] = 3,
    as_json: AsJson = False,
) -> None:
    """Print the prompt, the thought and the step that wrote a line."""
    from slopweb.cli import reasons

    asyncio.run(reasons.why(project, place, earlier, as_json=as_json))


@app.command()
def check(project: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Open an app's pages, check its names and replay its scenarios. Exits with 0 if all pass."""
    from slopweb.cli import apps

    if not asyncio.run(apps.check(project, as_json=as_json)):
        raise typer.Exit(1)


@app.command()
def scenarios(
    project: Annotated[str, typer.Argument(metavar="ID")],
    run: Annotated[str | None, typer.Option(metavar="NAME", help="Replay this one.")] = None,
    delete: Annotated[str | None, typer.Option(metavar="NAME", help="Delete this one.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the scenarios that an app keeps, or replay or delete one."""
    from slopweb.cli import apps

    if run and delete:
        raise typer.BadParameter("Give --run or --delete, not both.")
    if not run:
        asyncio.run(apps.list_scenarios(project, delete, as_json=as_json))
    elif not asyncio.run(apps.check(project, run, as_json=as_json)):
        raise typer.Exit(1)


@app.command()
def publish(
    project: Annotated[str, typer.Argument(metavar="ID")],
    yes: Annotated[
        bool, typer.Option("--yes", help="Publish even if the check fails, or data is open.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Publish an app's latest version, and print its address."""
    from slopweb.cli import apps

    asyncio.run(apps.publish(project, anyway=yes, as_json=as_json))


@app.command()
def export(
    project: Annotated[str, typer.Argument(metavar="ID")],
    form: Annotated[
        Literal["zip", "git", "toml"],
        typer.Option("--format", help="The app, a repository of its versions, or the chat."),
    ],
    output: Annotated[Path, typer.Option(help="The file to write. For git, a new folder.")],
    with_history: Annotated[
        bool, typer.Option("--with-history", help="Put the chat into the ZIP too.")
    ] = False,
) -> None:
    """Write a project's app or its conversation to a file."""
    from slopweb.cli import exchange

    asyncio.run(exchange.export(project, form, output, history=with_history))


@app.command("import")
def bring_in(
    path: Annotated[Path, typer.Argument(help="An app, as a ZIP or a folder, or a chat.")],
    project: Annotated[
        str | None, typer.Option(metavar="ID", help="Add the chat to this project.")
    ] = None,
    as_json: AsJson = False,
    backend: Annotated[
        Literal["here", "keep"],
        typer.Option(help="Move the app's Supabase backend in, or leave it where it is."),
    ] = "keep",
) -> None:
    """Make a project of an export, a Vite app, or a Lovable or Manual Slop chat. Prints its id."""
    from slopweb.cli import exchange

    asyncio.run(exchange.bring_in(path, project, moves_in=backend == "here", as_json=as_json))


@app.command()
def move_in(project: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Move the Supabase backend of an imported app in, as a version of its own."""
    from slopweb.cli import exchange

    asyncio.run(exchange.move_in(project, as_json=as_json))


@app.command()
def variables(
    project: Annotated[str, typer.Argument(metavar="ID")],
    settings: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...")] = None,
) -> None:
    """Set an app's public VITE_ variables, and list those that it reads and nothing sets."""
    from slopweb.cli import exchange

    asyncio.run(exchange.variables(project, settings or []))


@app.command()
def backup(
    path: Annotated[
        str | None, typer.Argument(help="A file, or a folder/. Default: backups/ in the home.")
    ] = None,
) -> None:
    """Save projects, their data, accounts and models to a file, and print its path."""
    from slopweb.cli import data

    data.back_up(path)


@app.command()
def restore(path: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")]) -> None:
    """Replace everything with a backup, also while serving. What is replaced is backed up first."""
    from slopweb.cli import data

    data.restore(path)


@app.command("space")
def show_space(as_json: AsJson = False) -> None:
    """Show what takes the server's space."""
    from slopweb.cli import space

    asyncio.run(space.report(as_json=as_json))


@app.command()
def prune(
    days: Annotated[
        int | None, typer.Option(min=0, max=36_500, help="How old is old. Default: 30.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would go.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove old automatic backups, package sets, interface builds and snapshots."""
    from slopweb.cli import space

    asyncio.run(space.prune(days, dry=dry_run, as_json=as_json))


@app.command()
def move_to_postgres() -> None:
    """Copy the SQLite home into the empty database that SLOPWEB_DATABASE_URL names."""
    from slopweb.cli import data

    data.move()


@app.command()
def reset_password(
    name: Annotated[str | None, typer.Argument(help="Whose. Default: the server's owner.")] = None,
) -> None:
    """Give an account a new password, and sign it out everywhere."""
    from slopweb.cli import passwords

    asyncio.run(passwords.reset(name))


@app.command()
def prepare(
    backend: Annotated[
        bool, typer.Option("--backend", help="Also what apps' databases and functions need.")
    ] = False,
) -> None:
    """Install the toolchain and build the interface now, and not at the first start."""
    from slopweb.cli import server
    from slopweb.settings import load_settings

    server.prepare(load_settings(), terminal.progress, backend=backend)


@app.command()
def doctor() -> None:
    """Check the toolchain, the database and the provider, and say how to mend each."""
    from slopweb.cli import checks

    if not asyncio.run(checks.run_all()):
        raise typer.Exit(1)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    allocator.release_large_blocks()
    app()
