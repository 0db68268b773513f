"""The arguments of `slopweb cost` and `slopweb price`. Each imports its work late."""

import asyncio
from typing import Annotated

import typer

from slopweb.cli.data_commands import AsJson


def cost(
    project: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    limit: Annotated[
        str | None,
        typer.Option(metavar="USD", help="Pause each of your turns at this cost, or at: none."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what each day and project cost, or each turn of one project."""
    from slopweb.cli import costs

    if project and limit is not None:
        raise typer.BadParameter("--limit holds in all projects. Give it without an ID.")
    work = costs.of_project(project, as_json) if project else costs.report(limit, as_json)
    asyncio.run(work)


def price(
    model: Annotated[str | None, typer.Argument(help="The model whose prices to set.")] = None,
    fresh: Annotated[str, typer.Option("--input", metavar="USD", help="For 1M tokens.")] = "",
    output: Annotated[str, typer.Option(metavar="USD", help="Reasoning included.")] = "",
    cached: Annotated[str, typer.Option(metavar="USD", help="Default: as --input.")] = "",
    cache_written: Annotated[str, typer.Option(metavar="USD", help="Default: as --input.")] = "",
    picture: Annotated[str, typer.Option(metavar="USD", help="For one picture.")] = "",
    clear: Annotated[bool, typer.Option("--clear", help="Go back to the price list.")] = False,
    as_json: AsJson = False,
) -> None:
    """List your models' prices, or set those of one."""
    from slopweb.cli import costs

    typed = {"input": fresh, "output": output, "picture": picture}
    typed |= {"cached": cached, "cache_written": cache_written}
    if any(typed.values()) + clear != (model is not None):
        raise typer.BadParameter("Give a model, and either its prices or --clear.")
    asyncio.run(costs.prices(model, typed, as_json))
