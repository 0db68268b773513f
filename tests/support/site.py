"""A small site on loopback, for what fetches from the outside."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.serving import running


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self)
        body = self.rfile.read(int(self.headers.get("content-length", 0))) or b"Hello"
        _, redirects, place = self.path.partition("?to=")
        self.send_response(302 if redirects else 200)
        self.send_header("location", place)
        self.send_header("set-cookie", "a=b")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_): ...


@contextmanager
def site():
    """It echoes a body, and redirects to what follows `?to=`."""
    with running(ThreadingHTTPServer(("127.0.0.1", 0), _Handler)) as server:
        server.seen, server.place = [], f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.place}"
        yield server
