"""The arguments of `slopweb mcp`. Each imports its work late."""

import asyncio
import shlex
import sys
from typing import Annotated

import typer

from slopweb.cli.data_commands import AsJson, Project

app = typer.Typer(help="Add MCP servers, and choose their tools.", no_args_is_help=True)


@app.command()
def add(
    name: str,
    address: Annotated[list[str], typer.Argument(help="A URL, or after -- a command.")],
    keys_stdin: Annotated[
        bool, typer.Option("--keys-stdin", help="Read headers or variables, one a line.")
    ] = False,
    shared: Annotated[bool, typer.Option("--shared", help="Let every member use it.")] = False,
) -> None:
    """Add a server, or replace the one of that name, and list its tools."""
    from slopweb.cli import mcp

    line = address[0] if len(address) == 1 else shlex.join(address)
    asyncio.run(mcp.add(name, line, sys.stdin.read() if keys_stdin else "", is_shared=shared))


@app.command()
def refresh(name: str) -> None:
    """Ask a server for its tools again."""
    from slopweb.cli import mcp

    asyncio.run(mcp.refresh(name))


@app.command()
def remove(name: str) -> None:
    """Remove a server, from every project too."""
    from slopweb.cli import mcp

    asyncio.run(mcp.remove(name))


@app.command("list")
def list_servers(
    project: Annotated[
        str | None, typer.Option(metavar="ID", help="Mark the tools that it has chosen.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the servers and their tools."""
    from slopweb.cli import mcp

    asyncio.run(mcp.list_servers(project, as_json=as_json))


@app.command()
def use(
    project: Project,
    name: str,
    tools: Annotated[list[str] | None, typer.Argument(help="Default: all of them.")] = None,
    none: Annotated[bool, typer.Option("--none", help="Use none of its tools.")] = False,
) -> None:
    """Choose which tools of a server a project's turns get."""
    from slopweb.cli import mcp

    if tools and none:
        raise typer.BadParameter("Name tools or give --none, not both.")
    asyncio.run(mcp.use(project, name, [] if none else tools or None))
