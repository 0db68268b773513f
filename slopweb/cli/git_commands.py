"""The arguments of `slopweb git`. Each imports its work late."""

import asyncio
from typing import Annotated

import typer

from slopweb.cli.data_commands import AsJson, Project

Url = Annotated[str, typer.Argument(help="https://…, git@host:path, ssh://… or a folder.")]
Branch = Annotated[str, typer.Option(help="Default: the one that a clone checks out.")]
User = Annotated[str, typer.Option(help="The name beside the token, if the host needs one.")]
TokenStdin = Annotated[
    bool, typer.Option("--token-stdin", help="Read a token even if the host asks for none.")
]

app = typer.Typer(help="Keep a project in step with a git remote.", no_args_is_help=True)


@app.command()
def connect(
    project: Project,
    url: Url,
    branch: Branch = "",
    user: User = "",
    token_stdin: TokenStdin = False,
    as_json: AsJson = False,
) -> None:
    """Connect a project and sync it. If the host needs a token, it is read from stdin."""
    from slopweb.cli import git

    target = git.target(url, branch, user, reads_token=token_stdin)
    if not git.connect(project, target, as_json=as_json):
        raise typer.Exit(1)


@app.command("import")
def bring_in(
    url: Url,
    branch: Branch = "",
    user: User = "",
    token_stdin: TokenStdin = False,
    as_json: AsJson = False,
) -> None:
    """Make a project of a repository's app, connected to it. Prints its id."""
    from slopweb.cli import git

    git.bring_in(git.target(url, branch, user, reads_token=token_stdin), as_json=as_json)


@app.command()
def sync(
    project: Project,
    ours: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Settle this conflict with the project's lines."),
    ] = None,
    theirs: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Settle this conflict with the remote's lines."),
    ] = None,
    ask_model: Annotated[
        bool, typer.Option("--ask-model", help="Have the model settle the other conflicts.")
    ] = False,
    rejoin: Annotated[
        bool, typer.Option("--rejoin", help="Merge with a branch that was moved or deleted.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Bring new commits in and push new versions. Exits with 0 only if both sides then agree."""
    from slopweb.cli import git

    work = git.sync(
        project, ours or [], theirs or [], asks_model=ask_model, rejoins=rejoin, as_json=as_json
    )
    if not asyncio.run(work):
        raise typer.Exit(1)


@app.command()
def status(project: Project, as_json: AsJson = False) -> None:
    """Print how the last sync ended, with both sides of any conflict. The remote is not asked."""
    from slopweb.cli import git

    asyncio.run(git.show(project, as_json=as_json))


@app.command()
def disconnect(project: Project, as_json: AsJson = False) -> None:
    """Forget the remote and its credentials. The project and the repository stay as they are."""
    from slopweb.cli import git

    asyncio.run(git.disconnect(project, as_json=as_json))
