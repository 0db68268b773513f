"""The arguments of `slopweb sign-ins`. Each imports its work late."""

import asyncio
from typing import Annotated

import typer

from slopweb.cli.data_commands import AsJson

Whose = Annotated[str | None, typer.Option(help="Whose. Default: the server's owner.")]

app = typer.Typer(help="List and end the sign-ins of an account.", no_args_is_help=True)


@app.command("list")
def list_sign_ins(account: Whose = None, as_json: AsJson = False) -> None:
    """List the browsers that are signed in, newest first."""
    from slopweb.cli import sign_ins

    asyncio.run(sign_ins.show(account, as_json=as_json))


@app.command("end")
def end_sign_in(
    sign_in: Annotated[str, typer.Argument(help="An id from the list, or `all`.")],
    account: Whose = None,
) -> None:
    """Sign a browser out. Its open tabs lose their connection."""
    from slopweb.cli import sign_ins

    asyncio.run(sign_ins.end(account, sign_in))
