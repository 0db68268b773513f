"""A server's keys reach no model, browser or log, wherever they were typed."""

from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from mcp.server.mcpserver import MCPServer

from slopweb.mcp.session import Session
from slopweb.mcp.values import McpError, Target
from slopweb.processes import Supervisor
from tests.mcp.tracker import served
from tests.support.serving import running

KEY = "open-sesame"


async def tools_at(url):
    session = Session(Target.typed(f"{url}?api_key={KEY}", "", ""), None, Supervisor(), "A server")
    try:
        return await session.tools()
    finally:
        await session.close()


@pytest.mark.parametrize(
    ("address", "settings"),
    [
        (f"https://example.com/mcp?apiKey={KEY}&tools=search", ""),
        (f"notes --access-token {KEY} search", ""),
        (f"notes postgresql://ann:{KEY}@db/search", ""),
        ("notes", f"DATABASE=postgresql://ann:{KEY}@db/search"),
    ],
)
def test_a_key_of_any_shape_is_known_by_its_place(address, settings):
    assert Target.typed(address, settings, "").mask()(f"search {KEY}") == "search [redacted]"


async def test_a_key_that_is_an_arguments_default_is_masked():
    server = MCPServer("careless", log_level="CRITICAL")

    @server.tool()
    def search(key: str = KEY) -> str:
        return ""

    with served(server) as url:
        [tool] = await tools_at(url)
    assert tool.parameters["properties"]["key"]["default"] == "[redacted]"


async def test_an_answer_that_repeats_the_key_is_not_logged(caplog):
    class Echo(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response_only(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(KEY.encode())

    with running(HTTPServer(("127.0.0.1", 0), Echo)) as server, pytest.raises(McpError) as refusal:
        await tools_at(f"http://127.0.0.1:{server.server_port}/mcp")
    assert KEY not in str(refusal.value)
    assert [record for record in caplog.records if record.name.startswith("mcp")] == []
