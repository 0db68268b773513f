"""The arguments of `slopweb data`. Each command imports its work late, so that help is quick."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

Project = Annotated[str, typer.Argument(metavar="ID")]
Published = Annotated[
    bool, typer.Option("--published", help="Use the published app's data, not the preview's.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

app = typer.Typer(help="Read and change an app's data.", no_args_is_help=True)


@app.command()
def tables(project: Project, published: Published = False, as_json: AsJson = False) -> None:
    """List the app's tables and views, with their columns."""
    from slopweb.cli import app_data

    app_data.run(project, app_data.tables, published, as_json)


@app.command()
def sql(
    project: Project, statements: str, published: Published = False, as_json: AsJson = False
) -> None:
    """Run SQL as the database's owner. Before a write, a snapshot is kept."""
    from slopweb.cli import app_data

    app_data.run(project, partial(app_data.sql, statements), published, as_json)


@app.command()
def access(project: Project, published: Published = False, as_json: AsJson = False) -> None:
    """Try, on a copy, what strangers and signed-in users can read and change."""
    from slopweb.cli import app_data

    app_data.run(project, app_data.access, published, as_json)


@app.command()
def export(
    project: Project,
    output: Annotated[Path, typer.Option(dir_okay=False, help="The file to write.")],
    table: Annotated[str | None, typer.Option(help="Write this table, as CSV.")] = None,
    published: Published = False,
    as_json: AsJson = False,
) -> None:
    """Write all rows and users as SQL, or one table as CSV."""
    from slopweb.cli import app_data

    app_data.run(project, partial(app_data.export, table, output), published, as_json)


@app.command("import")
def bring_in(
    project: Project,
    source: Annotated[str, typer.Argument(metavar="DUMP|TABLE")],
    path: Annotated[Path | None, typer.Argument(exists=True, dir_okay=False, metavar="CSV")] = None,
    published: Published = False,
    as_json: AsJson = False,
) -> None:
    """Replace rows and users with a SQL dump's, or add a CSV file's to a table. All, or none."""
    from slopweb.cli import app_data

    if path:
        app_data.run(project, partial(app_data.bring_in, source, path), published, as_json)
    elif not Path(source).is_file():
        raise typer.BadParameter(f"There is no file {source}. Give a SQL dump, or TABLE and CSV.")
    elif source.lower().endswith(".csv"):
        raise typer.BadParameter("Name the table before a CSV file.")
    else:
        app_data.run(project, partial(app_data.bring_in_dump, Path(source)), published, as_json)


@app.command()
def snapshots(
    project: Project,
    restore: Annotated[
        str | None, typer.Option(metavar="NAME", help="Go back to this one.")
    ] = None,
    published: Published = False,
    as_json: AsJson = False,
) -> None:
    """List the snapshots of the data, or restore one."""
    from slopweb.cli import app_data

    app_data.run(project, partial(app_data.snapshots, restore), published, as_json)


@app.command()
def log(
    project: Project,
    function: Annotated[str, typer.Argument(help="Only this function's lines.")] = "",
    published: Published = False,
    as_json: AsJson = False,
) -> None:
    """Print the latest lines that the app's functions have logged."""
    from slopweb.cli import app_data

    app_data.run(project, partial(app_data.log, function), published, as_json)


@app.command()
def schedules(
    project: Project,
    run: Annotated[str | None, typer.Option(metavar="NAME", help="Run this one now.")] = None,
    published: Published = False,
    as_json: AsJson = False,
) -> None:
    """List the app's schedules with their latest runs, or run one."""
    from slopweb.cli import app_data

    app_data.run(project, partial(app_data.schedules, run), published, as_json)


@app.command()
def outbox(project: Project, published: Published = False, as_json: AsJson = False) -> None:
    """Print the app's latest mails, and whether each was sent."""
    from slopweb.cli import app_data

    app_data.run(project, app_data.outbox, published, as_json)
