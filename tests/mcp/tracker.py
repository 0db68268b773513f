"""A real MCP server, made with the SDK. Run as a script, it speaks over stdio."""

import asyncio
import os
import socket
import threading
from collections import defaultdict
from contextlib import contextmanager

import uvicorn
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.types import ToolAnnotations
from pydantic import BaseModel

READS = ToolAnnotations(read_only_hint=True)


class Ticket(BaseModel):
    title: str
    children: list["Ticket"] | None = None


def tracker(filed, holding, picture=b""):
    server, counts = MCPServer("tracker", log_level="CRITICAL"), defaultdict(int)

    @server.tool(annotations=READS)
    def search(name: str) -> str:
        """Find tickets."""
        return f"Found {name}"

    @server.tool()
    async def file_ticket(ticket: Ticket) -> str:
        filed.append(ticket.title)
        if ticket.title == "hold":
            holding.set()
            await asyncio.Future()
        return f"Filed {ticket.title}"

    @server.tool(name="my.count", annotations=READS)
    def count() -> str:
        counts["calls"] += 1
        return f"{counts['calls']} in {os.getpid()}"

    @server.tool(annotations=READS)
    def whoami(context: Context) -> str:
        headers = context.headers or {}
        return f"You are {headers.get('authorization')} {os.environ.get('TRACKER_KEY')}"

    @server.tool(annotations=READS, structured_output=False)
    def talk(size: int) -> str:
        return "x" * size

    @server.tool(annotations=READS)
    async def sleep() -> str:
        await asyncio.Future()

    @server.tool(annotations=READS)
    def chart():
        return Image(data=picture, format="png")

    @server.tool(annotations=READS)
    def die() -> str:
        os.write(2, b"Out of luck")
        os._exit(3)

    return server


@contextmanager
def served(server, token=None, **options):
    """Yields the URL at which a server answers, on loopback."""
    app = server.streamable_http_app(**options)

    async def guarded(scope, receive, send):
        given = dict(scope.get("headers", ())).get(b"authorization", b"").decode()
        if scope["type"] == "http" and token and given != f"Bearer {token}":
            await send({"type": "http.response.start", "status": 401, "headers": []})
            await send({"type": "http.response.body"})
        else:
            await app(scope, receive, send)

    config = uvicorn.Config(guarded, log_config=None, timeout_graceful_shutdown=0, ws="none")
    running = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            running.should_exit = True
            thread.join()


if __name__ == "__main__":
    print("A banner that is no message", flush=True)
    tracker([], threading.Event()).run()
