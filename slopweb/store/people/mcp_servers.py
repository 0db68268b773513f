"""People's MCP servers, and the tools that each project has chosen of them."""

from collections.abc import Sequence

from sqlmodel import Session, col, delete, or_, select

from slopweb.errors import SlopwebError
from slopweb.store.people import access
from slopweb.store.people.access import Role
from slopweb.store.tables import McpChoice, McpServer

_ORDER = (col(McpServer.name), col(McpServer.id))


def available_to(session: Session, account_id: str) -> Sequence[McpServer]:
    """Returns the account's own servers, and those that are shared with everyone."""
    is_available = or_(McpServer.account_id == account_id, col(McpServer.is_shared))
    return session.exec(select(McpServer).where(is_available).order_by(*_ORDER)).all()


def owned(session: Session, account_id: str, server_id: str) -> McpServer:
    for server in available_to(session, account_id):
        if (server.id, server.account_id) == (server_id, account_id):
            return server
    raise SlopwebError("You have no such MCP server.")


def chosen(session: Session, project_id: str) -> list[tuple[McpServer, list[str]]]:
    """Returns a project's servers, each with the names of its chosen tools.

    A private server acts with its owner's keys, so it counts only while they can edit the project.
    """

    def is_lent(server: McpServer) -> bool:
        lender = access.find(session, server.account_id, project_id)
        return server.is_shared or (lender is not None and lender.role >= Role.EDITOR)

    ours = select(McpServer, McpChoice).join(McpChoice).where(McpChoice.project_id == project_id)
    rows = session.exec(ours.order_by(*_ORDER))
    return [(server, choice.tools) for server, choice in rows if is_lent(server)]


def choose(session: Session, project_id: str, server_id: str, tools: list[str]) -> None:
    if tools:
        session.merge(McpChoice(project_id=project_id, server_id=server_id, tools=tools))
    elif choice := session.get(McpChoice, (project_id, server_id)):
        session.delete(choice)


def remove(session: Session, server: McpServer) -> None:
    session.exec(delete(McpChoice).where(col(McpChoice.server_id) == server.id))
    session.delete(server)


def remove_all_of(session: Session, account_id: str) -> None:
    for server in session.exec(select(McpServer).where(McpServer.account_id == account_id)).all():
        remove(session, server)
